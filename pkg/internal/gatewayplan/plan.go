package gatewayplan

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// Options are the operator's flags that affect a plan.
type Options struct {
	// ServiceType is that of generated instances.
	ServiceType corev1.ServiceType
	// AddressRanges hold the addresses that a Gateway may take as external IPs.
	AddressRanges []netip.Prefix
	// ExternalNames are the names that ExternalName Services may have as backends. Only ForObjects uses them.
	ExternalNames translate.ExternalNames
	// MemoryLimit is the operator's own, in bytes. Zero means none.
	MemoryLimit int64
}

// A Plan is what should happen for one Gateway.
type Plan struct {
	Gateway     *gatewayv1.Gateway
	Translation *translate.Result
	// Instance and Source are nil if the Gateway gets no proxies.
	Instance *v1alpha1.GatewayInstance
	Source   *proxyconfig.GatewaySource
	// Create is true if Instance does not exist yet.
	Create bool
	// Problem is set by ForObjects if the Gateway would be held, because its class's parameters cannot be used.
	Problem error
	// Delete is the generated instance of a Gateway that now runs on another one. It may be nil.
	Delete *v1alpha1.GatewayInstance
}

// New returns the plan for a translated Gateway. It adds any problem with the selection to the translation.
// The parameters are those of the Gateway's class, or nil.
func New(gateway *gatewayv1.Gateway, parameters *v1alpha1.GatewayClassParameters, selection Selection, translation *translate.Result, options Options) Plan {
	if selection.Problem != "" {
		translation.RefuseParameters(selection.Problem)
	}
	// An existing instance goes on serving what is valid, so a mistake in the Gateway does not take all its traffic down.
	plan := Plan{Gateway: gateway, Translation: translation, Instance: selection.Instance}
	if selection.Name != "" && selection.Instance == nil && translation.Accepted() && gateway.DeletionTimestamp == nil {
		plan.Instance = WithDefaults(generatedInstance(gateway, selection.Name, options.ServiceType), parameters, options.ServiceType)
		plan.Create = true
	}
	if plan.Instance != nil {
		named := !selection.usesGenerated() && namedInstance(gateway) == plan.Instance.Name
		orphaned := !named && plan.Instance.Status.Generated
		plan.Source = sourceOf(gateway, translation, selection.usesGenerated() || orphaned, options.AddressRanges)
		plan.Source.Named = named
		if parameters != nil {
			plan.Source.Parameters = parameters.Name
		}
	}
	if selection.Problem == "" && !selection.usesGenerated() {
		plan.Delete = selection.Generated
	}
	return plan
}

// generatedInstance sets only the Service's type. Apart from the defaults of the class, its spec belongs to its users.
func generatedInstance(gateway *gatewayv1.Gateway, name string, serviceType corev1.ServiceType) *v1alpha1.GatewayInstance {
	kind := schema.GroupVersion(gatewayv1.GroupVersion).WithKind(string(translate.KindGateway))
	return &v1alpha1.GatewayInstance{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       gateway.Namespace,
			Name:            name,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(gateway, kind)},
		},
		Spec: v1alpha1.GatewayInstanceSpec{Service: v1alpha1.ServiceSpec{Type: serviceType}},
	}
}

func sourceOf(gateway *gatewayv1.Gateway, translation *translate.Result, generated bool, allowed []netip.Prefix) *proxyconfig.GatewaySource {
	source := &proxyconfig.GatewaySource{
		Gateway:  gateway.Name,
		Class:    string(gateway.Spec.GatewayClassName),
		Ports:    translation.Ports,
		Agents:   translation.Agents,
		Metadata: v1alpha1.Metadata{Labels: map[string]v1alpha1.LabelValue{}, Annotations: translation.Annotations},
		Identity: map[string]v1alpha1.LabelValue{
			gatewayv1.GatewayNameLabelKey:      labelValue(gateway.Name),
			gatewayv1.GatewayClassNameLabelKey: labelValue(string(gateway.Spec.GatewayClassName)),
		},
	}
	for key, value := range translation.Labels {
		source.Metadata.Labels[key] = v1alpha1.LabelValue(value)
	}
	// On an instance that existed before its Gateway, these labels would restart the pods for nothing.
	if generated {
		maps.Copy(source.Metadata.Labels, source.Identity)
	}
	for _, address := range translation.Addresses {
		// An external IP can take traffic away from the address's owner, so the platform team lists the allowed ranges.
		if slices.ContainsFunc(allowed, func(prefix netip.Prefix) bool { return prefix.Contains(address) }) {
			source.ExternalIPs = append(source.ExternalIPs, address.String())
		} else {
			source.LoadBalancerIP = cmp.Or(source.LoadBalancerIP, address.String())
		}
	}
	return source
}
