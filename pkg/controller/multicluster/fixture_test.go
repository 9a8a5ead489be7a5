package multicluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/registry"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

const (
	ttl = 30 * time.Second
	// brokenMessage in an instance's spec keeps it from becoming Ready.
	brokenMessage = "broken"
	edge          = `{kind: MultiClusterGateway, metadata: {name: edge}, spec: {dns: {name: www}, instance: {message: one},
		gateway: {gatewayClassName: gatehouse, listeners: [{name: http, port: 80, protocol: HTTP}]}}}`
)

var (
	errDown     = errors.New("connection refused")
	memberNames = []string{"a", "b", "c"}
)

// A fixture runs the controller on fake clientsets and a fake clock. It stands in for the members' operators, their proxies and DNS.
// The address of member a is 10.0.0.1, and so on.
type fixture struct {
	t       *testing.T
	hub     *fakeapi.Server
	members map[string]*fakeapi.Server
	stop    func()

	mu        sync.Mutex
	published []string
	// lastPublished is when each address was last in DNS.
	lastPublished map[string]time.Time
	dead          map[string]bool
	dnsErr        error
	// writesLeft is how many more writes the leader makes before it dies. It is negative for no limit.
	writesLeft int
}

func run(t *testing.T, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{
			t: t, hub: fakeapi.New(), members: map[string]*fakeapi.Server{}, stop: func() {},
			lastPublished: map[string]time.Time{}, dead: map[string]bool{}, writesLeft: -1,
		}
		f.hub.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "system", UID: "hub"}})
		f.hub.Platform.PrependReactor("*", "*", f.guardWrites(""))
		for _, name := range memberNames {
			f.members[name] = fakeapi.New()
			f.members[name].UIDPrefix = name
			f.members[name].Gatehouse.PrependReactor("*", "*", f.guardWrites(name))
			f.members[name].GatewayAPI.PrependReactor("*", "*", f.guardWrites(name))
			f.putSecret(name, "ns", kubeconfigOf(name))
		}
		defer func() { f.stop() }()
		test(f)
	})
}

// serving runs a test that starts with edge in every member and in DNS.
func serving(t *testing.T, test func(*fixture)) {
	t.Helper()
	run(t, func(f *fixture) {
		f.hub.Apply(edge)
		f.start()
		f.want("one one one", "a b c", "Ready True")
		test(f)
	})
}

func kubeconfigOf(server string) string {
	return `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "https://` + server + `"}}]}`
}

func addressOf(member string) string {
	return fmt.Sprint("10.0.0.", slices.Index(memberNames, member)+1)
}

func (f *fixture) putSecret(name, namespaces, kubeconfig string) {
	f.hub.Put(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "system", Name: name, Labels: map[string]string{v1alpha1.LabelMember: "true", "name": name},
			Annotations: map[string]string{v1alpha1.AnnotationMemberNamespaces: namespaces},
		},
		Data: map[string][]byte{v1alpha1.MemberKubeconfigKey: []byte(kubeconfig)},
	})
}

// guardWrites counts the leader's writes, and checks that no shadow is deleted while a client can still have its address.
func (f *fixture) guardWrites(member string) clienttesting.ReactionFunc {
	return func(action clienttesting.Action) (bool, runtime.Object, error) {
		if verb := action.GetVerb(); verb == "get" || verb == "list" {
			return false, nil, nil
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		if err := f.countWrite(); err != nil {
			return true, nil, err
		}
		address := addressOf(member)
		if action.GetVerb() == "delete" && (slices.Contains(f.published, address) || time.Since(f.lastPublished[address]) < ttl) {
			f.t.Errorf("a shadow of %s is deleted while clients may use it", member)
		}
		return false, nil, nil
	}
}

func (f *fixture) countWrite() error {
	if f.writesLeft == 0 {
		return errors.New("the leader is dead")
	}
	f.writesLeft--
	return nil
}

func (*fixture) Name(namespace, name string) string { return name + "." + namespace + ".test" }

func (f *fixture) Ensure(_ context.Context, record registry.Record, _ bool) error {
	if len(record.Addresses) == 0 {
		f.t.Error("an empty set is published")
	}
	return f.publish(strings.Fields(strings.Trim(fmt.Sprint(record.Addresses), "[]")))
}

func (f *fixture) Remove(context.Context, registry.Record) error { return f.publish(nil) }

func (f *fixture) publish(addresses []string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := errors.Join(f.dnsErr, f.countWrite()); err != nil {
		return err
	}
	for _, address := range f.published {
		f.lastPublished[address] = time.Now()
	}
	f.published = addresses
	return nil
}

func (f *fixture) locked(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

// start starts a new leader in place of any running one, and lets it settle.
func (f *fixture) start() {
	f.stop()
	f.locked(func() { f.writesLeft = -1 })
	c := NewController(Config{
		Kube: f.hub.Kube, Platform: f.hub.Platform, Namespace: "system", Resync: 10 * time.Minute, Registry: f, TTL: ttl,
		Queue: controller.Options{Workers: 1, RetryBase: time.Second, RetryMax: 2 * time.Second, RetryQPS: 100, RetryBurst: 100},
	})
	c.connect = func(config *rest.Config) (memberClients, error) {
		api := f.members[strings.TrimPrefix(config.Host, "https://")]
		return memberClients{gatehouse: api.Gatehouse, gatewayAPI: api.GatewayAPI}, nil
	}
	c.prober.send = func(_ context.Context, t target) (err error) {
		f.locked(func() {
			if f.dead[t.address] {
				err = errDown
			}
		})
		return err
	}
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = c.Run(ctx, func() {}) })
	f.stop = func() {
		cancel()
		running.Wait()
	}
	f.advance(15 * time.Second)
}

// advance lets time pass, in which the members' operators report once a second.
func (f *fixture) advance(d time.Duration) {
	for range d / time.Second {
		time.Sleep(time.Second)
		synctest.Wait()
		unconfirmed := slices.DeleteFunc(slices.Clone(memberNames), func(name string) bool {
			instance := f.instance(name)
			return instance == nil || len(instance.Status.Conditions) == 0 || instance.Status.Conditions[0].ObservedGeneration == instance.Generation
		})
		if len(unconfirmed) > 1 {
			f.t.Errorf("%v were changed at once", unconfirmed)
		}
		for _, name := range memberNames {
			f.report(name)
		}
		synctest.Wait()
	}
}

// report writes the statuses of a member's shadows.
func (f *fixture) report(name string) {
	api := f.members[name]
	gateway, instance := fakeapi.Get[*gatewayv1.Gateway](api, "ns/edge"), f.instance(name)
	if gateway == nil || instance == nil {
		return
	}
	ready := metav1.Condition{Type: "Ready", Status: "True", Reason: "Ready", ObservedGeneration: instance.Generation}
	if *instance.Spec.Message == brokenMessage {
		ready.Status = metav1.ConditionFalse
		ready.Reason = v1alpha1.ReasonRejected
	}
	if meta.SetStatusCondition(&instance.Status.Conditions, ready) {
		api.Put(instance)
	}
	if meta.SetStatusCondition(&gateway.Status.Conditions, metav1.Condition{Type: "Programmed", Status: "True", ObservedGeneration: gateway.Generation}) {
		gateway.Status.Addresses = []gatewayv1.GatewayStatusAddress{{Value: addressOf(name)}, {Value: "169.254.169.254"}}
		api.Put(gateway)
	}
}

func (f *fixture) instance(member string) *v1alpha1.GatewayInstance {
	return fakeapi.Get[*v1alpha1.GatewayInstance](f.members[member], "ns/edge")
}

func (f *fixture) source() *v1alpha1.MultiClusterGateway {
	return fakeapi.Get[*v1alpha1.MultiClusterGateway](f.hub, "ns/edge")
}

// edit changes the source, and lets less time pass than the TTL.
func (f *fixture) edit(change func(*v1alpha1.MultiClusterGateway)) {
	fakeapi.Edit(f.hub, "ns/edge", change)
	f.advance(10 * time.Second)
}

func setMessage(message string) func(*v1alpha1.MultiClusterGateway) {
	return func(source *v1alpha1.MultiClusterGateway) { source.Spec.Instance.Message = &message }
}

func drain(names ...string) func(*v1alpha1.MultiClusterGateway) {
	return func(source *v1alpha1.MultiClusterGateway) {
		source.Spec.Members = nil
		for _, name := range names {
			source.Spec.Members = append(source.Spec.Members, v1alpha1.MemberSettings{Name: name, Drain: true})
		}
	}
}

func markDeleted(source *v1alpha1.MultiClusterGateway) { source.DeletionTimestamp = new(metav1.Now()) }

// setReachable takes an error or nil.
func (f *fixture) setReachable(member string, err error) {
	f.members[member].Fail("list gateways", err)
	f.advance(10 * time.Second)
}

func (f *fixture) setProxiesDead(dead bool, members ...string) {
	for _, name := range members {
		f.locked(func() { f.dead[addressOf(name)] = dead })
	}
	f.advance(6 * time.Second)
}

// want takes each member's message, or - for no shadows, and then the members in DNS.
// A condition has the form "[MEMBER/]TYPE STATUS [REASON]".
func (f *fixture) want(messages, inDNS string, conditions ...string) {
	f.t.Helper()
	var have, published []string
	for _, name := range memberNames {
		switch instance := f.instance(name); {
		case (instance == nil) != (fakeapi.Get[*gatewayv1.Gateway](f.members[name], "ns/edge") == nil):
			have = append(have, "half")
		case instance == nil:
			have = append(have, "-")
		default:
			have = append(have, *instance.Spec.Message)
		}
		f.locked(func() {
			if slices.Contains(f.published, addressOf(name)) {
				published = append(published, name)
			}
		})
	}
	if got := strings.Join(have, " ") + " | " + strings.Join(published, " "); got != messages+" | "+inDNS {
		f.t.Errorf("got %s, want %s | %s", got, messages, inDNS)
	}
	for _, want := range conditions {
		if got := f.describe(strings.Fields(want)[0]); !strings.HasPrefix(got, want) {
			f.t.Errorf("got %s, want %s", got, want)
		}
	}
}

func (f *fixture) describe(path string) string {
	status := f.source().Status
	conditions, conditionType := status.Conditions, path
	if name, rest, ofMember := strings.Cut(path, "/"); ofMember {
		conditions, conditionType = nil, rest
		if i := slices.IndexFunc(status.Members, func(m v1alpha1.MemberStatus) bool { return m.Name == name }); i >= 0 {
			conditions = status.Members[i].Conditions
		}
	}
	if c := meta.FindStatusCondition(conditions, conditionType); c != nil {
		return fmt.Sprint(path, " ", c.Status, " ", c.Reason, ": ", c.Message)
	}
	return path + " absent"
}

func (f *fixture) takeWrites() []string {
	writes := f.hub.TakeWrites()
	for _, api := range f.members {
		writes = append(writes, api.TakeWrites()...)
	}
	return writes
}
