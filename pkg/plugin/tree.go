package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// A treeBuilder builds the status tree of a Gateway. The tree's structure comes from the same translation that the operator
// runs. Each node's health comes from the status that the operator wrote.
type treeBuilder struct {
	*liveObjects
	now     time.Time
	result  *translate.Result
	outline translate.Outline
	// attached holds the routes that are already shown under a listener.
	attached map[translate.Ref]bool
}

func instanceNode(l *liveObjects, pods []corev1.Pod, now time.Time) *node {
	instance := l.instance
	status := instance.Status
	n := &node{Health: healthBad}
	switch summarize(instance).Reason {
	case "":
		n.Health = healthGood
	case v1alpha1.ReasonPending, v1alpha1.ReasonProgressing, v1alpha1.ReasonNoReadyProxy,
		v1alpha1.ReasonPaused, v1alpha1.ReasonScaledToZero, v1alpha1.ReasonDeleting:
		n.Health = healthWaiting
	}
	facts := []string{fmt.Sprintf("%d/%d ready", status.ReadyReplicas, resources.Replicas(instance)), status.URL}
	if saved := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionSaved); saved != nil {
		state := "not saved"
		if saved.Status == metav1.ConditionTrue {
			state = "saved"
		}
		facts = append(facts, fmt.Sprintf("configuration %s (%s)", status.ConfigVersion, state))
	}
	if status.Proxy.UpdateWaiting {
		facts = append(facts, "new images are waiting for a rollout")
	}
	n.describe(string(translate.KindGatewayInstance), instance.Namespace+"/"+instance.Name, facts...)
	if l.gateway != nil {
		result := l.translate(now)
		builder := treeBuilder{liveObjects: l, now: now, result: result, outline: result.Outline(), attached: map[translate.Ref]bool{}}
		n.add(builder.gatewayNode())
	}
	n.add(ingressNodes(l)...)
	for _, condition := range status.Conditions {
		switch {
		case condition.Type == v1alpha1.ConditionRateLimitStoreAvailable, condition.Type == v1alpha1.ConditionRolloutNeeded:
			n.add(nodeFromConditions(condition.ObservedGeneration, []metav1.Condition{condition}).describe("Condition", condition.Type))
		case condition.Type == v1alpha1.ConditionSaved && condition.Reason == v1alpha1.ReasonTooLarge:
			n.add(&node{Kind: "Condition", Name: condition.Type, Health: healthBad, Detail: condition.Reason + ": " + condition.Message})
		}
	}
	for _, pod := range pods {
		n.add(podNode(pod, status))
	}
	return n
}

func podNode(pod corev1.Pod, status v1alpha1.GatewayInstanceStatus) *node {
	n := &node{Kind: "Pod", Name: pod.Name, Health: healthWaiting}
	i := slices.IndexFunc(status.Pods, func(p v1alpha1.PodStatus) bool { return p.Name == pod.Name })
	switch {
	case pod.DeletionTimestamp != nil:
		n.Detail = "draining"
	case !isReady(pod):
		n.Detail = "not ready"
		for _, container := range pod.Status.ContainerStatuses {
			if container.State.Waiting != nil {
				n.Detail = "not ready: " + container.State.Waiting.Reason
			}
		}
	case i < 0:
		n.Detail = "ready, but has not acknowledged a configuration"
	case status.Pods[i].ConfigVersion != status.ConfigVersion:
		n.Detail = "configuration " + status.Pods[i].ConfigVersion + " (outdated)"
	default:
		n.Health = healthGood
		n.Detail = "configuration " + status.ConfigVersion
	}
	return n
}

// nameOf returns an object's name, with its namespace if that differs from the instance's.
func (t treeBuilder) nameOf(ref translate.Ref) string {
	return strings.TrimPrefix(ref.NamespacedName.String(), t.instance.Namespace+"/")
}

func (t treeBuilder) gatewayNode() *node {
	g := t.gateway
	ref := translate.RefTo(t.gateway)
	var addresses []string
	for _, address := range g.Status.Addresses {
		addresses = append(addresses, address.Value)
	}
	n := nodeFromConditions(g.Generation, g.Status.Conditions).describe(string(translate.KindGateway), g.Name, strings.Join(addresses, " "))
	n.add(t.policyNodes(g)...)
	for _, listener := range g.Spec.Listeners {
		n.add(t.listenerNode(g, listener, g.Status.Listeners))
	}
	n.add(t.unattachedRouteNodes(ref)...)
	for _, set := range t.ListenerSets(ref) {
		branch := nodeFromConditions(set.Generation, set.Status.Conditions)
		branch.describe(string(translate.KindListenerSet), t.nameOf(translate.RefTo(set)))
		var statuses []gatewayv1.ListenerStatus
		for _, status := range set.Status.Listeners {
			statuses = append(statuses, gatewayv1.ListenerStatus(status))
		}
		for _, listener := range set.Spec.Listeners {
			branch.add(t.listenerNode(set, gatewayv1.Listener(listener), statuses))
		}
		n.add(branch.add(t.unattachedRouteNodes(translate.RefTo(set))...))
	}
	return n.add(t.backendTLSNodes()...)
}

func (t treeBuilder) backendTLSNodes() (nodes []*node) {
	for ref := range t.result.Verdicts {
		if policy, ok := t.Get(ref).(*gatewayv1.BackendTLSPolicy); ok {
			var conditions []metav1.Condition
			for _, entry := range policy.Status.Ancestors {
				if translate.Parent(policy.Namespace, entry.AncestorRef) == translate.RefTo(t.gateway) {
					conditions = entry.Conditions
				}
			}
			n := nodeFromConditions(policy.Generation, conditions)
			nodes = append(nodes, n.describe(string(ref.Kind), t.nameOf(ref), string(policy.Spec.Validation.Hostname)))
		}
	}
	slices.SortFunc(nodes, func(a, b *node) int { return strings.Compare(a.Name, b.Name) })
	return nodes
}

func (t treeBuilder) listenerNode(parent metav1.Object, spec gatewayv1.Listener, statuses []gatewayv1.ListenerStatus) *node {
	var conditions []metav1.Condition
	for _, status := range statuses {
		if status.Name == spec.Name {
			conditions = status.Conditions
		}
	}
	n := nodeFromConditions(parent.GetGeneration(), conditions)
	n.describe("Listener", string(spec.Name), fmt.Sprintf("%s %s:%d", spec.Protocol, ptr.Deref(spec.Hostname, "*"), spec.Port))
	for _, ref := range ptr.Deref(spec.TLS, gatewayv1.ListenerTLSConfig{}).CertificateRefs {
		secret := translate.NewRef(translate.KindSecret, parent)
		secret.Namespace = cmp.Or(string(ptr.Deref(ref.Namespace, "")), secret.Namespace)
		secret.Name = string(ref.Name)
		n.add(t.certificateNode(secret)...)
	}
	for _, l := range t.outline.Listeners {
		if l.Parent == translate.RefTo(parent) && l.Name == string(spec.Name) {
			for _, route := range l.Routes {
				n.add(t.routeNode(t.Get(route.Ref), l.Parent, spec.Name))
			}
		}
	}
	return n
}

// certificateNode returns one node, or none if the user cannot read the Secret.
func (t treeBuilder) certificateNode(ref translate.Ref) []*node {
	n := &node{Kind: "Certificate", Name: t.nameOf(ref), Health: healthBad, Detail: "its Secret does not exist"}
	secret := t.Secret(ref.NamespacedName)
	if t.unreadable[ref] {
		return nil
	}
	if secret != nil {
		n.Detail = "its Secret does not contain a valid certificate and key"
		if leaf, err := translate.Leaf(secret); err == nil {
			names := cmp.Or(strings.Join(leaf.DNSNames, " "), leaf.Subject.CommonName)
			n.Detail = fmt.Sprintf("%s  valid until %s", names, leaf.NotAfter.UTC().Format(time.RFC3339))
			if t.now.After(leaf.NotBefore) && t.now.Before(leaf.NotAfter) {
				n.Health = healthGood
			}
		}
	}
	return []*node{n}
}

// unattachedRouteNodes returns nodes for the routes that refer to the parent but are attached to none of its listeners.
func (t treeBuilder) unattachedRouteNodes(parent translate.Ref) (nodes []*node) {
	for _, route := range t.Routes(parent) {
		if !t.attached[translate.RefTo(route)] {
			nodes = append(nodes, t.routeNode(route, parent, ""))
		}
	}
	clear(t.attached)
	return nodes
}

func (t treeBuilder) routeNode(route metav1.Object, parent translate.Ref, listener gatewayv1.SectionName) *node {
	ref := translate.RefTo(route)
	t.attached[ref] = true
	n := nodeFromConditions(route.GetGeneration(), conditionsFor(route, parent, listener))
	return n.describe(string(ref.Kind), t.nameOf(ref), hostnamesOf(route)).add(t.policyNodes(route)...)
}

func (t treeBuilder) policyNodes(object metav1.Object) (nodes []*node) {
	target := translate.RefTo(object)
	for _, policy := range translate.PoliciesOf(object, t) {
		var conditions []metav1.Condition
		for _, entry := range policy.Status.Ancestors {
			to := entry.AncestorRef
			if to.Kind == string(translate.KindGateway) && to.Namespace == t.gateway.Namespace && to.Name == t.gateway.Name {
				conditions = entry.Conditions
			}
		}
		facts := []string{strings.Join(translate.SectionsOf(policy), ", ")}
		for i, ref := range translate.TargetsOfPolicy(policy) {
			if section := policy.Spec.TargetRefs[i].SectionName; ref == target && section != "" {
				facts = append(facts, "on "+string(section))
			}
		}
		if !slices.Contains(translate.TargetsOfPolicy(policy), target) {
			facts = append(facts, "by label")
		}
		n := nodeFromConditions(policy.Generation, conditions)
		nodes = append(nodes, n.describe(string(translate.KindTrafficPolicy), t.nameOf(translate.RefTo(policy)), facts...))
	}
	return nodes
}
