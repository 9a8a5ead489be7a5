package translate

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

// This file compiles the sections of a TrafficPolicy that configure a listener as a whole.

var (
	escapedSlashActions = map[string]model.EscapedSlashes{"Keep": model.KeepEscapedSlashes, "Reject": model.RejectEscapedSlashes}
	underscoreActions   = map[string]model.Underscores{"Drop": model.DropUnderscores, "Allow": model.AllowUnderscores}
)

func compileHTTP(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.HTTP
	settings := model.HTTPSettings{
		EscapedSlashes:      escapedSlashActions[spec.EscapedSlashes],
		KeepRepeatedSlashes: !ptr.Deref(spec.MergeSlashes, true),
		Underscores:         underscoreActions[spec.UnderscoreHeaders],
	}
	for _, protocol := range spec.Upgrades {
		// Envoy rejects a protocol that is listed twice.
		if name := strings.ToLower(string(protocol)); name != "websocket" && !slices.Contains(settings.Upgrades, name) {
			settings.Upgrades = append(settings.Upgrades, name)
		}
	}
	return compiledSection{applyToServer: func(server *model.Server) { server.HTTP = settings }}, nil
}

func compileTLS(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.TLS
	settings := model.TLSSettings{
		MinVersion:         string(spec.MinVersion),
		MaxVersion:         string(spec.MaxVersion),
		Ciphers:            asStrings(spec.Ciphers),
		ALPN:               asStrings(spec.ALPN),
		ForwardIdentity:    spec.ForwardClientCertificate != "",
		ForwardCertificate: spec.ForwardClientCertificate == "Certificate",
	}
	return compiledSection{applyToServer: func(server *model.Server) {
		if server.TLS != nil {
			termination := *server.TLS
			termination.Settings = settings
			server.TLS = &termination
		}
	}}, nil
}

func compileHeaders(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	request, requestErr := headerEdit("request", policy.Headers.Request)
	response, responseErr := headerEdit("response", policy.Headers.Response)
	changes := &model.HeaderChanges{Request: request, Response: response}
	return compiledSection{applyToListener: func(s *listenerSettings) { s.headers = changes }}, cmp.Or(requestErr, responseErr)
}

// headerEdit makes the same checks as for a route's header filter.
func headerEdit(field string, spec *v1alpha1.HeaderChanges) (edit model.HeaderEdit, err error) {
	if spec == nil {
		return edit, nil
	}
	convert := func(headers []v1alpha1.Header) (converted []gatewayv1.HTTPHeader) {
		for _, header := range headers {
			converted = append(converted, gatewayv1.HTTPHeader{Name: gatewayv1.HTTPHeaderName(header.Name), Value: header.Value})
		}
		return converted
	}
	if err := editHeaders(&edit, &gatewayv1.HTTPHeaderFilter{Set: convert(spec.Set), Add: convert(spec.Add), Remove: asStrings(spec.Remove)}); err != nil {
		return edit, fmt.Errorf("%s: %w", field, err)
	}
	return edit, nil
}

func compileAccessLog(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.AccessLog
	filter := ptr.Deref(spec.Filter, v1alpha1.AccessLogFilter{})
	log := model.AccessLog{
		Disabled:        spec.Disabled,
		Fields:          asStrings(spec.Fields),
		RequestHeaders:  asStrings(spec.RequestHeaders),
		ResponseHeaders: asStrings(spec.ResponseHeaders),
		MinStatus:       uint32(filter.MinStatus),
		MinDuration:     policyDuration(filter.MinDuration),
		ExcludePaths:    asStrings(filter.ExcludePaths),
	}
	return compiledSection{applyToServer: func(server *model.Server) { server.AccessLog = log }}, nil
}

func compileClientAddress(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.ClientAddress
	ranges, err := parseAddressRanges(ptr.Deref(spec.TrustedRanges, nil))
	if err != nil {
		return compiledSection{}, fmt.Errorf("trustedRanges: %w", err)
	}
	return compiledSection{applyToPort: func(port *model.Port) {
		port.ProxyProtocol = spec.ProxyProtocol
		port.TrustedHops = uint32(spec.TrustedHops)
		port.TrustedRanges = ranges
	}}, nil
}

// applyServerPolicies applies a listener's policies to its servers.
func applyServerPolicies(servers []model.Server, policies *effectivePolicies) {
	for _, attachment := range policies {
		if attachment == nil || attachment.compiled.applyToServer == nil {
			continue
		}
		for i := range servers {
			attachment.compiled.applyToServer(&servers[i])
		}
	}
}

// checkTLSPolicy reports a policy whose tls section names this listener, but cannot take effect on it.
// A policy for the whole Gateway applies wherever it can, so it is reported only if it makes handshakes fail.
func (l *listener) checkTLSPolicy(gateway *effectivePolicies) {
	for i, attachment := range &l.policies {
		if attachment == nil || attachment.section().name != "tls" {
			continue
		}
		spec := attachment.policy.object.Spec.TLS
		var why string
		switch {
		case l.tls != nil && spec.MinVersion != "1.3" && !ciphersSuit(spec.Ciphers, l.tls.KeyPairs):
			why = "tls.ciphers has no suite for the type of key that listener %s has, so handshakes before TLS 1.3 fail"
		case attachment == gateway[i]:
			continue
		case !terminatesTLS(&l.Listener):
			why = "tls requires a listener that terminates TLS, but listener %s does not"
		case spec.ForwardClientCertificate != "" && (!l.isHTTP() || l.tls != nil && l.tls.ClientCA == nil):
			why = "tls.forwardClientCertificate requires an HTTPS listener that validates client certificates, but listener %s is not one"
		case l.isHTTP() && slices.ContainsFunc(spec.ALPN, func(name v1alpha1.ALPNProtocol) bool { return name != "h2" && name != "http/1.1" }):
			why = "tls.alpn can only have h2 and http/1.1 for the HTTPS listener %s, so other names are ignored"
		default:
			continue
		}
		attachment.policy.badTarget = cmp.Or(attachment.policy.badTarget, problemf(gatewayv1.PolicyReasonInvalid, why, l.Name))
	}
}

// ciphersSuit reports whether a handshake can use one of the suites with one of the key pairs. The default suites suit every key.
func ciphersSuit(ciphers []v1alpha1.CipherSuite, pairs []*model.KeyPair) bool {
	if len(ciphers) == 0 || len(pairs) == 0 {
		return true
	}
	return slices.ContainsFunc(pairs, func(pair *model.KeyPair) bool {
		certificate, err := tls.X509KeyPair([]byte(pair.Chain), []byte(pair.Key))
		return err == nil && slices.ContainsFunc(ciphers, func(cipher v1alpha1.CipherSuite) bool {
			return strings.Contains(string(cipher), "ECDSA") == (certificate.Leaf.PublicKeyAlgorithm == x509.ECDSA)
		})
	})
}
