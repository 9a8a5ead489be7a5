package multicluster

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// maxAddresses limits the probes that one member's Gateway can ask of the hub.
const maxAddresses = 8

// shadows are what one member has of one source. Either may be nil.
type shadows struct {
	gateway  *gatewayv1.Gateway
	instance *v1alpha1.GatewayInstance
}

func (s shadows) objects() (objects []metav1.Object) {
	if s.gateway != nil {
		objects = append(objects, s.gateway)
	}
	if s.instance != nil {
		objects = append(objects, s.instance)
	}
	return objects
}

func (s shadows) exist() bool    { return s.gateway != nil || s.instance != nil }
func (s shadows) complete() bool { return s.gateway != nil && s.instance != nil }

// countOn returns how many of the two have the template's revision. The template may be nil.
func (s shadows) countOn(t *template) (count int) {
	for _, object := range s.objects() {
		if t != nil && object.GetAnnotations()[v1alpha1.AnnotationSourceRevision] == t.revision {
			count++
		}
	}
	return count
}

func (s shadows) areOn(t *template) bool { return s.countOn(t) == 2 }

// generation returns the source's generation that both have reached, or 0.
func (s shadows) generation(source metav1.Object) int64 {
	if !s.complete() {
		return 0
	}
	of := func(shadow metav1.Object) (generation int64) {
		if annotations := shadow.GetAnnotations(); annotations[v1alpha1.AnnotationSourceUID] == string(source.GetUID()) {
			generation, _ = strconv.ParseInt(annotations[v1alpha1.AnnotationSourceGeneration], 10, 64)
		}
		return generation
	}
	return min(of(s.gateway), of(s.instance))
}

// addresses leaves out those at which the hub would probe itself, or its node's metadata service.
func (s shadows) addresses() (addresses []string) {
	if s.gateway == nil {
		return nil
	}
	for _, address := range s.gateway.Status.Addresses {
		if ip, err := netip.ParseAddr(address.Value); err == nil && ip.Unmap().IsGlobalUnicast() && ip.Zone() == "" {
			addresses = append(addresses, ip.Unmap().String())
		}
	}
	slices.Sort(addresses)
	return addresses[:min(len(addresses), maxAddresses)]
}

// transientReasons are those of conditions that become True without anyone's help.
var transientReasons = []string{
	v1alpha1.ReasonPending, v1alpha1.ReasonProgressing, v1alpha1.ReasonNoReadyProxy, string(gatewayv1.GatewayReasonAddressNotAssigned),
}

// programmed is True if the Gateway and all its listeners are Programmed, and the instance is Ready.
// Its reason is Pending while no failure is known.
func (s shadows) programmed() metav1.Condition {
	if !s.complete() {
		return condition(v1alpha1.ConditionProgrammed, metav1.ConditionFalse, v1alpha1.ReasonPending, "The member does not have the shadows")
	}
	var pending, failed *metav1.Condition
	check := func(subject string, shadow metav1.Object, all []metav1.Condition, conditionType string) {
		found := meta.FindStatusCondition(all, conditionType)
		switch {
		case found == nil || found.ObservedGeneration != shadow.GetGeneration():
			pending = cmp.Or(pending, &metav1.Condition{Reason: v1alpha1.ReasonPending, Message: subject + " awaits the member's operator"})
		case found.Status == metav1.ConditionTrue:
		case slices.Contains(transientReasons, found.Reason):
			pending = cmp.Or(pending, &metav1.Condition{Reason: v1alpha1.ReasonPending, Message: subject + " is not ready yet"})
		default:
			failed = cmp.Or(failed, &metav1.Condition{Reason: found.Reason, Message: subject + ": " + found.Message})
		}
	}
	check("The instance", s.instance, s.instance.Status.Conditions, v1alpha1.ConditionReady)
	for _, listener := range s.gateway.Status.Listeners {
		check(fmt.Sprint("Listener ", listener.Name), s.gateway, listener.Conditions, v1alpha1.ConditionProgrammed)
	}
	check(fmt.Sprint("The Gateway of class ", s.gateway.Spec.GatewayClassName), s.gateway, s.gateway.Status.Conditions, v1alpha1.ConditionProgrammed)
	if cause := cmp.Or(failed, pending); cause != nil {
		return condition(v1alpha1.ConditionProgrammed, metav1.ConditionFalse, cause.Reason, "%s", cause.Message)
	}
	return condition(v1alpha1.ConditionProgrammed, metav1.ConditionTrue, v1alpha1.ConditionProgrammed, "The member's proxies serve its shadows")
}

func (s shadows) areProgrammed() bool { return s.programmed().Status == metav1.ConditionTrue }

func (s shadows) haveFailed() bool {
	programmed := s.programmed()
	return programmed.Status != metav1.ConditionTrue && programmed.Reason != v1alpha1.ReasonPending
}
