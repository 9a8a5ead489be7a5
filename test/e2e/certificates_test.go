//go:build e2e

package e2e

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"

	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/wait"
)

func firstCertificate(t testing.TB, text []byte) *x509.Certificate {
	t.Helper()
	block, _ := pem.Decode(text)
	if block == nil {
		t.Fatalf("no PEM in %q", text)
		return nil
	}
	return must(x509.ParseCertificate(block.Bytes))(t)
}

func caBundle(t testing.TB) []byte {
	t.Helper()
	secret, err := kube.CoreV1().Secrets(operatorNamespace).Get(ctx, "gatehouse-ca", metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return secret.Data["ca.crt"]
}

// Certificates live for 6 s here, and the CA for 24 s.
func TestCertificates(t *testing.T) {
	short := operator{args: []string{"--certificate-lifetime=6s"}}
	stopOperator(t)
	kubectl(t, "delete", "-n", operatorNamespace, "secret/gatehouse-ca", "--ignore-not-found")
	short.deploy(t)
	firstRoot := firstCertificate(t, caBundle(t))
	gwi := newNamespace(t).createInstance("gw", spec{Replicas: new(int32(2)), Message: new("renewed")})
	paused := newNamespace(t).startInstance(1, "paused")
	paused.patch(`{"spec":{"paused":true}}`)
	gwi.awaitReady()
	gwi.awaitMessage("renewed")
	stop := gwi.startTraffic(quickSenders()...)
	expectNoRestart := gwi.watchRestarts()

	// expectReconnect shows that every proxy has completed a new handshake: only a connected proxy can acknowledge a change.
	expectReconnect := func(message string) {
		t.Helper()
		gwi.setMessage(message)
		gwi.awaitReady()
		check(t, gwi.allPodsServe(message))
	}
	failOver := func() {
		t.Helper()
		leader, _ := leaderAndStandby(t)
		kubectl(t, "delete", "-n", operatorNamespace, "pod", leader.Name)
	}

	t.Log("the first CA expires and leaves the bundle")
	wait.For(t, func() error {
		return wait.That(!firstCertificate(t, caBundle(t)).Equal(firstRoot), "the first root is still trusted")
	})
	failOver()
	expectReconnect("after a whole CA lifetime")
	gwi.awaitCurrentConfigSaved()
	if expiry := firstCertificate(t, paused.secret().Data["tls.crt"]).NotAfter; expiry.Before(firstRoot.NotAfter) {
		t.Errorf("the paused instance's certificate expired at %s", expiry)
	}

	t.Log("a deleted CA Secret comes back with the roots that the proxies trust")
	before := caBundle(t)
	kubectl(t, "delete", "-n", operatorNamespace, "secret/gatehouse-ca")
	wait.For(t, func() error { return wait.That(caBundle(t) != nil, "no CA Secret") })
	if restored := firstCertificate(t, caBundle(t)); !bytes.Contains(before, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: restored.Raw})) {
		t.Error("the CA was replaced, though the leader had it in memory")
	}

	t.Log("a deleted proxy Secret comes back, paused or not")
	for _, each := range []*testInstance{gwi, paused} {
		saved := each.secret().Data["config"]
		each.ns.kubectl("delete", "secret/gw-proxy")
		each.awaitField("secret/gw-proxy", "{.data.config}", base64.StdEncoding.EncodeToString(saved))
	}
	expectNoRestart()

	t.Log("with no operator and no CA, a pod with an expired certificate still serves")
	stopOperator(t)
	kubectl(t, "delete", "-n", operatorNamespace, "secret/gatehouse-ca")
	expiry := firstCertificate(t, gwi.secret().Data["tls.crt"]).NotAfter
	wait.For(t, func() error { return wait.That(time.Now().After(expiry), "the certificate is still valid") })
	pod := gwi.replacePod()
	if firstCertificate(t, []byte(readMountedFile(t, pod, "tls.crt"))).NotAfter.After(time.Now()) {
		t.Error("the new pod has a valid certificate")
	}
	check(t, gwi.allPodsServe("after a whole CA lifetime"))

	t.Log("a new CA reaches the running proxies")
	expectNoRestart = gwi.watchRestarts()
	defaultOperator.deploy(t)
	expectReconnect("under a new CA")
	expectNoRestart()
	stop()
}
