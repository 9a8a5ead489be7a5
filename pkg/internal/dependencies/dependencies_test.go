package dependencies_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

func ref(kind translate.Kind, namespace, name string) translate.Ref {
	return translate.Ref{Kind: kind, NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}

func TestATrackerForgetsWhatTheLastSyncHasNotRead(t *testing.T) {
	var tracker dependencies.Tracker
	owner := types.NamespacedName{Namespace: "ns", Name: "gw"}
	kept := ref(translate.KindService, "other", "kept")
	dropped := ref(translate.KindService, "third", "dropped")
	tracker.Track(owner, kept)
	tracker.Track(owner, dropped)
	tracker.Prune(owner)
	tracker.Track(owner, kept)
	namespaces := tracker.NamespacesOf(owner).UnsortedList()
	tracker.Prune(owner)
	if got := fmt.Sprint(tracker.DependentsOf(kept), tracker.DependentsOf(dropped), namespaces); got != "[ns/gw] [] [other]" {
		t.Errorf("got %s", got)
	}
	tracker.Prune(owner)
	if got := tracker.DependentsOf(kept); len(got) > 0 {
		t.Errorf("an owner that reads nothing is among %v", got)
	}
}

// startListers must run in a synctest bubble.
func startListers(t *testing.T, api *fakeapi.Server) *informers.Routing {
	clients := informers.Clients{Kube: api.Kube, Metadata: api.Metadata, Gatehouse: api.Gatehouse, GatewayAPI: api.GatewayAPI, Platform: api.Platform}
	listers, err := informers.NewRouting(clients, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = listers.Run(t.Context(), func() {}) })
	time.Sleep(time.Minute)
	return listers
}

func TestAReaderFindsEveryKindOfRouteAndReportsItsReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(`{kind: Gateway, metadata: {name: a}}`, `{kind: Service, metadata: {name: a}}`,
			`{kind: ListenerSet, metadata: {name: a}, spec: {parentRef: {name: a}}}`, `{kind: GatewayClass, metadata: {name: a}}`)
		for _, kind := range translate.RouteKinds() {
			api.Apply(fmt.Sprintf(`{kind: %s, metadata: {name: a}, spec: {parentRefs: [{name: a}]}}`, kind))
		}
		var reads []translate.Ref
		reader := dependencies.NewReader(startListers(t, api), func(read translate.Ref) { reads = append(reads, read) })

		for _, kind := range append(translate.RouteKinds(), translate.KindGateway) {
			if got := reader.ObjectsOfKind(translate.Ref{Kind: kind}); len(got) != 1 || translate.RefTo(got[0]) != ref(kind, "ns", "a") {
				t.Errorf("the objects of the kind %s are %v", kind, got)
			}
		}
		for _, kind := range append(translate.RouteKinds(), translate.KindGateway, translate.KindListenerSet, translate.KindService) {
			if !reader.Exists(ref(kind, "ns", "a")) || reader.Exists(ref(kind, "other", "a")) {
				t.Errorf("a %s is not found by its namespace and name", kind)
			}
		}

		gateway := ref(translate.KindGateway, "ns", "a")
		service := ref(translate.KindService, "ns", "missing")
		if len(reader.Routes(gateway)) != len(translate.RouteKinds()) || reader.Service(service.NamespacedName) != nil || reader.GatewayClass("a") == nil {
			t.Error("the reader does not show what is stored")
		}
		if want := []translate.Ref{gateway, service, ref(translate.KindGatewayClass, "", "a")}; !slices.Equal(reads, want) {
			t.Errorf("the reads are %v, want %v", reads, want)
		}
	})
}

func TestFetchReadsOnlyWhatHasChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(`{kind: Secret, metadata: {name: a}}`, `{kind: ConfigMap, metadata: {name: a}}`)
		fetcher := dependencies.Fetcher{Client: api.Kube, Listers: startListers(t, api)}
		refs := []translate.Ref{ref(translate.KindSecret, "ns", "a"), ref(translate.KindConfigMap, "ns", "a"), ref(translate.KindSecret, "ns", "missing")}
		first, err := fetcher.Fetch(t.Context(), refs, nil)
		input := &translate.Input{Secrets: map[types.NamespacedName]*corev1.Secret{}, ConfigMaps: map[types.NamespacedName]*corev1.ConfigMap{}}
		first.AddTo(input)
		if err != nil || len(input.Secrets) != 1 || len(input.ConfigMaps) != 1 {
			t.Fatalf("got %v and %v", first, err)
		}

		unavailable := errors.New("unavailable")
		api.Fail("get secrets", unavailable)
		if _, err := fetcher.Fetch(t.Context(), refs, first); err != nil {
			t.Errorf("an unchanged Secret is read again: %v", err)
		}
		api.Apply(`{kind: Secret, metadata: {name: a}, type: other}`)
		synctest.Wait()
		if data, err := fetcher.Fetch(t.Context(), refs, first); !errors.Is(err, unavailable) || len(data) != 1 {
			t.Errorf("a changed Secret that cannot be read gives %v and %v", data, err)
		}
	})
}

func TestFetchNamesNoObjectWhileItMakesProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(`{kind: Secret, metadata: {name: a}}`, `{kind: ConfigMap, metadata: {name: a}}`)
		fetcher := dependencies.Fetcher{Client: api.Kube, Listers: startListers(t, api)}
		refs := []translate.Ref{ref(translate.KindSecret, "ns", "a"), ref(translate.KindConfigMap, "ns", "a")}
		api.Fail("get secrets", context.DeadlineExceeded)
		// The fake clientset ignores the context, so the ConfigMap counts as read in time.
		expired, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		var data dependencies.Data
		for _, want := range []string{"not all of its Secrets and ConfigMaps have been read yet", "cannot read Secret ns/a: context deadline exceeded"} {
			var err error
			if data, err = fetcher.Fetch(expired, refs, data); fmt.Sprint(err) != want || len(data) != 1 {
				t.Errorf("got %v and %v, want %q", data, err, want)
			}
		}
	})
}

func TestFetchKeepsTheOldestObjectsOfANamespaceUpToItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		put := func(namespace string, index int) translate.Ref {
			// The names are in the opposite order of the ages.
			meta := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(999 - index)}
			api.Put(&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"key": make([]byte, 100<<10)}})
			return ref(translate.KindSecret, namespace, meta.Name)
		}
		var refs []translate.Ref
		for i := range 100 {
			refs = append(refs, put("greedy", i))
		}
		refs = append(refs, put("neighbor", 100))
		fetcher := dependencies.Fetcher{Client: api.Kube, Listers: startListers(t, api), NamespaceLimit: 1 << 20}

		var data dependencies.Data
		fetch := func(maxReads int) {
			t.Helper()
			synctest.Wait()
			api.Kube.ClearActions()
			var err error
			if data, err = fetcher.Fetch(t.Context(), refs, data); err != nil || len(api.Kube.Actions()) > maxReads {
				t.Fatalf("got %v after %d reads, want at most %d", err, len(api.Kube.Actions()), maxReads)
			}
			for i, ref := range refs {
				err := translate.CheckRead(ref, data.Secret(ref.NamespacedName))
				if read := i < 11 || ref.Namespace == "neighbor"; read != (err == nil) || !read && !strings.Contains(err.Error(), "take 1 MiB") {
					t.Fatalf("%s gives %v", ref, err)
				}
			}
		}
		fetch(33)
		fetch(0)
		put("neighbor", 100)
		fetch(1)
		put("greedy", 0)
		fetch(1)

		refs = refs[50:]
		fetch(11)
	})
}

func TestFetchCountsTheMemoryOfManySmallKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const (
			limit = 1 << 20
			// entryBytes is the least that a string and a slice take in a map.
			entryBytes = 40
			keys       = 5000
		)
		api := fakeapi.New()
		var refs []translate.Ref
		for i := range 20 {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: fmt.Sprint(i)}, Data: map[string][]byte{}}
			for key := range keys {
				secret.Data[fmt.Sprint(key)] = []byte{}
			}
			api.Put(secret)
			refs = append(refs, ref(translate.KindSecret, "ns", secret.Name))
		}
		data, err := dependencies.Fetcher{Client: api.Kube, Listers: startListers(t, api), NamespaceLimit: limit}.Fetch(t.Context(), refs, nil)
		kept := 0
		for _, ref := range refs {
			kept += entryBytes * len(data.Secret(ref.NamespacedName).Data)
		}
		if err != nil || kept == 0 || kept > limit+keys*entryBytes {
			t.Errorf("the keys take at least %d bytes under a limit of %d, with the error %v", kept, limit, err)
		}
	})
}

func TestOwnersShareACopyForAsLongAsOneKeepsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(`{kind: Secret, metadata: {name: a}}`, `{kind: ConfigMap, metadata: {name: a}}`)
		fetcher := dependencies.NewFetcher(api.Kube, startListers(t, api), 0)
		secret := ref(translate.KindSecret, "ns", "a")
		refs := []translate.Ref{secret, ref(translate.KindConfigMap, "ns", "a")}
		fetch := func() dependencies.Data {
			data, err := fetcher.Fetch(t.Context(), refs, nil)
			if err != nil || len(data) != len(refs) {
				t.Fatalf("got %v and %v", data, err)
			}
			return data
		}

		first := fetch()
		api.Kube.ClearActions()
		if second := fetch(); !maps.Equal(first, second) {
			t.Error("the second owner has its own copies")
		}
		if requests := api.Kube.Actions(); len(requests) > 0 {
			t.Errorf("the second owner makes the requests %v", requests)
		}
		api.Apply(`{kind: Secret, metadata: {name: a}, data: {key: bmV3}}`)
		synctest.Wait()
		if got := fetch().Secret(secret.NamespacedName).Data["key"]; string(got) != "new" {
			t.Errorf("after an update, the third owner has the key %q", got)
		}

		unused := weak.Make(first.ConfigMap(secret.NamespacedName))
		clear(first)
		runtime.GC()
		if unused.Value() != nil {
			t.Error("a copy that no owner has stays in memory")
		}
	})
}
