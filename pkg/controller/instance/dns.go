package instance

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/registry"
)

// A dnsResult is the outcome of syncDNS or finalize. Its zero value leaves the status as it is.
type dnsResult struct {
	// disabled is true if there is no registry, and so no Registered condition.
	disabled  bool
	condition metav1.Condition
	// registeredName is set once DNS holds the name.
	registeredName string
	// patched is the instance after its finalizer was added, or nil.
	patched *v1alpha1.GatewayInstance
	err     error
}

// latest returns the version of the instance that a status update must be based on.
func (r dnsResult) latest(instance *v1alpha1.GatewayInstance) *v1alpha1.GatewayInstance {
	return cmp.Or(r.patched, instance)
}

func setDNSStatus(status *v1alpha1.GatewayInstanceStatus, result dnsResult) {
	if result.disabled {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionRegistered)
	}
	status.DNSName = cmp.Or(result.registeredName, status.DNSName)
	setCondition(&status.Conditions, result.condition)
}

// syncDNS asks the registrar for the instance's DNS name, without waiting for it. While the instance is paused, the records are only checked.
func (c *Controller) syncDNS(ctx context.Context, instance *v1alpha1.GatewayInstance, service *corev1.Service) dnsResult {
	if c.config.Registry == nil {
		return dnsResult{disabled: true}
	}
	key := cache.MetaObjectToName(instance)
	name := c.config.Registry.Name(key.Namespace, key.Name)
	registered := newCondition(v1alpha1.ConditionRegistered, instance.Generation)
	action := actionEnsure
	switch {
	case instance.Spec.Paused:
		action = actionCheck
		registered.generation = instance.Status.ObservedGeneration
	case instance.Status.DNSName == name:
		action = actionReclaim
	}

	record := recordOf(instance, service)
	if len(record.Addresses) == 0 && record.Hostname == "" {
		c.registrar.forget(key, instance.UID)
		return dnsResult{condition: registered.isFalse(v1alpha1.ReasonPending, "There is no address to register as %s", name)}
	}

	var result dnsResult
	// The finalizer is stored first. Otherwise a crash in between would leave records that nothing remembers.
	if action != actionCheck && !hasFinalizer(instance) {
		result.patched, result.err = c.patchFinalizers(ctx, instance, append(slices.Clone(instance.Finalizers), v1alpha1.FinalizerDNS))
		if result.err != nil {
			result.condition = registered.isFalse(v1alpha1.ReasonWriteFailed, "Retrying after an error in %v", result.err)
			return result
		}
	}

	progress := c.registrar.request(key, action, record)
	result.condition = registeredCondition(registered, name, progress, &instance.Status)
	if progress.done && progress.err == nil {
		result.registeredName = name
	}
	return result
}

func registeredCondition(registered conditionBuilder, name string, progress jobProgress, status *v1alpha1.GatewayInstanceStatus) metav1.Condition {
	stored := findCondition(status.Conditions, v1alpha1.ConditionRegistered)
	switch {
	case !progress.done && progress.first && status.DNSName == name && stored.ObservedGeneration == registered.generation:
		return stored // a new leader keeps the stored condition until it has checked, so a failover writes nothing
	case !progress.done:
		return registered.isFalse(v1alpha1.ReasonPending, "Registering %s", name)
	case progress.err == nil:
		return registered.isTrue(v1alpha1.ReasonRegistered, "DNS holds %s", name)
	case errors.Is(progress.err, registry.ErrConflict):
		return registered.isFalse(v1alpha1.ReasonNameConflict,
			"DNS name %s exists and does not belong to this instance; delete it, or use another name", name)
	case errors.Is(progress.err, registry.ErrDiffers):
		return registered.isFalse(v1alpha1.ReasonRecordsDiffer,
			"The records of %s are missing or changed, and are not restored while the instance is paused", name)
	}
	return registered.isFalse(v1alpha1.ReasonRegistryFailed, "Cannot register %s: %v", name, progress.err)
}

// recordOf points at the load balancer's addresses, or else its host name, or else the cluster IPs. The Service may be nil.
func recordOf(instance *v1alpha1.GatewayInstance, service *corev1.Service) registry.Record {
	record := registry.Record{Namespace: instance.Namespace, Name: instance.Name, UID: string(instance.UID)}
	if service == nil {
		return record
	}
	var ips, hostnames []string
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if ingress.IP != "" {
			ips = append(ips, ingress.IP)
		} else if ingress.Hostname != "" {
			hostnames = append(hostnames, ingress.Hostname)
		}
	}
	if len(ips) == 0 && len(hostnames) > 0 {
		record.Hostname = slices.Min(hostnames) // a name has at most one CNAME
		return record
	}
	if len(ips) == 0 {
		ips = service.Spec.ClusterIPs
	}
	for _, ip := range ips {
		if address, err := netip.ParseAddr(ip); err == nil {
			record.Addresses = append(record.Addresses, address.Unmap())
		}
	}
	slices.SortFunc(record.Addresses, netip.Addr.Compare)
	record.Addresses = slices.Compact(record.Addresses)
	return record
}
