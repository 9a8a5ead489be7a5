package translate

import (
	"slices"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

type policySpec = v1alpha1.TrafficPolicySpec

// policySection declares one field of TrafficPolicySpec. When several policies set a section, one of them wins all of it.
type policySection struct {
	// name is the field's JSON name.
	name  string
	isSet func(*policySpec) bool
	// accessRule marks a section that decides who may send requests. A route's access rules add to its listener's
	// instead of replacing them, and traffic fails if one cannot be compiled.
	accessRule bool
	// loosensAccessRules marks a section with which a Gateway's owner could get around the access rules of the class.
	loosensAccessRules bool
	// needsHTTP marks a section that cannot apply to a TLS or TCP listener.
	needsHTTP bool
	// supportsUDP marks a section that can apply to a UDP listener or a UDPRoute.
	supportsUDP bool
	// portWide marks a section that all listeners on a port must share.
	portWide bool
	// serverWide marks a section that all listeners on an HTTP port must share. Other ports have a server for each listener.
	serverWide bool
	// required marks a section without which requests must not be forwarded. They fail if it cannot be compiled.
	required bool
	// clusterNameID is required for a section that changes backends. It is hashed into the names of Envoy clusters,
	// which also appear in statistics and in saved configurations, so it must never be changed or reused.
	clusterNameID int
	// overriddenBy reports whether a route rule's own settings replace the section. It may be nil.
	overriddenBy func(*model.Rule) bool
	// references lists the objects that compile looks up, so that Read fetches them. It may be nil.
	references func(*policySpec) policyReferences
	// compile is called once for each policy that sets the section.
	compile func(*policyCompiler, *policySpec) (compiledSection, error)
}

// policyReferences names what a TrafficPolicy refers to. Only a Service can be in another namespace.
type policyReferences struct {
	secrets    []v1alpha1.ObjectName
	configMaps []v1alpha1.ObjectName
	services   []v1alpha1.ServiceReference
}

// compiledSection is the effect of one section of one policy on the model. A section sets only the fields that it needs.
// A Result keeps these functions, so they must not capture the policyCompiler.
type compiledSection struct {
	applyToAccessRules func(*model.AccessPolicy)
	applyToRule        func(*model.Rule)
	applyToBackend     func(*model.Tuning)
	applyToPort        func(*model.Port)
	applyToServer      func(*model.Server)
	applyToListener    func(*listenerSettings)
	applyToStream      func(*attachedStream)
	// backendTLS is for the backends that have no BackendTLSPolicy.
	backendTLS *model.Origination
	// rateLimits have no names yet, because each target of the policy gets its own counters.
	rateLimits []model.RateLimit
	// oidc and passwordsByAgent say what the section needs from the proxies' agents.
	oidc             *model.OIDC
	passwordsByAgent bool
	// size estimates the bytes that an access rule adds to Envoy's configuration for each match and host name.
	size int
}

// policySections is the only place that lists the sections. To add one, add an entry here.
// The order is that in which sections are shown to users, and has no effect on the model.
var policySections = [...]policySection{
	{
		name:        "addressRules",
		isSet:       func(s *policySpec) bool { return s.AddressRules != nil },
		supportsUDP: true,
		accessRule:  true,
		compile:     compileAddressRules,
	},
	{
		name:       "jwt",
		isSet:      func(s *policySpec) bool { return s.JWT != nil },
		accessRule: true,
		needsHTTP:  true,
		references: jwtReferences,
		compile:    compileJWT,
	},
	{
		name:       "oidc",
		isSet:      func(s *policySpec) bool { return s.OIDC != nil },
		accessRule: true,
		needsHTTP:  true,
		references: oidcReferences,
		compile:    compileOIDC,
	},
	{
		name:       "apiKey",
		isSet:      func(s *policySpec) bool { return s.APIKey != nil },
		accessRule: true,
		needsHTTP:  true,
		references: func(s *policySpec) policyReferences { return secretReference(s.APIKey.SecretRef) },
		compile:    compileAPIKey,
	},
	{
		name:       "basicAuth",
		isSet:      func(s *policySpec) bool { return s.BasicAuth != nil },
		accessRule: true,
		needsHTTP:  true,
		references: func(s *policySpec) policyReferences { return secretReference(s.BasicAuth.SecretRef) },
		compile:    compileBasicAuth,
	},
	{
		name:       "externalAuth",
		isSet:      func(s *policySpec) bool { return s.ExternalAuth != nil },
		accessRule: true,
		needsHTTP:  true,
		references: func(s *policySpec) policyReferences { return serviceReference(s.ExternalAuth.BackendRef) },
		compile:    compileExternalAuth,
	},
	{
		name:      "exemptPaths",
		isSet:     func(s *policySpec) bool { return len(s.ExemptPaths) > 0 },
		needsHTTP: true,
		compile:   compileExemptPaths,

		loosensAccessRules: true,
	},
	{
		name:      "httpsRedirect",
		isSet:     func(s *policySpec) bool { return s.HTTPSRedirect != nil },
		needsHTTP: true,
		compile:   compileHTTPSRedirect,
	},
	{
		name:          "retry",
		isSet:         func(s *policySpec) bool { return s.Retry != nil },
		needsHTTP:     true,
		clusterNameID: 5,
		overriddenBy:  func(rule *model.Rule) bool { return rule.Retry != nil },
		compile:       compileRetry,
	},
	{
		name:          "circuitBreaker",
		isSet:         func(s *policySpec) bool { return s.CircuitBreaker != nil },
		supportsUDP:   true,
		clusterNameID: 6,
		compile:       compileCircuitBreaker,
	},
	{
		name:          "outlierDetection",
		isSet:         func(s *policySpec) bool { return s.OutlierDetection != nil },
		clusterNameID: 7,
		compile:       compileOutlierDetection,
	},
	{
		name:          "healthCheck",
		isSet:         func(s *policySpec) bool { return s.HealthCheck != nil },
		clusterNameID: 8,
		compile:       compileHealthCheck,
	},
	{
		name:          "loadBalancer",
		isSet:         func(s *policySpec) bool { return s.LoadBalancer != nil },
		supportsUDP:   true,
		clusterNameID: 9,
		compile:       compileLoadBalancer,
	},
	{
		name:          "timeouts",
		isSet:         func(s *policySpec) bool { return s.Timeouts != nil },
		clusterNameID: 10,
		compile:       compileTimeouts,
	},
	{
		name:          "backendTLS",
		isSet:         func(s *policySpec) bool { return s.BackendTLS != nil },
		clusterNameID: 11,
		compile:       compileBackendTLS,
	},
	{
		name:      "rateLimits",
		isSet:     func(s *policySpec) bool { return len(s.RateLimits) > 0 },
		needsHTTP: true,
		compile:   compileRateLimits,
	},
	{
		name:      "maxRequestBytes",
		isSet:     func(s *policySpec) bool { return s.MaxRequestBytes != nil },
		needsHTTP: true,
		compile:   compileMaxRequestBytes,
	},
	{
		name:      "compression",
		isSet:     func(s *policySpec) bool { return s.Compression != nil },
		needsHTTP: true,
		compile:   compileCompression,
	},
	{
		name:        "clientAddress",
		isSet:       func(s *policySpec) bool { return s.ClientAddress != nil },
		supportsUDP: true,
		portWide:    true,
		compile:     compileClientAddress,

		loosensAccessRules: true,
	},
	{
		name:       "tracing",
		isSet:      func(s *policySpec) bool { return s.Tracing != nil },
		needsHTTP:  true,
		portWide:   true,
		references: func(s *policySpec) policyReferences { return serviceReference(s.Tracing.BackendRef) },
		compile:    compileTracing,
	},
	{
		name:        "exclusiveHostnames",
		isSet:       func(s *policySpec) bool { return s.ExclusiveHostnames != nil },
		supportsUDP: true,
		compile:     compileExclusiveHostnames,
	},
	{
		name:       "http",
		isSet:      func(s *policySpec) bool { return s.HTTP != nil },
		needsHTTP:  true,
		serverWide: true,
		compile:    compileHTTP,
	},
	{
		name:    "tls",
		isSet:   func(s *policySpec) bool { return s.TLS != nil },
		compile: compileTLS,
	},
	{
		name:      "headers",
		isSet:     func(s *policySpec) bool { return s.Headers != nil },
		needsHTTP: true,
		compile:   compileHeaders,
	},
	{
		name:        "accessLog",
		isSet:       func(s *policySpec) bool { return s.AccessLog != nil },
		serverWide:  true,
		supportsUDP: true,
		compile:     compileAccessLog,
	},
	{
		name:         "rewrite",
		isSet:        func(s *policySpec) bool { return s.Rewrite != nil },
		needsHTTP:    true,
		required:     true,
		overriddenBy: rewritesPath,
		compile:      compileRewrite,
	},
	{
		name:      "directResponse",
		isSet:     func(s *policySpec) bool { return s.DirectResponse != nil },
		needsHTTP: true,
		required:  true,
		compile:   compileDirectResponse,
	},
	{
		name:       "errorPages",
		isSet:      func(s *policySpec) bool { return len(s.ErrorPages) > 0 },
		needsHTTP:  true,
		references: errorPageReferences,
		compile:    compileErrorPages,
	},
}

func secretReference(ref v1alpha1.SecretReference) policyReferences {
	return policyReferences{secrets: []v1alpha1.ObjectName{ref.Name}}
}

func serviceReference(ref v1alpha1.ServiceReference) policyReferences {
	return policyReferences{services: []v1alpha1.ServiceReference{ref}}
}

// referencesOf returns the references of all the sections that a policy sets.
func referencesOf(spec *policySpec) policyReferences {
	var all policyReferences
	for i := range policySections {
		section := &policySections[i]
		if section.references == nil || !section.isSet(spec) {
			continue
		}
		refs := section.references(spec)
		all.secrets = append(all.secrets, refs.secrets...)
		all.configMaps = append(all.configMaps, refs.configMaps...)
		all.services = append(all.services, refs.services...)
	}
	return all
}

// SectionsOf returns the JSON names of the sections that the policy sets.
func SectionsOf(policy *v1alpha1.TrafficPolicy) []string {
	var names []string
	for _, section := range policySections {
		if section.isSet(&policy.Spec) {
			names = append(names, section.name)
		}
	}
	return names
}

// HasAccessRules reports whether the policy restricts who may send requests: by address, or by any kind of authentication.
func HasAccessRules(policy *v1alpha1.TrafficPolicy) bool {
	return slices.ContainsFunc(policySections[:], func(s policySection) bool { return s.accessRule && s.isSet(&policy.Spec) })
}

// IsAccessRule reports whether the section with the JSON name restricts who may send requests.
func IsAccessRule(section string) bool {
	return slices.ContainsFunc(policySections[:], func(s policySection) bool { return s.accessRule && s.name == section })
}
