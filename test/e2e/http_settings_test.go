//go:build e2e

package e2e

import (
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// test/envoy tests what each of these sections does to requests. This file tests their admission and the manual's examples.
func TestHTTPSettings(t *testing.T) {
	withGatewayAPI(t, defaultOperator)

	parallel(t, "admission names the field", func(_ *testing.T, ns *namespace) {
		for sections, field := range map[string]string{
			`http: {escapedSlashes: Decode}`:                         "spec.http.escapedSlashes",
			`http: {upgrades: [H2C]}`:                                "spec.http.upgrades[0]",
			`tls: {minVersion: "1.3", maxVersion: "1.2"}`:            "minVersion may not be above",
			`tls: {ciphers: [RC4-MD5]}`:                              "spec.tls.ciphers[0]",
			`headers: {response: {set: [{name: A, value: "a\nb"}]}}`: "spec.headers.response.set[0].value",
			`headers: {request: {remove: [Host]}}`:                   "spec.headers.request.remove[0]",
			`accessLog: {fields: [password]}`:                        "spec.accessLog.fields[0]",
			`accessLog: {disabled: true, fields: [path]}`:            "disabled excludes",
			`rewrite: {pattern: /a, replacement: "/b?c"}`:            "spec.rewrite.replacement",
			`directResponse: {status: 204, body: a}`:                 "cannot have a body",
			`errorPages: [{statuses: [200], body: a}]`:               "spec.errorPages[0].statuses[0]",
			`errorPages: [{statuses: [404]}]`:                        "give either body or backendRef",
			`clientAddress: {trustedRanges: [10.0.0.0/33]}`:          "spec.clientAddress.trustedRanges[0]",
		} {
			ns.expectRefusal(policyManifest("bad", "targetRefs: [{kind: Gateway, name: a}], "+sections), applyStdin, field)
		}
		ns.expectRefusal(policyManifest("bad", "targetRefs: [{kind: HTTPRoute, name: a}], http: {}"), applyStdin, "http needs")
	})

	parallel(t, "the manual's examples", func(t *testing.T, ns *namespace) {
		ns.applyTLSSecret("shop-cert", certs.New("shop", certs.Options{}, "shop.example.com"))
		gateway := ns.applyEdgeGateway(httpListener,
			`{name: https, port: 443, protocol: HTTPS, hostname: shop.example.com, tls: {certificateRefs: [{name: shop-cert}]}}`)
		ns.applyGatewayAPI("HTTPRoute", "to-https",
			`{parentRefs: [{name: edge, sectionName: http}], rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]}`)
		ns.applyGatewayAPI("HTTPRoute", "shop", `{parentRefs: [{name: edge, sectionName: https}], rules: [{backendRefs: [{name: shop, port: 80}]}]}`)
		ns.applyExamples("http.md")
		ns.startBackends("shop", "shop-v2")
		ip := gateway.address()
		for policy := range strings.FieldsSeq("lenient spdy tls identity headers rewrite maintenance errors log") {
			ns.awaitPolicy(policy, "Accepted", "True", "")
		}
		const site = "https://shop.example.com"
		awaitGet(t, ip, site+"/a%2Fb//c", "200 shop\nGET /a%2Fb//c ")
		awaitGet(t, ip, site+"/item/7/photos?a", "200 shop\nGET /products/7/photos?a ")
		awaitGet(t, ip, "http://shop.example.com", "503 <h1>Back soon</h1>")
		awaitGet(t, ip, site+"/?status=404", "404 <h1>Not here</h1>")
		awaitGet(t, ip, site+"/?status=502", "502 shop-v2\nGET /sorry ")

		client := clientFor(ip, false)
		client.Transport.(*http.Transport).TLSClientConfig.MaxVersion = tls.VersionTLS12
		response, err := client.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, site, nil))(t))
		check(t, err)
		defer response.Body.Close()
		must(io.Copy(io.Discard, response.Body))(t)
		if response.TLS.CipherSuite != tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384 ||
			response.Header.Get("Strict-Transport-Security") == "" || response.Header["Server"] != nil {
			t.Errorf("got %s with %v", tls.CipherSuiteName(response.TLS.CipherSuite), response.Header)
		}
		wait.For(t, func() error {
			log := ns.kubectl("logs", gateway.instance.readyPods()[0].Name, "-c", "envoy")
			return wait.That(strings.Contains(log, `"backend_ms"`), "the access log has no entry with the chosen fields")
		})
	})
}
