//go:build e2e

package e2e

import (
	cryptorand "crypto/rand"
	"crypto/rsa"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/wait"
)

// rsaKeys returns different keys of 2048 bits. They share their primes, because finding two for each would take minutes.
func rsaKeys(t testing.TB, count int) (keys []*rsa.PrivateKey) {
	var primes []*big.Int
	one := big.NewInt(1)
	for len(keys) < count {
		p := must(cryptorand.Prime(cryptorand.Reader, 1024))(t)
		for _, q := range primes {
			key := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: 65537}, Primes: []*big.Int{p, q}}
			key.D = new(big.Int).ModInverse(big.NewInt(65537), new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one)))
			if key.D != nil {
				keys = append(keys, key)
			}
		}
		primes = append(primes, p)
	}
	// Otherwise neighbours would share a prime, and compress too well.
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys[:count]
}

// BenchmarkManyCertificates gives each certificate its own listener and host name, and checks every one on a pod that starts without the operator.
func BenchmarkManyCertificates(b *testing.B) {
	const count, listenersPerSet = 5000, 50
	resetBenchmark(b)
	withGatewayAPI(b, benchmarkOperator)
	ns := newNamespace(b)
	host := func(i int) string { return fmt.Sprintf("h%d.test", i) }
	keys := rsaKeys(b, count)
	figures.InParallel(b, count, func(i int) error {
		keys[i].Precompute()
		secret := certs.New(fmt.Sprint("c", i), certs.Options{Key: keys[i]}, host(i)).Secret(ns.name, fmt.Sprint("c", i))
		delete(secret.Data, "ca.crt")
		_, err := kube.CoreV1().Secrets(ns.name).Create(ctx, secret, metav1.CreateOptions{})
		return err
	})
	var documents []string
	for first := 0; first < count; first += listenersPerSet {
		var listeners []string
		for i := first; i < min(first+listenersPerSet, count); i++ {
			listeners = append(listeners, fmt.Sprintf("{name: l%[1]d, port: 443, protocol: HTTPS, hostname: %[2]s, tls: {certificateRefs: [{name: c%[1]d}]}}", i, host(i)))
		}
		documents = append(documents,
			fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet, metadata: {name: s%d}, spec: {parentRef: {name: edge}, listeners: [%s]}}",
				first, strings.Join(listeners, ", ")),
			fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: r%[1]d}, spec: {"+
				"parentRefs: [{kind: ListenerSet, name: s%[1]d}], rules: [{backendRefs: [{name: shop, port: 80}]}]}}", first))
	}
	ns.startBackends("shop")
	ns.apply("---\n" + strings.Join(documents, "\n---\n"))
	ns.apply(`{apiVersion: gatehouse.dev/v1alpha1, kind: GatewayInstance, metadata: {name: large}, spec: {pod: {resources: {limits: {memory: 2Gi}}}}}`)
	began := time.Now()
	gateway := ns.applyGateway("edge", `{gatewayClassName: gatehouse, listeners: [{name: http, port: 80, protocol: HTTP}], allowedListeners: {namespaces: {from: Same}},
		infrastructure: {parametersRef: {group: gatehouse.dev, kind: GatewayInstance, name: large}}}`)
	gwi := &testInstance{t: b, ns: ns, name: "large"}
	servesAll := func(ip, first string) {
		b.Helper()
		awaitCertificate(b, ip, host(0), first)
		awaitGet(b, ip, "https://"+host(count-1), "200 shop")
		client := clientFor(ip, false)
		figures.InParallel(b, count-1, func(i int) error {
			served := servedCertificate(client, host(i+1))
			return wait.That(served == fmt.Sprint("c", i+1), "%s has the certificate %q", host(i+1), served)
		})
	}
	gateway.await("Programmed", "True", "")
	b.ReportMetric(time.Since(began).Seconds(), "programmed-s")
	servesAll(gwi.readyPods()[0].Status.PodIP, "c0")
	gwi.await("Saved", "True", "")

	savedHash := gwi.get().Status.SavedHash
	writes := ns.watchWrites()
	ns.applyTLSSecret("c0", certs.New("renewed", certs.Options{}, host(0)))
	wait.For(b, func() error { return wait.That(gwi.get().Status.SavedHash != savedHash, "the renewal is not saved") })
	gwi.await("Saved", "True", "")
	if written := filterWrites(writes(), "secrets"); len(written) != 3 {
		b.Errorf("a renewal should write one part twice, and the proxy Secret once: %v", written)
	}
	leader, _ := leaderAndStandby(b)
	b.ReportMetric(figures.MiB(b, processOf(b, leader, "gatehouse"), "VmHWM"), "operator-peak-MiB")

	stopOperator(b)
	began = time.Now()
	pod := gwi.replacePod()
	b.ReportMetric(time.Since(began).Seconds(), "replaced-without-operator-s")
	servesAll(pod.Status.PodIP, "renewed")
	for _, container := range pod.Spec.Containers {
		b.ReportMetric(figures.MiB(b, processOf(b, pod, container.Name), "VmHWM"), container.Name+"-peak-MiB")
	}
	startOperator(b)
}
