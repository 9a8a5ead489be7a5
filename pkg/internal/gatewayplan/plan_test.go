package gatewayplan

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/objects"
)

const (
	controllerName = "gatehouse.dev/controller"
	foreignClass   = `{kind: GatewayClass, metadata: {name: foreign}, spec: {controllerName: example.com/other}}`
	generated      = `{kind: GatewayInstance, metadata: {name: edge-gatehouse, uid: generated, ` +
		`ownerReferences: [{kind: Gateway, name: edge, uid: edge, controller: true}]}}`
	shared        = `{kind: GatewayInstance, metadata: {name: shared, uid: shared}}`
	sharedForEdge = `{kind: GatewayInstance, metadata: {name: shared, uid: shared}, status: {gateway: edge}}`
)

func gateway(name, spec string) string {
	return `{kind: Gateway, metadata: {name: ` + name + `, uid: ` + name + `}, ` +
		`spec: {gatewayClassName: ours, listeners: [{name: http, port: 80, protocol: HTTP}], ` + spec + `}}`
}

func naming(name, instance string) string {
	return gateway(name, `infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: `+instance+`}}`)
}

func parse(documents ...string) []metav1.Object {
	parsed := objects.Parse(strings.Join(documents, "\n---\n")).Objects
	for _, class := range translate.OfType[*gatewayv1.GatewayClass](parsed) {
		class.Namespace = ""
	}
	return parsed
}

// copyingListers returns a new copy of an instance from each read, as a cache that is being updated can.
type copyingListers struct {
	objectListers
	instances []*v1alpha1.GatewayInstance
}

func (l copyingListers) Instance(name types.NamespacedName) *v1alpha1.GatewayInstance {
	return l.objectListers.Instance(name).DeepCopy()
}

func (l copyingListers) InstancesServing(gateway types.NamespacedName) []*v1alpha1.GatewayInstance {
	return slices.DeleteFunc(slices.Clone(l.instances), func(i *v1alpha1.GatewayInstance) bool { return i.Status.Gateway != gateway.Name })
}

func selectorFor(all []metav1.Object) Selector {
	ours := &gatewayv1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: "ours"}, Spec: gatewayv1.GatewayClassSpec{ControllerName: controllerName}}
	listers := objectListers{inventory: translate.NewInventory(all), gateways: translate.OfType[*gatewayv1.Gateway](all), defaultClass: ours}
	return Selector{
		ControllerName: controllerName,
		Listers:        copyingListers{objectListers: listers, instances: translate.OfType[*v1alpha1.GatewayInstance](all)},
	}
}

// planEdge returns the plan of the Gateway edge, and any problem with its selection.
func planEdge(documents ...string) (Plan, string) {
	all := parse(documents...)
	gateways := translate.OfType[*gatewayv1.Gateway](all)
	edge := gateways[slices.IndexFunc(gateways, func(g *gatewayv1.Gateway) bool { return g.Name == "edge" })]
	selection := selectorFor(all).Select(edge)
	translation := translate.Translate(translate.Load(edge, nil, translate.NewInventory(all)), nil, time.Now())
	return New(edge, nil, selection, translation, Options{}), selection.Problem
}

func TestPlan(t *testing.T) {
	foreignRival := strings.Replace(naming("rival", "shared"), "ours", "foreign", 1)
	tests := []struct {
		name              string
		objects           []string
		instance, problem string
		create, delete    bool
	}{
		{name: "new", objects: []string{gateway("edge", "")}, instance: "edge-gatehouse", create: true},
		{name: "generated", objects: []string{gateway("edge", ""), generated}, instance: "edge-gatehouse"},
		{name: "generated name is taken", objects: []string{gateway("edge", ""), strings.Replace(generated, "uid: edge", "uid: old", 1)},
			problem: "was not made for this Gateway"},
		{name: "moved to a named instance", objects: []string{naming("edge", "shared"), shared, generated}, instance: "shared", delete: true},
		{name: "wrong kind", objects: []string{gateway("edge", `infrastructure: {parametersRef: {kind: ConfigMap, name: x}}`)}, problem: "must name"},
		{name: "mistake keeps the generated instance", objects: []string{naming("edge", "typo"), generated},
			instance: "edge-gatehouse", problem: "does not exist"},
		{name: "mistake keeps the named instance", objects: []string{naming("edge", "typo"), sharedForEdge},
			instance: "shared", problem: "does not exist"},
		{name: "mistake yields to a rival", objects: []string{naming("edge", "typo"), sharedForEdge, naming("rival", "shared")},
			problem: "does not exist"},
		{name: "mistake does not yield to another controller's Gateway",
			objects: []string{naming("edge", "typo"), sharedForEdge, foreignRival, foreignClass}, instance: "shared", problem: "does not exist"},
		{name: "oldest wins", objects: []string{naming("rival", "shared"), naming("edge", "shared"), shared}, problem: "serves Gateway rival"},
		{name: "current wins", objects: []string{naming("rival", "shared"), naming("edge", "shared"), sharedForEdge}, instance: "shared"},
		{name: "foreign rival", objects: []string{foreignRival, foreignClass, naming("edge", "shared"), shared}, instance: "shared"},
		{name: "another Gateway's generated instance",
			objects: []string{naming("edge", "rival-gatehouse"), strings.ReplaceAll(generated, "edge", "rival")}, problem: "serves Gateway rival"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			plan, problem := planEdge(test.objects...)
			var instance string
			if plan.Instance != nil {
				instance = plan.Instance.Name
			}
			if instance != test.instance || plan.Create != test.create || (plan.Delete != nil) != test.delete {
				t.Errorf("the instance is %q, Create is %v and Delete is %v", instance, plan.Create, plan.Delete)
			}
			if !strings.Contains(problem, test.problem) || plan.Translation.Accepted() != (test.problem == "") {
				t.Errorf("the problem is %q, want %q", problem, test.problem)
			}
		})
	}
}

func TestGatewayThatNamesItsGeneratedInstanceNeverDeletesIt(t *testing.T) {
	plan, problem := planEdge(naming("edge", "edge-gatehouse"), generated)
	if plan.Delete != nil || plan.Instance == nil || problem != "" {
		t.Errorf("the plan is %+v, with the problem %q", plan, problem)
	}
}

func TestMovedToOtherController(t *testing.T) {
	selector := selectorFor(parse(foreignClass, strings.Replace(foreignClass, "foreign", "foreign-2", 1)))
	for move, want := range map[string]bool{
		"ours>foreign": true, "ours>missing": false, "ours>ours": false,
		">foreign": false, "foreign>foreign": false, "foreign-2>foreign": false, "missing>foreign": false,
	} {
		from, to, _ := strings.Cut(move, ">")
		moved := &gatewayv1.Gateway{Spec: gatewayv1.GatewaySpec{GatewayClassName: gatewayv1.ObjectName(to)}}
		instance := &v1alpha1.GatewayInstance{Status: v1alpha1.GatewayInstanceStatus{GatewayClass: from}}
		if got := selector.MovedToOtherController(moved, instance); got != want {
			t.Errorf("%s: got %v", move, got)
		}
	}
}

func TestForObjects(t *testing.T) {
	long := strings.Repeat("x", 70)
	all := parse(gateway(long, `addresses: [{value: 192.0.2.1}, {value: 198.51.100.1}], infrastructure: {labels: {team: a}}`),
		naming("named", "shared"), shared, strings.Replace(gateway("classless", ""), "ours", "missing", 1))
	options := Options{ServiceType: "NodePort", AddressRanges: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}
	plans := ForObjects(all, controllerName, "ours", options, time.Now())
	if len(plans) != 2 {
		t.Fatalf("the plans are %+v, want two", plans)
	}
	if instance := plans[0].Instance; instance.UID == "" || instance.Spec.Service.Type != "NodePort" || OwningGateway(instance).Name != long {
		t.Errorf("the generated instance is %+v", instance)
	}
	source := plans[0].Source
	if !slices.Equal(source.ExternalIPs, []string{"192.0.2.1"}) || source.LoadBalancerIP != "198.51.100.1" {
		t.Errorf("the addresses are %v and %q", source.ExternalIPs, source.LoadBalancerIP)
	}
	if labels := source.Metadata.Labels; labels["team"] != "a" || len(labels[gatewayv1.GatewayNameLabelKey]) != 63 {
		t.Errorf("the labels are %v", labels)
	}
	if labels := plans[1].Source.Metadata.Labels; len(labels) > 0 {
		t.Errorf("a named instance gets the labels %v, which would restart its pods", labels)
	}
}

func TestMistypedReferenceKeepsTheGatewayOnItsActiveInstance(t *testing.T) {
	const left = `{kind: GatewayInstance, metadata: {name: left, uid: left}, spec: {paused: true}, status: {gateway: edge}}`
	for _, instances := range [][]string{{left, sharedForEdge}, {sharedForEdge, left}} {
		if plan, _ := planEdge(naming("edge", "sharde"), instances[0], instances[1]); plan.Instance == nil || plan.Instance.Name != "shared" {
			t.Errorf("the Gateway runs on %v", plan.Instance)
		}
	}
}

func TestAnOrphanKeepsTheLabelsOfItsPodsUnlessItIsNamed(t *testing.T) {
	const orphan = `{kind: GatewayInstance, metadata: {name: edge-gatehouse}, status: {gateway: edge, generated: true}}`
	if plan, _ := planEdge(gateway("edge", ""), orphan); len(plan.Source.Metadata.Labels) != 2 || plan.Source.Named {
		t.Errorf("an orphan has the source %+v", plan.Source)
	}
	if plan, _ := planEdge(naming("edge", "edge-gatehouse"), orphan); len(plan.Source.Metadata.Labels) != 0 || !plan.Source.Named {
		t.Errorf("a named instance has the source %+v", plan.Source)
	}
}

func TestLeavingAnInstanceDoesNotShedTheParametersOfTheClass(t *testing.T) {
	all := parse(strings.Replace(gateway("edge", ""), "ours", "missing", 1), strings.Replace(sharedForEdge, "gateway: edge", "gateway: edge, gatewayClassParameters: internal", 1))
	if _, err := selectorFor(all).ParametersFor(translate.OfType[*gatewayv1.Gateway](all)[0], nil); err == nil {
		t.Error("the Gateway is served without the parameters")
	}
}
