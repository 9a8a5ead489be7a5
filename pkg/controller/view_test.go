package controller

import (
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes/fake"
	corelisters "k8s.io/client-go/listers/core/v1"
	clienttesting "k8s.io/client-go/testing"
)

func TestView(t *testing.T) {
	// Each step is VERB:NAME:RESOURCEVERSION. The verb "wrote" is the controller's own write, and the others are watch events.
	for name, c := range map[string]struct {
		steps string
		// want is the resource version that Get returns for "a", or empty if it is not found.
		want        string
		wantPending int
	}{
		"an unknown object":                 {steps: "add:b:5"},
		"a cached object":                   {steps: "add:a:5", want: "5"},
		"a create that the cache lacks":     {steps: "add:b:5 wrote:a:6", want: "6", wantPending: 1},
		"an update that the cache lacks":    {steps: "add:a:5 wrote:a:10 modify:a:9", want: "10", wantPending: 1},
		"the cache catches up":              {steps: "add:a:5 wrote:a:6 modify:a:6", want: "6"},
		"a later write by someone else":     {steps: "add:a:5 wrote:a:6 modify:a:7", want: "7"},
		"the cache was ahead of the write":  {steps: "add:a:7 wrote:a:6", want: "7"},
		"deleted after the write":           {steps: "add:a:5 wrote:a:6 delete:a:7"},
		"recreated before the delete event": {steps: "add:a:5 wrote:a:7 delete:a:6", want: "7", wantPending: 1},
		"the cache passes an unseen write":  {steps: "add:b:5 wrote:a:6 modify:b:7", wantPending: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := fake.NewClientset()
				events := watch.NewFake()
				client.PrependWatchReactor("secrets", clienttesting.DefaultWatchReactor(events, nil))
				informer := coreinformers.NewTypedFilteredSecretInformer(client, "ns", 0, nil, nil)
				view, err := NewView(informer, corelisters.NewSecretLister(informer.GetIndexer()).Secrets)
				if err != nil {
					t.Fatal(err)
				}
				go view.Informer().RunWithContext(t.Context())

				for step := range strings.FieldsSeq(c.steps) {
					parts := strings.Split(step, ":")
					secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: parts[1], ResourceVersion: parts[2]}}
					switch parts[0] {
					case "wrote":
						view.Wrote(secret)
					case "add":
						events.Add(secret)
					case "modify":
						events.Modify(secret)
					case "delete":
						events.Delete(secret)
					}
					synctest.Wait()
				}

				if len(view.written) != c.wantPending {
					t.Errorf("the view keeps %d writes, want %d", len(view.written), c.wantPending)
				}
				var got string
				if secret, found := view.Get(key("a")); found {
					got = secret.ResourceVersion
				}
				if got != c.want {
					t.Errorf("got resource version %q, want %q", got, c.want)
				}
			})
		})
	}
}
