package manifest

import (
	"crypto/tls"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
)

func TestAssumeSecretsAddsOnlyMissingOnes(t *testing.T) {
	set := readText(t, document(gatewayAPI, "Gateway", "edge", `spec:
  gatewayClassName: gatehouse
  listeners:
  - {name: a, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}
  - {name: b, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: present}]}}`)+
		document(gatehouseAPI, "TrafficPolicy", "auth",
			"spec: {targetRefs: [{kind: Gateway, name: edge}], apiKey: {secretRef: {name: keys}}, basicAuth: {secretRef: {name: users}}}")+
		document("v1", "Secret", "present", ""))
	if err := set.AssumeSecrets(); err != nil || len(set.Refusals) > 0 {
		t.Fatal(err, set.Refusals)
	}

	got := map[string]string{}
	for _, secret := range translate.OfType[*corev1.Secret](set.Objects) {
		_, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		switch {
		case err == nil && secret.Type == corev1.SecretTypeTLS:
			got[secret.Name] += "certificate"
		case len(secret.Data["auth"]) > 0:
			got[secret.Name] += "credentials"
		default:
			got[secret.Name] += "empty"
		}
	}
	want := map[string]string{"cert": "certificate", "present": "empty", "keys": "credentials", "users": "credentials"}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAssumeSecretsCoversThePolicyOfAClass(t *testing.T) {
	set := readText(t, document(gatehouseAPI, "GatewayClassParameters", "internal",
		"spec: {policyNamespace: platform, policy: {basicAuth: {secretRef: {name: users}}}}")+
		document(gatewayAPI, "GatewayClass", "internal",
			"spec: {controllerName: gatehouse.dev/controller, parametersRef: {group: gatehouse.dev, kind: GatewayClassParameters, name: internal}}")+
		document(gatewayAPI, "Gateway", "edge", "spec: {gatewayClassName: internal, listeners: [{name: a, port: 80, protocol: HTTP}]}"))
	if err := set.AssumeSecrets(); err != nil || len(set.Refusals) > 0 {
		t.Fatal(err, set.Refusals)
	}
	secrets := translate.OfType[*corev1.Secret](set.Objects)
	if len(secrets) != 1 || secrets[0].Namespace != "platform" || secrets[0].Name != "users" || len(secrets[0].Data["auth"]) == 0 {
		t.Errorf("got the objects %v, want credentials in Secret platform/users", names(set))
	}
}
