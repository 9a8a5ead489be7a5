package instance

import (
	"errors"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/gateway"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/test/wait"
)

type routing struct {
	binding   *gateway.Binding
	reported  gateway.Report
	withdrawn bool
}

func (r *routing) BindingOf(*v1alpha1.GatewayInstance) *gateway.Binding { return r.binding }
func (r *routing) Report(_ cache.ObjectName, report gateway.Report)     { r.reported = report }
func (r *routing) Permits(cache.ObjectName, model.Grant) bool           { return !r.withdrawn }

func TestAListenerWritesNoDeployment(t *testing.T) {
	w := settledWorld(t)
	w.routing.binding = &gateway.Binding{Gateway: "edge", Ports: []model.Port{model.PlainPort(8080), model.PlainPort(9090)}}
	w.expect("update services, update secrets, " + writeStatus)
	if status := w.instance().Status; status.URL != "http://gw.ns.svc:8080" || status.Gateway != "edge" || len(status.Ports) != 2 {
		t.Errorf("status is %+v", status)
	}
	if c := w.routing.reported.Programmed; c.Status != metav1.ConditionFalse || !strings.Contains(c.Message, "No proxy is ready") {
		t.Errorf("the Gateway was told %+v", c)
	}
	w.expect("")
}

func worldWithAKey(t *testing.T) *world {
	w := newWorld(t, newInstance())
	port := model.PlainPort(443)
	port.Protocol = model.TLS
	port.Servers[0].TLS = &model.Termination{KeyPairs: []*model.KeyPair{{Name: "other/cert", Chain: "chain", Key: "key"}}}
	port.Servers[0].Grants = []model.Grant{{FromKind: "Gateway", FromNamespace: "ns", ToKind: "Secret", ToNamespace: "other", ToName: "cert"}}
	w.routing.binding = &gateway.Binding{Gateway: "edge", Ports: []model.Port{port}}
	w.expect(createAll)
	return w
}

func TestAStandbyKeepsTheKeyThatLeavesTheSecret(t *testing.T) {
	for _, fate := range []string{"deleted", "overwritten twice"} {
		t.Run(fate, func(t *testing.T) {
			w := worldWithAKey(t)
			standby, synced, secrets := w.controller(), make(chan struct{}), w.kube.CoreV1().Secrets("ns")
			w.kube.ClearActions()
			w.gatehouse.ClearActions()
			go func() { _ = standby.RunCaches(t.Context(), func() { close(synced) }) }()
			<-synced
			// A fake's watch misses what comes before it.
			wait.For(t, func() error {
				watches := func(resource string) func(clienttesting.Action) bool {
					return func(a clienttesting.Action) bool { return a.Matches("watch", resource) }
				}
				return wait.That(slices.ContainsFunc(w.kube.Actions(), watches("secrets")) &&
					slices.ContainsFunc(w.gatehouse.Actions(), watches("gatewayinstances")), "it does not watch yet")
			})

			if fate == "deleted" {
				must(0, secrets.Delete(t.Context(), "gw-proxy", metav1.DeleteOptions{}))
			} else {
				for _, form := range []string{"b25l", "dHdv"} {
					must(secrets.Patch(t.Context(), "gw-proxy", types.MergePatchType, []byte(`{"data":{"config":"`+form+`"}}`), metav1.PatchOptions{}))
				}
			}
			wait.For(t, func() error {
				secret, found := standby.listersOf("ns").secrets.Get(cache.NewObjectName("ns", "gw-proxy"))
				if found && string(secret.Data["config"]) != "two" {
					return errors.New("it has not heard yet")
				}
				pair := standby.ServedKeyPair(w.key, "other/cert")
				return wait.That(pair != nil && pair.Key == "key", "it has %v", pair)
			})

			must(0, w.gatehouse.GatehouseV1alpha1().GatewayInstances("ns").Delete(t.Context(), "gw", metav1.DeleteOptions{}))
			wait.For(t, func() error {
				return wait.That(standby.store.ServedKeyPair(proxyconfig.IdentityOf(newInstance()), types.NamespacedName{Namespace: "other", Name: "cert"}) == nil, "the key outlives its instance")
			})
		})
	}
}

func TestAPauseDoesNotKeepAWithdrawnKey(t *testing.T) {
	w := worldWithAKey(t)
	w.editInstance(func(i *v1alpha1.GatewayInstance) { i.Spec.Paused = true })
	w.expect(writeStatus)
	if pair := w.start().ServedKeyPair(w.key, "other/cert"); pair == nil || pair.Key != "key" {
		t.Fatalf("the saved configuration has %v", pair)
	}

	w.routing.withdrawn = true
	w.expect("update secrets, " + writeStatus)
	if pair := w.start().ServedKeyPair(w.key, "other/cert"); pair != nil {
		t.Errorf("the saved configuration still has %v", pair)
	}
	w.expect("")
}
