//go:build envoy

package envoy_test

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"github.com/go-jose/go-jose/v4"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	grpcstatus "google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

const htpasswd = "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=\n" // password

func basic(credentials string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

func keySet(keys ...crypto.Signer) string {
	var set jose.JSONWebKeySet
	for _, key := range keys {
		set.Keys = append(set.Keys, jose.JSONWebKey{Key: key.Public()})
	}
	return string(must(json.Marshal(set)))
}

func bearer(algorithm jose.SignatureAlgorithm, key crypto.Signer, claims string) string {
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil))
	return "Authorization: Bearer " + must(must(signer.Sign([]byte("{"+claims+"}"))).CompactSerialize())
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func TestJWT(t *testing.T) {
	key := newKey()
	rsaKey := must(rsa.GenerateKey(rand.Reader, 2048))
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	r, _ := withPolicies(t, policy("p", onShop, `jwt: {issuer: idp, audiences: [shop], jwks: {inline: '`+keySet(key, rsaKey, edKey)+`'},
		requiredClaims: [{claim: scope, values: [buy]}, {claim: realm.roles, values: [staff, admin]}, {claim: verified, values: ["true"]}, {claim: sub}],
		claimHeaders: [{claim: sub, header: X-User}, {claim: "https://a.test/team", header: X-Team}]}`))
	const good = `"iss": "idp", "aud": "shop", "sub": "ann", "scope": "look buy", "realm": {"roles": ["x", "admin"]}, "verified": true`
	with := func(old, replacement string) string {
		return bearer(jose.ES256, key, strings.Replace(good, old, replacement, 1))
	}

	got := r.want(200, "/a", with("", ""), "X-User: root", "X-Team: forged")
	r.wantBackendHeader(got, "X-User", "ann")
	r.wantBackendHeader(got, "X-Team", "")
	r.wantBackendHeader(r.want(200, "/a", with("", `"https://a.test/team": "50%off", `)), "X-Team", "50%off")
	r.want(200, "/a", bearer(jose.PS256, rsaKey, good))
	r.want(200, "/a", bearer(jose.EdDSA, edKey, good))
	r.want(200, "/a", strings.Replace(bearer(jose.EdDSA, edKey, good), "Bearer", "bearer", 1))
	r.want(200, "/other")

	for _, path := range []string{"/a", "//a", "/other/../a", "/a?access_token=" + strings.TrimPrefix(with("", ""), "Authorization: Bearer ")} {
		r.want(401, path)
	}
	r.want(401, "/a", bearer(jose.ES256, newKey(), good))
	r.want(401, "/a", with(`"idp"`, `"other"`))
	r.want(401, "/a", with("", `"exp": 1, `))
	r.want(403, "/a", with(`"shop"`, `"other"`))
	for old, replacement := range map[string]string{"look buy": "look buyer", `"admin"`: `"guest"`, "true": "false", `"sub"`: `"name"`} {
		r.want(403, "/a", with(old, replacement))
	}
}

func TestJWTWithRemoteKeys(t *testing.T) {
	key := newKey()
	pair := certs.New("idp", certs.Options{}, "localhost")
	keys := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/keys" {
			_, _ = io.WriteString(w, keySet(key))
		}
	}
	plain, service, ref := listen(t, "idp")
	secure, _, _ := listen(t, "unused")
	serveOn(t, plain, keys)
	serveOn(t, tls.NewListener(secure, &tls.Config{Certificates: []tls.Certificate{pair.TLS()}}), keys)
	url := strings.Replace("https://"+secure.Addr().String(), "127.0.0.1", "localhost", 1) + "/keys"
	ca := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: map[string]string{"ca.crt": string(pair.Certificate)}}

	r, _ := withPolicies(t,
		policy("in-cluster", onShop, `jwt: {issuer: idp, jwks: {url: "http://idp/keys", backendRef: `+ref+`}}`)+
			policy("by-url", onRuleA, `jwt: {issuer: idp, jwks: {url: "`+url+`", caConfigMap: ca}}`)+
			policy("untrusted", `{kind: HTTPRoute, name: other}`, `jwt: {issuer: idp, jwks: {url: "`+url+`"}}`), service, ca)
	token := bearer(jose.ES256, key, `"iss": "idp"`)
	for _, path := range []string{"/a", "/b"} {
		r.want(200, path, token)
		r.want(401, path, bearer(jose.ES256, newKey(), `"iss": "idp"`))
	}
	r.want(401, "/other", token)

	unprotected := r.cluster(echoHeaders, plainGateway+policyRoutes+policy("p", onShop, `jwt: {issuer: idp, jwks: {url: "https://idp/keys", backendRef: `+ref+`}}`))
	unprotected.Add(service)
	r.publish(snapshotOf(unprotected))
	r.want(500, "/a", token)
}

func TestAPIKey(t *testing.T) {
	r, c := withPolicies(t, policy("p", onShop, `apiKey: {secretRef: {name: keys}, header: X-API-Key, clientHeader: X-Client}`), secret("keys", "app", "k1\n"))
	got := r.want(200, "/a", "X-API-Key: k1", "X-Client: forged")
	r.wantBackendHeader(got, "X-Client", "app")
	r.wantBackendHeader(got, "X-Api-Key", "")
	r.want(401, "/a")
	r.want(401, "/a", "X-API-Key: k2")

	c.Add(secret("keys", "app", "k2"))
	r.publish(snapshotOf(c))
	r.want(401, "/a", "X-API-Key: k1")
	r.want(200, "/a", "X-API-Key: k2")
}

func TestBasicAuth(t *testing.T) {
	r, c := withPolicies(t, policy("p", onShop, `basicAuth: {secretRef: {name: users}, userHeader: X-User}`), secret("users", ".htpasswd", htpasswd))
	r.wantBackendHeader(r.want(200, "/a", basic("ann:password"), "X-User: root"), "X-User", "ann")
	r.want(401, "/a", basic("ann:wrong"))
	if challenge := r.want(401, "/a").header.Get("WWW-Authenticate"); !strings.HasPrefix(challenge, "Basic") {
		t.Errorf("the challenge is %q", challenge)
	}

	c.Add(secret("users", ".htpasswd", htpasswd+"bob:$2y$05$abcdefghijklmnopqrstuv"))
	r.publish(snapshotOf(c))
	r.want(500, "/a", basic("ann:password"))
	r.want(200, "/other")
}

type fakeAuthServer struct {
	authv3.UnimplementedAuthorizationServer
}

func (fakeAuthServer) Check(_ context.Context, request *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	if request.GetAttributes().GetRequest().GetHttp().GetHeaders()["x-token"] != "good" {
		return &authv3.CheckResponse{Status: &status.Status{Code: int32(codes.PermissionDenied)}}, nil
	}
	return &authv3.CheckResponse{Status: &status.Status{}, HttpResponse: &authv3.CheckResponse_OkResponse{OkResponse: &authv3.OkHttpResponse{
		Headers: []*corev3.HeaderValueOption{{Header: &corev3.HeaderValue{Key: "x-user", Value: "ann"}}},
	}}}, nil
}

func TestExternalAuth(t *testing.T) {
	httpListener, httpService, httpRef := listen(t, "by-http")
	httpServer := serveOn(t, httpListener, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-User", "ann")
		if r.Header.Get("X-Token") != "good" || r.URL.Path != "/check/a" {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	grpcListener, grpcService, grpcRef := listen(t, "by-grpc")
	grpcServer := grpc.NewServer()
	authv3.RegisterAuthorizationServer(grpcServer, fakeAuthServer{})
	go func() { _ = grpcServer.Serve(grpcListener) }()

	const rest = `backendHeaders: [X-User, X-Role], timeout: 4s}`
	r, _ := withPolicies(t,
		policy("http", onRuleA, `externalAuth: {protocol: HTTP, backendRef: `+httpRef+`, pathPrefix: /check/, requestHeaders: [X-Token], `+rest)+
			policy("grpc", onShop, `externalAuth: {protocol: GRPC, backendRef: `+grpcRef+`, `+rest), httpService, grpcService)
	for path, stop := range map[string]func(){"/a": httpServer.Close, "/b": grpcServer.Stop} {
		got := r.want(200, path, "X-Token: good", "X-User: root", "X-Role: forged")
		r.wantBackendHeader(got, "X-User", "ann")
		r.wantBackendHeader(got, "X-Role", "")
		r.want(403, path, "X-Token: bad")
		stop()
		r.want(503, path, "X-Token: good")
		r.want(200, "/other")
	}
}

func TestARoutesAccessPolicyAddsToTheGateways(t *testing.T) {
	const key = `apiKey: {header: X-API-Key, secretRef: {name: %s}}`
	r, c := withPolicies(t,
		policy("owner", onGateway, fmt.Sprintf(key, "owners")+`, addressRules: {deny: [192.0.2.1]}, clientAddress: {trustedHops: 1}`)+
			policy("tenant", onShop, fmt.Sprintf(key, "tenants")+`, addressRules: {allow: [0.0.0.0/0]}`),
		secret("owners", "a", "both", "b", "owner's"), secret("tenants", "a", "both", "b", "tenant's"))
	r.wantBackendHeader(r.want(200, "/a", "X-API-Key: both"), "X-Api-Key", "")
	r.want(401, "/a", "X-API-Key: tenant's")
	r.want(401, "/a", "X-API-Key: owner's")
	r.want(403, "/a", "X-API-Key: both", "X-Forwarded-For: 192.0.2.1")
	r.want(200, "/other", "X-API-Key: owner's")
	r.want(401, "/other", "Connection: Upgrade", "Upgrade: websocket")

	c.Add(secret("owners"))
	r.publish(snapshotOf(c))
	r.want(500, "/a", "X-API-Key: both")
	r.want(500, "/other")
}

func TestAListenersPolicyReplacesTheGatewaysOnThatListenerAlone(t *testing.T) {
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echoHeaders, `kind: Gateway
metadata: {name: gw}
spec: {listeners: [{name: public, port: $PORT, protocol: HTTP, hostname: public.test}, {name: staff, port: $PORT, protocol: HTTP, hostname: staff.test}]}
---
`+policyRoutes+policy("wide", onGateway, `apiKey: {secretRef: {name: public}, header: X-Key}`)+
			policy("narrow", `{kind: Gateway, name: gw, sectionName: staff}`, `apiKey: {secretRef: {name: staff}, header: X-Key}`))
		c.Add(secret("public", "a", "public"))
		c.Add(secret("staff", "a", "staff"))
		return c
	})
	for host, statuses := range map[string][2]int{"public.test": {200, 401}, "staff.test": {401, 200}, "unlisted.test": {404, 401}} {
		r.want(statuses[0], "/a", "Host: "+host, "X-Key: public")
		r.want(statuses[1], "/a", "Host: "+host, "X-Key: staff")
	}
}

func TestAGRPCRoutesPolicy(t *testing.T) {
	listener, service, ref := listen(t, "rpc")
	server := grpc.NewServer()
	authv3.RegisterAuthorizationServer(server, fakeAuthServer{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	r, _ := withPolicies(t, "\n---\n{kind: GRPCRoute, metadata: {name: rpc}, spec: {parentRefs: [{name: gw}], rules: [{backendRefs: ["+ref+"]}]}}"+
		policy("p", `{kind: GRPCRoute, name: rpc}`, `apiKey: {secretRef: {name: keys}, header: X-Key}, rateLimits: [{requests: 1, per: Hour}]`), service, secret("keys", "a", "k"))
	conn := must(grpc.NewClient(r.address(r.port), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer func() { _ = conn.Close() }()
	for _, c := range []struct {
		key  string
		want codes.Code
	}{{"wrong", codes.Unauthenticated}, {"k", codes.OK}, {"k", codes.ResourceExhausted}} {
		_, err := authv3.NewAuthorizationClient(conn).Check(metadata.AppendToOutgoingContext(t.Context(), "x-key", c.key), &authv3.CheckRequest{})
		if grpcstatus.Code(err) != c.want {
			t.Errorf("want %s, have %v", c.want, err)
		}
	}
}

func TestARouteCannotSeeOrMatchTheGatewaysCredentials(t *testing.T) {
	listener, service, ref := listen(t, "nosy")
	serveOn(t, listener, func(w http.ResponseWriter, r *http.Request) { w.Header().Set("X-Seen", "key:"+r.Header.Get("X-Key")) })
	r, _ := withPolicies(t, `
---
{kind: HTTPRoute, metadata: {name: by-client}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{path: {value: /root}, headers: [{name: X-Client, value: root}]}], backendRefs: [$BACKEND]}]}}`+
		policy("owner", onGateway, `apiKey: {secretRef: {name: keys}, header: X-Key, clientHeader: X-Client}`)+
		policy("tenant", onShop, `externalAuth: {protocol: HTTP, backendRef: `+ref+`, timeout: 4s, requestHeaders: [X-Key], backendHeaders: [X-Seen]}`), service, secret("keys", "guest", "k"))
	r.wantBackendHeader(r.want(200, "/a", "X-Key: k"), "X-Seen", "key:")
	r.want(500, "/root", "X-Key: k", "X-Client: root")
}

func TestPasswordGuessesAreRateLimitedWhereNoRouteMatches(t *testing.T) {
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		c := r.cluster(echoHeaders, strings.TrimSuffix(plainGateway, "\n---\n")+
			policy("p", onGateway, `basicAuth: {secretRef: {name: users}}, rateLimits: [{requests: 2, per: Hour, by: ClientAddress}]`))
		c.Add(secret("users", "auth", htpasswd))
		return c
	})
	r.want(404, "/", basic("ann:password"))
	r.want(401, "/", basic("ann:guess"))
	r.want(429, "/", basic("ann:guess"))
}

func TestAnOversizedAccessPolicyClosesItsRoute(t *testing.T) {
	r, c := withPolicies(t, policy("p", onShop, `apiKey: {secretRef: {name: keys}, header: X-Key}`), secret("keys", "a", "k", "b", strings.Repeat("x", 1<<20)))
	r.want(200, "/a", "X-Key: k")
	c.Objects[1].(*gatewayv1.HTTPRoute).Spec.Hostnames = []gatewayv1.Hostname{"a.test", "b.test"}
	r.publish(snapshotOf(c))
	r.want(500, "/a", "Host: a.test", "X-Key: k")
	r.want(200, "/other", "Host: a.test")
}
