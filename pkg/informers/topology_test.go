package informers

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

func TestEndpointsAreGroupedByTheirHints(t *testing.T) {
	slice := func(service, labels, endpoints string) string {
		return fmt.Sprintf(`{kind: EndpointSlice, metadata: {name: %[1]s, labels: {kubernetes.io/service-name: %[1]s, %s}},
			addressType: IPv4, ports: [{port: 1}], endpoints: [%s]}`, service, labels, endpoints)
	}
	hinted := func(host int, node, zone string) string {
		return fmt.Sprintf(`{addresses: [10.0.0.%d], hints: {forNodes: [{name: %s}], forZones: [{name: %s}]}}, `, host, node, zone)
	}
	all := hinted(1, "one", "east") + hinted(2, "two", "east") + hinted(3, "three", "west")
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(`{kind: Service, metadata: {name: web}, spec: {trafficDistribution: PreferSameNode, ports: [{port: 80}]}}`,
			`{kind: Service, metadata: {name: plain}, spec: {ports: [{port: 80}]}}`,
			slice("gw", "gatehouse.dev/instance-uid: a", `{addresses: [10.0.1.1], nodeName: one, zone: east, targetRef: {name: first}},
				{addresses: [10.0.1.2], nodeName: four, zone: west, targetRef: {name: second}, conditions: {ready: false}}`))
		r, _ := start(t, api)
		if !r.PrefersNearby(inNS("web")) || r.PrefersNearby(inNS("plain")) || r.PrefersNearby(inNS("missing")) {
			t.Error("only web has a trafficDistribution")
		}
		for _, c := range []struct{ pod, endpoints, want string }{
			{"first", all, "[[10.0.0.1:1] [10.0.0.2:1] [10.0.0.3:1]]"},
			{"second", all, "[[10.0.0.3:1] [10.0.0.1:1 10.0.0.2:1]]"},
			{"unknown", all, "[[10.0.0.1:1 10.0.0.2:1 10.0.0.3:1]]"},
			{"second", hinted(1, "one", "east"), "[[10.0.0.1:1]]"},
			{"first", all + "{addresses: [10.0.0.4], hints: {forZones: [{name: west}]}}", "[[10.0.0.1:1 10.0.0.2:1] [10.0.0.3:1 10.0.0.4:1]]"},
			{"first", all + "{addresses: [10.0.0.4]}", "[[10.0.0.1:1 10.0.0.2:1 10.0.0.3:1 10.0.0.4:1]]"},
			{"first", all + "{addresses: [10.0.0.4], conditions: {ready: false}}", "[[10.0.0.1:1] [10.0.0.2:1] [10.0.0.3:1]]"},
		} {
			api.Apply(slice("web", "", c.endpoints))
			settle()
			got := r.AddressesNear(model.ServicePort{Namespace: "ns", Name: "web", Port: 80}, r.Locate(inNS("gw"), c.pod))
			if fmt.Sprint(got) != c.want {
				t.Errorf("%s with %s gets %v, want %s", c.pod, c.endpoints, got, c.want)
			}
		}
	})
}

// The fake clientsets cannot stream a list, so this test gives an informer its own watch.
func TestProxiesAreLocatedAfterAStreamingList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := watch.NewRaceFreeFake()
		events.Add(&discoveryv1.EndpointSlice{
			ObjectMeta: metav1.ObjectMeta{Name: "gw", ResourceVersion: "1", Labels: map[string]string{resources.LabelUID: "a"}},
			Endpoints:  []discoveryv1.Endpoint{{NodeName: new("one"), Zone: new("east"), TargetRef: &corev1.ObjectReference{Name: "first"}}},
		})
		events.Action(watch.Bookmark, &discoveryv1.EndpointSlice{
			ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1", Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}},
		})
		source := &cache.ListWatch{WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return events, nil }}
		informer := cache.NewSharedIndexInformer(source, &discoveryv1.EndpointSlice{}, 0, nil)
		endpointSlices := &resource[*discoveryv1.EndpointSlice]{trim: trimEndpointSlice}
		if err := informer.SetTransform(endpointSlices.transform); err != nil {
			t.Fatal(err)
		}
		go informer.RunWithContext(t.Context())
		settle()

		cached := informer.GetStore().List()[0].(*discoveryv1.EndpointSlice)
		if got, want := locate([]*discoveryv1.EndpointSlice{cached}, "first"), (model.Location{Node: "one", Zone: "east"}); got != want {
			t.Errorf("the proxy is at %+v, want %+v", got, want)
		}
	})
}
