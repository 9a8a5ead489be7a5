package gateway

import (
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/objects"
)

// foreignInstances is another program's implementation of Instances, which has no store.
type foreignInstances struct {
	factories informers.Factories
	enqueued  sync.Map
	keyPairs  sync.Map
}

func (i *foreignInstances) Informers() []cache.SharedIndexInformer { return i.factories.Instances() }
func (i *foreignInstances) Enqueue(name cache.ObjectName)          { i.enqueued.Store(name.Name, true) }

func (i *foreignInstances) ServedKeyPair(instance cache.ObjectName, name string) *model.KeyPair {
	i.keyPairs.Store(instance.Name+" "+name, true)
	return nil
}

type instancesWithStore struct {
	*foreignInstances
	store *proxyconfig.Store
}

func (i instancesWithStore) Store() *proxyconfig.Store { return i.store }

// startDeprecated starts a controller from New. The store may be nil.
func (f *fixture) startDeprecated(store *proxyconfig.Store) *foreignInstances {
	instances := &foreignInstances{factories: informers.NewFactories(f.api.Kube, f.api.Gatehouse, nil, 0)}
	f.config.Metadata = f.api.Metadata
	f.config.Instances = instances
	if store != nil {
		f.config.Instances = instancesWithStore{foreignInstances: instances, store: store}
	}
	var err error
	f.controller, err = New(f.config)
	if err != nil {
		f.t.Fatal(err)
	}
	f.store = f.controller.Store()
	ctx, goroutines := f.newLifetime()
	for _, component := range []func(context.Context, func()) error{instances.factories.Run, f.controller.RunCaches, f.controller.Run} {
		f.runUntilReady(ctx, goroutines, component)
	}
	f.settle()
	return instances
}

func TestNewSharesTheStoreOfInstances(t *testing.T) {
	run(t, func(f *fixture) {
		store := proxyconfig.NewStore(proxyconfig.Options{Server: &xds.Server{}})
		f.apply(edgeGateway)
		f.startDeprecated(store)
		if f.controller.Store() != store || f.controller.Endpoints() != store.Endpoints() {
			t.Error("the controller has a store of its own")
		}
		f.wantSource(generated, "edge")
	})
}

func TestNewWithForeignInstances(t *testing.T) {
	run(t, func(f *fixture) {
		f.apply(gatewayWith("edge", "listeners: ["+httpListener+", "+tlsListener+"]"), instanceNamed("idle"),
			`{kind: Secret, metadata: {name: cert}, type: kubernetes.io/tls}`)
		instances := f.startDeprecated(nil)
		if _, found := instances.enqueued.Load(generated); !found {
			t.Error("the instance was not queued")
		}
		if _, found := instances.keyPairs.Load(generated + " ns/cert"); !found {
			t.Error("the instance was not asked for its last good key pair")
		}
		if binding := f.controller.BindingOf(f.instance("idle")); binding != nil {
			t.Errorf("an instance without a Gateway has the binding %+v", binding)
		}
		binding := f.controller.BindingOf(f.instance(generated))
		if binding == nil || binding.Gateway != "edge" {
			f.t.Fatalf("the binding is %+v", binding)
		}

		name := cache.NewObjectName("ns", generated)
		service := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, ClusterIP: "10.96.0.9", ClusterIPs: []string{"10.96.0.9"}}}
		for want, state := range map[string]proxyconfig.State{
			"True Programmed":   {Phase: proxyconfig.Applied},
			"False Invalid":     {Phase: proxyconfig.Held, Reason: proxyconfig.ReasonRejected},
			"False NoResources": {Phase: proxyconfig.Held, Reason: proxyconfig.ReasonServiceNotApplied},
			"False Pending":     {Phase: proxyconfig.Pending, Reason: proxyconfig.ReasonNoReadyProxy},
			"Unknown Pending":   {Phase: proxyconfig.Pending, Reason: proxyconfig.ReasonNotObserved},
		} {
			state.Source.Gateway = (*proxyconfig.GatewaySource)(binding)
			state.Message = "details"
			report := NewReport(name.AsNamespacedName(), state, service)
			f.controller.Report(name, report)
			f.settle()
			f.want("Gateway/edge Programmed " + want)
			if got := f.conditions("Gateway/edge")[1].Message; got != report.Programmed.Message {
				t.Errorf("the message is %q, want %q", got, report.Programmed.Message)
			}
		}
	})
}

func TestPermitsQueuesForeignInstanceWhenGrantChanges(t *testing.T) {
	run(t, func(f *fixture) {
		instances := f.startDeprecated(nil)
		name := cache.ObjectName(types.NamespacedName{Namespace: "ns", Name: "paused"})
		grant := model.Grant{FromKind: "HTTPRoute", FromNamespace: "ns", ToKind: "Service", ToNamespace: "other", ToName: "web"}
		if f.controller.Permits(name, grant) {
			t.Error("the reference is permitted without a grant")
		}
		f.change(otherGrant)
		if _, queued := instances.enqueued.Load("paused"); !queued || !f.controller.Permits(name, grant) {
			t.Errorf("after the grant, queued is %v and Permits is %v", queued, f.controller.Permits(name, grant))
		}
	})
}

func TestPreviews(t *testing.T) {
	config := Config{ControllerName: DefaultControllerName, Class: DefaultClass}
	previews := Previews(config, []metav1.Object{objects.Parse(edgeGateway).Gateway()}, time.Now())
	if len(previews) != 1 || previews[0].Instance.Name != generated || previews[0].Binding.Gateway != "edge" || !previews[0].Result.Accepted() {
		t.Errorf("the previews are %+v", previews)
	}
}
