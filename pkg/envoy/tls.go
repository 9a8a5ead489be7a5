package envoy

import (
	"cmp"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// systemRoots is where the official Envoy images keep the public root certificates.
const systemRoots = "/etc/ssl/certs/ca-certificates.crt"

var tlsVersions = &tlsv3.TlsParameters{TlsMinimumProtocolVersion: tlsv3.TlsParameters_TLSv1_2, TlsMaximumProtocolVersion: tlsv3.TlsParameters_TLSv1_3}

// downstreamTLS refers to secrets by name, so that renewing a certificate changes no listener and drains no connection.
func (b *builder) downstreamTLS(listener string, termination *model.Termination, http bool) *corev3.TransportSocket {
	settings := termination.Settings
	common := &tlsv3.CommonTlsContext{TlsParams: listenerTLSParameters(settings), AlpnProtocols: listenerALPN(settings, http)}
	context := &tlsv3.DownstreamTlsContext{CommonTlsContext: common}
	for _, pair := range termination.KeyPairs {
		common.TlsCertificateSdsSecretConfigs = append(common.TlsCertificateSdsSecretConfigs, b.keyPair(pair))
	}
	if ca := termination.ClientCA; ca != nil {
		validation := &tlsv3.CertificateValidationContext{TrustedCa: inline(ca.PEM)}
		if ca.MaxDepth > 0 {
			validation.MaxVerifyDepth = wrapperspb.UInt32(ca.MaxDepth)
		}
		if ca.Optional {
			validation.TrustChainVerification = tlsv3.CertificateValidationContext_ACCEPT_UNTRUSTED
		}
		if ca.Optional && settings.ForwardIdentity {
			// A resumed session does not record whether its certificate was verified.
			context.DisableStatefulSessionResumption = true
			context.SessionTicketKeysType = &tlsv3.DownstreamTlsContext_DisableStatelessSessionResumption{DisableStatelessSessionResumption: true}
		}
		context.RequireClientCertificate = wrapperspb.Bool(!ca.Optional)
		common.ValidationContextType = &tlsv3.CommonTlsContext_ValidationContextSdsSecretConfig{
			ValidationContextSdsSecretConfig: b.secret(&tlsv3.Secret{
				Name: cmp.Or(ca.Name, listener+"-clients"),
				Type: &tlsv3.Secret_ValidationContext{ValidationContext: validation},
			}),
		}
	}
	return b.transportSocket(context)
}

// backendValidation returns how a backend's certificate is checked. Envoy accepts any certificate if the result is empty.
func backendValidation(origination *model.Origination) *tlsv3.CertificateValidationContext {
	if len(origination.Pins) > 0 || origination.SkipVerify {
		return &tlsv3.CertificateValidationContext{VerifyCertificateHash: origination.Pins}
	}
	validation := &tlsv3.CertificateValidationContext{TrustedCa: inline(origination.CA)}
	if origination.CA == "" {
		validation.TrustedCa = &corev3.DataSource{Specifier: &corev3.DataSource_Filename{Filename: systemRoots}}
	}
	expect := func(kind tlsv3.SubjectAltNameMatcher_SanType, names []string) {
		for _, name := range names {
			validation.MatchTypedSubjectAltNames = append(validation.MatchTypedSubjectAltNames,
				&tlsv3.SubjectAltNameMatcher{SanType: kind, Matcher: stringMatcher(model.Text{Value: name})})
		}
	}
	expect(tlsv3.SubjectAltNameMatcher_DNS, origination.DNSNames)
	expect(tlsv3.SubjectAltNameMatcher_URI, origination.URIs)
	return validation
}

func (b *builder) upstreamTLS(origination *model.Origination) *corev3.TransportSocket {
	validation := backendValidation(origination)
	common := &tlsv3.CommonTlsContext{TlsParams: tlsVersions, ValidationContextType: &tlsv3.CommonTlsContext_ValidationContext{ValidationContext: validation}}
	if origination.Client != nil {
		common.TlsCertificateSdsSecretConfigs = []*tlsv3.SdsSecretConfig{b.keyPair(origination.Client)}
	}
	return b.transportSocket(&tlsv3.UpstreamTlsContext{Sni: origination.ServerName, CommonTlsContext: common})
}

func (b *builder) transportSocket(context validatable) *corev3.TransportSocket {
	return &corev3.TransportSocket{Name: "envoy.transport_sockets.tls", ConfigType: &corev3.TransportSocket_TypedConfig{TypedConfig: b.pack(context)}}
}

func (b *builder) keyPair(pair *model.KeyPair) *tlsv3.SdsSecretConfig {
	return b.secret(&tlsv3.Secret{Name: pair.Name, Type: &tlsv3.Secret_TlsCertificate{TlsCertificate: &tlsv3.TlsCertificate{
		CertificateChain: inline(pair.Chain),
		PrivateKey:       inline(string(pair.Key)),
	}}})
}

func (b *builder) secret(secret *tlsv3.Secret) *tlsv3.SdsSecretConfig {
	if b.markAdded(secret.GetName()) {
		b.add(secret.GetName(), secret)
	}
	return &tlsv3.SdsSecretConfig{Name: secret.GetName(), SdsConfig: fromADS()}
}

// KeyPairIn returns the key pair of the named secret in the resources, or nil if there is no such secret.
func KeyPairIn(resources Resources, name string) *model.KeyPair {
	secret := &tlsv3.Secret{}
	if resources[typeURL(secret)][name].UnmarshalTo(secret) != nil {
		return nil
	}
	pair := secret.GetTlsCertificate()
	return &model.KeyPair{
		Name:  name,
		Chain: string(pair.GetCertificateChain().GetInlineBytes()),
		Key:   model.Secret(pair.GetPrivateKey().GetInlineBytes()),
	}
}
