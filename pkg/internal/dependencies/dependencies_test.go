package dependencies_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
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

func TestFetchReadsOnlyWhatHasChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(`{kind: Secret, metadata: {name: a}}`, `{kind: ConfigMap, metadata: {name: a}}`)
		clients := informers.Clients{Kube: api.Kube, Metadata: api.Metadata, Gatehouse: api.Gatehouse, GatewayAPI: api.GatewayAPI, Platform: api.Platform}
		listers, err := informers.NewRouting(clients, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() { _ = listers.Run(ctx, func() {}) })
		time.Sleep(time.Minute)

		refs := []translate.Ref{ref(translate.KindSecret, "ns", "a"), ref(translate.KindConfigMap, "ns", "a"), ref(translate.KindSecret, "ns", "missing")}
		first, err := dependencies.Fetch(ctx, api.Kube, listers, refs, nil)
		input := &translate.Input{Secrets: map[types.NamespacedName]*corev1.Secret{}, ConfigMaps: map[types.NamespacedName]*corev1.ConfigMap{}}
		first.AddTo(input)
		if err != nil || len(input.Secrets) != 1 || len(input.ConfigMaps) != 1 {
			t.Fatalf("got %v and %v", first, err)
		}

		unavailable := errors.New("unavailable")
		api.Fail("get secrets", unavailable)
		if _, err := dependencies.Fetch(ctx, api.Kube, listers, refs, first); err != nil {
			t.Errorf("an unchanged Secret is read again: %v", err)
		}
		api.Apply(`{kind: Secret, metadata: {name: a}, type: other}`)
		synctest.Wait()
		if data, err := dependencies.Fetch(ctx, api.Kube, listers, refs, first); !errors.Is(err, unavailable) || len(data) != 1 {
			t.Errorf("a changed Secret that cannot be read gives %v and %v", data, err)
		}
	})
}
