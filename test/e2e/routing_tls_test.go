//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

func (gwi *testInstance) awaitSavedKey(name string, want bool) {
	gwi.t.Helper()
	wait.For(gwi.t, func() error {
		saved, err := xds.Load(gwi.secret().Data["config"])
		if err != nil {
			return err
		}
		return wait.That((envoy.KeyPairIn(saved.Resources(), name) != nil) == want, "that %s is saved should be %v", name, want)
	})
}

// testListenerCertificates goes through the table in docs/routing.md. Restarts and pauses are in TestRoutesOutliveTheOperator.
func testListenerCertificates(t *testing.T, ns *namespace) {
	const expiring = "gatehouse.dev/CertificateExpiring"
	granting := newNamespace(t)
	writes := ns.watchWrites()
	first := certs.New("first", certs.Options{})
	renewed := certs.New("renewed", certs.Options{})
	mismatch := certs.Pair{Certificate: renewed.Certificate, Key: certs.New("unrelated", certs.Options{}).Key}
	granting.applyTLSSecret("cert", certs.New("granted", certs.Options{}))
	granting.applyGrant(ns, "Gateway", "Secret")
	ns.applyTLSSecret("cert", mismatch)
	gateway := ns.applyEdgeGateway(httpsListener,
		`{name: granted, port: 443, protocol: HTTPS, hostname: granted.test, tls: {certificateRefs: [{name: cert, namespace: `+granting.name+`}]}}`)
	ip := gateway.address()
	awaitCertificateState := func(label string, resolved, programmed metav1.ConditionStatus) metav1.Condition {
		t.Helper()
		awaitCertificate(t, ip, "a.test", label)
		gateway.awaitListener("https", "Programmed", programmed, "")
		return gateway.awaitListener("https", "ResolvedRefs", resolved, "")
	}

	t.Log("an invalid pair, with no earlier good one")
	awaitCertificate(t, ip, "granted.test", "granted")
	contains(t, awaitCertificateState("none", "False", "False").Message, "does not match")

	t.Log("a valid pair, and its renewal")
	ns.applyTLSSecret("cert", first)
	awaitCertificateState("first", "True", "True")
	held := clientFor(ip, true)
	servedCertificate(held, "a.test")
	stop := gateway.instance.startTraffic(sender{name: "fresh TLS", send: func(string) error { return checkGet(ip, "https://a.test", "404") }})
	ns.applyTLSSecret("cert", renewed)
	awaitCertificateState("renewed", "True", "True")

	t.Log("bad renewals")
	for cause, bad := range map[string]certs.Pair{
		"does not match": mismatch,
		"expired at":     certs.New("stale", certs.Options{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(-time.Minute)}),
	} {
		ns.applyTLSSecret("cert", bad)
		wait.For(t, func() error {
			message := awaitCertificateState("renewed", "False", "True").Message
			return wait.That(strings.Contains(message, cause) && strings.Contains(message, "last good key pair"), "it says %q", message)
		})
	}
	gateway.awaitWarning("InvalidCertificateRef")

	t.Log("a certificate expires while no object changes")
	ns.applyTLSSecret("cert", certs.New("brief", certs.Options{NotAfter: time.Now().Add(10 * time.Second)}))
	gateway.awaitListener("https", expiring, "True", "ExpiresSoon")
	gateway.awaitWarning("ExpiresSoon")
	gateway.awaitListener("https", expiring, "True", "OutOfDate")
	awaitCertificateState("brief", "True", "True")
	stop()
	if label := servedCertificate(held, "a.test"); label != "first" {
		t.Errorf("the connection from before the renewals was dropped: it has %s", label)
	}

	t.Log("the Secret is deleted and recreated")
	ns.kubectl("delete", "secret/cert")
	awaitCertificateState("none", "False", "False")
	gateway.instance.awaitSavedKey(ns.name+"/cert", false)
	ns.applyTLSSecret("cert", first)
	awaitCertificateState("first", "True", "True")

	t.Log("a withdrawn grant")
	granting.kubectl("delete", "referencegrants", "--all")
	awaitCertificate(t, ip, "granted.test", "none")
	gateway.awaitListener("granted", "ResolvedRefs", "False", "RefNotPermitted")
	gateway.instance.awaitSavedKey(granting.name+"/cert", false)

	for _, w := range writes() {
		if w.ObjectRef.Name == "cert" {
			t.Errorf("the operator wrote the Secret: %s", w)
		}
	}
	public := ns.kubectl("get", "gateways,gwi,events", "-o", "json") + ns.kubectl("logs", gateway.instance.readyPods()[0].Name,
		"--all-containers") + strings.Join(operatorLog.snapshot(), "\n")
	for _, pair := range []certs.Pair{first, renewed, mismatch} {
		block, _ := pem.Decode(pair.Key)
		for _, form := range []string{base64.StdEncoding.EncodeToString(block.Bytes)[48:64], base64.StdEncoding.EncodeToString(pair.Key)[104:128]} {
			if strings.Contains(public, form) {
				t.Error("a key is in a log, an event or a status")
			}
		}
	}
}
