package ingress

import (
	"slices"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// Source returns what the translation asks of an instance. classes are those that Placements.ClassesOn returns for it.
func (r *Result) Source(instance *v1alpha1.GatewayInstance, classes []string, options Options) *proxyconfig.IngressSource {
	return &proxyconfig.IngressSource{
		Ports:             r.Ports,
		Agents:            r.Agents,
		ServesAnyHost:     r.ServesAnyHost,
		SharesWithGateway: instance.Spec.Ingress.ShareWithGateway,
		Status: &v1alpha1.IngressStatus{
			Classes:                    slices.DeleteFunc(slices.Clone(classes), func(class string) bool { return class == "" }),
			Default:                    slices.Contains(classes, ""),
			AllowSnippets:              options.AllowSnippets,
			AllowCrossNamespaceSecrets: options.AllowCrossNamespaceSecrets,
			AllowedHosts:               options.AllowedHosts,
			AllowedExternalNames:       options.ExternalNames,
			WaivedAnnotations:          options.WaivedAnnotations,
		},
	}
}
