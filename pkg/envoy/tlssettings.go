package envoy

import (
	"cmp"
	"slices"

	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"

	"gatehouse.dev/gatehouse/pkg/model"
)

var (
	tlsProtocols = map[string]tlsv3.TlsParameters_TlsProtocol{
		"1.0": tlsv3.TlsParameters_TLSv1_0,
		"1.1": tlsv3.TlsParameters_TLSv1_1,
		"1.2": tlsv3.TlsParameters_TLSv1_2,
		"1.3": tlsv3.TlsParameters_TLSv1_3,
	}
	// legacyCiphers are Envoy's default cipher suites, which all need TLS 1.2, followed by some that older versions have.
	legacyCiphers = []string{
		"[ECDHE-ECDSA-AES128-GCM-SHA256|ECDHE-ECDSA-CHACHA20-POLY1305]", "[ECDHE-RSA-AES128-GCM-SHA256|ECDHE-RSA-CHACHA20-POLY1305]",
		"ECDHE-ECDSA-AES256-GCM-SHA384", "ECDHE-RSA-AES256-GCM-SHA384",
		"ECDHE-ECDSA-AES128-SHA", "ECDHE-RSA-AES128-SHA", "ECDHE-ECDSA-AES256-SHA", "ECDHE-RSA-AES256-SHA",
	}
	httpProtocols = []string{"h2", "http/1.1"}
)

func listenerTLSParameters(settings model.TLSSettings) *tlsv3.TlsParameters {
	parameters := &tlsv3.TlsParameters{
		TlsMinimumProtocolVersion: cmp.Or(tlsProtocols[settings.MinVersion], tlsv3.TlsParameters_TLSv1_2),
		TlsMaximumProtocolVersion: cmp.Or(tlsProtocols[settings.MaxVersion], tlsv3.TlsParameters_TLSv1_3),
		CipherSuites:              settings.Ciphers,
	}
	if len(settings.Ciphers) == 0 && parameters.GetTlsMinimumProtocolVersion() < tlsv3.TlsParameters_TLSv1_2 {
		parameters.CipherSuites = legacyCiphers
	}
	return parameters
}

// listenerALPN offers on an HTTPS listener only what it can serve, because one policy may cover TLS listeners too.
func listenerALPN(settings model.TLSSettings, http bool) []string {
	if !http {
		return settings.ALPN
	}
	offered := slices.DeleteFunc(slices.Clone(settings.ALPN), func(name string) bool { return !slices.Contains(httpProtocols, name) })
	if len(offered) == 0 {
		return httpProtocols
	}
	return offered
}
