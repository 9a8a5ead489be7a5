//go:build envoy

package envoy_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	grpcstatus "google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/test/objects"
)

// This file tests ordinary traffic that must work without any setting.

// echoUpgraded accepts any upgrade, and then sends back what it receives. Other requests get their headers.
func echoUpgraded(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") == "" || r.URL.Query().Has("decline") {
		echoHeaders(w, r)
		return
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", r.Header.Get("Upgrade"))
	_, _ = io.Copy(conn, buffered)
}

func withUpgrades(t *testing.T, policies string) *rig {
	r, _ := startServing(t, func(r *rig) *objects.Cluster { return r.cluster(echoUpgraded, plainGateway+policyRoutes+policies) })
	return r
}

// echoedBytes asks for an upgrade, sends 100 messages of 100 bytes, and returns how many bytes came back.
func (r *rig) echoedBytes(requestLine, protocol string) (echoed int) {
	conn := must(new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address(r.port)))
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	must(fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", requestLine, protocol))
	incoming := bufio.NewReader(conn)
	response, err := http.ReadResponse(incoming, nil)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	for message := make([]byte, 100); response.StatusCode == http.StatusSwitchingProtocols && echoed < 10_000; echoed += len(message) {
		_, _ = conn.Write(message)
		if _, err := io.ReadFull(incoming, message); err != nil {
			break
		}
	}
	return echoed
}

const (
	kibibyteLimit = "maxRequestBytes: 1024"
	// tooLong is Envoy's message. A request that claims to be gRPC gets it as a gRPC error, in place of status 413.
	tooLong = "request too long"
)

func TestASizeLimitSparesWebSocketsButNoBody(t *testing.T) {
	var largest atomic.Int64
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(func(w http.ResponseWriter, request *http.Request) {
			size, _ := io.Copy(io.Discard, request.Body)
			largest.Store(max(size, largest.Load()))
			echoUpgraded(w, request)
		}, plainGateway+policyRoutes+policy("size", onShop, kibibyteLimit))
	})
	if got := r.echoedBytes("GET /a", "websocket"); got != 10_000 {
		t.Errorf("the WebSocket was cut after %d bytes", got)
	}
	// Zeros are also a valid stream of empty gRPC messages.
	body := strings.Repeat("\x00", 10_000)
	for _, claim := range []string{"", "Upgrade: websocket\r\n", "Upgrade: websocket\r\nConnection: Upgrade\r\n", "Content-Type: application/grpc\r\n"} {
		for _, rest := range []string{"Content-Length: 10000\r\n\r\n" + body, "Transfer-Encoding: chunked\r\n\r\n2710\r\n" + body + "\r\n0\r\n\r\n"} {
			got := r.exchange("POST /a?decline HTTP/1.1\r\nHost: a\r\n" + claim + rest)
			// Envoy takes the chunks after a real upgrade request for the new protocol, and drops them if the backend declines.
			dropped := strings.Contains(claim, "Connection") && strings.HasPrefix(rest, "Transfer")
			if refused := got.status == 413 || got.header.Get("Grpc-Status") != ""; !refused && !dropped || largest.Load() > 1024 {
				t.Errorf("%q with %.25q gives %d %q, and the backend got %d bytes", claim, rest, got.status, got.body, largest.Load())
			}
		}
	}
}

// serveGRPCEcho answers each message of any streaming call with the same message.
func serveGRPCEcho(t *testing.T, listener net.Listener) {
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		for {
			message := &wrapperspb.BytesValue{}
			if err := stream.RecvMsg(message); err != nil {
				return err
			}
			if err := stream.SendMsg(message); err != nil {
				return err
			}
		}
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
}

func TestASizeLimitAppliesToEachGRPCMessage(t *testing.T) {
	listener, service, ref := listen(t, "rpc")
	serveGRPCEcho(t, listener)
	service.Spec.Ports[0].AppProtocol = new("kubernetes.io/h2c")
	r, _ := withPolicies(t, `
---
{kind: GRPCRoute, metadata: {name: rpc}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{method: {service: rpc}}], backendRefs: [`+ref+`]}]}}
---
{kind: HTTPRoute, metadata: {name: h2c}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{path: {value: /h2c}}], backendRefs: [`+ref+`]}]}}`+
		policy("size", onGateway, "maxRequestBytes: 40000"), service)
	conn := must(grpc.NewClient(r.address(r.port), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer func() { _ = conn.Close() }()

	for _, method := range []string{"/rpc/Echo", "/h2c/Echo"} {
		stream := must(conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method))
		// The messages are sent without waiting, so that chunks and messages end at different places.
		sizes := []int{0, 1, 16_370, 16_371, 16_372, 16_373, 16_374, 16_375, 16_376, 39_000, 2, 39_000, 3}
		content := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, sizes[i]) }
		go func() {
			for i := range sizes {
				_ = stream.SendMsg(wrapperspb.Bytes(content(i)))
			}
		}()
		for i := range sizes {
			reply := &wrapperspb.BytesValue{}
			if err := stream.RecvMsg(reply); err != nil || !bytes.Equal(reply.GetValue(), content(i)) {
				t.Fatalf("%s: message %d came back with %d bytes: %v", method, i, len(reply.GetValue()), err)
			}
		}
		err := conn.Invoke(t.Context(), method, wrapperspb.Bytes(make([]byte, 40_001)), &wrapperspb.BytesValue{})
		if grpcstatus.Code(err) != codes.ResourceExhausted {
			t.Errorf("%s: a large message gives %v", method, err)
		}
	}
}

func TestABodyThatOnlyClaimsToBeGRPCIsLimited(t *testing.T) {
	var largest atomic.Int64
	listener := serveBothVersions(t, func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		largest.Store(max(size, largest.Load()))
		_, _ = fmt.Fprint(w, size, " ", err)
	})
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return withH2C(r.clusterAt(listener, plainGateway+policyRoutes+policy("size", onGateway, kibibyteLimit)))
	})
	post := func(body string) reply {
		// A reader without a length keeps the client from sending Content-Length.
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+r.address(r.port)+"/a", io.MultiReader(strings.NewReader(body))))
		request.Header.Set("Content-Type", "application/grpc")
		response, err := h2cClient(t, nil).Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return reply{response.StatusCode, response.Header, string(text)}
	}
	// The first call waits for a connection to the backend, which checks any Content-Length that it is sent.
	if got := post("\x00\x00\x00\x00\x03abc"); got.body != "8 <nil>" {
		t.Errorf("a valid message gives %+v", got)
	}
	if got := post(strings.Repeat("x", 100_000)); got.status != 413 && got.header.Get("Grpc-Status") != "8" {
		t.Errorf("a body that is not gRPC gives %+v", got)
	}
	t.Log("zeros are valid messages, but an HTTP/1.1 backend takes no gRPC")
	r.publish(snapshotOf(r.clusterAt(listener, plainGateway+policyRoutes+policy("size", onGateway, kibibyteLimit))))
	if got := post(strings.Repeat("\x00", 100_000)); got.header.Get("Grpc-Message") != tooLong || largest.Load() > 1024 {
		t.Errorf("got %+v, and the backend got %d bytes", got, largest.Load())
	}
}

func TestAnUpgradeOfferThatIsNotTakenUpIsIgnored(t *testing.T) {
	r := withUpgrades(t, "")
	for _, offer := range []string{"TLS/1.2", "h2c", "SPDY/3.1", "websocke", "websockets", "TLS/1.3, HTTP/2.0"} {
		got := r.exchange("GET /a HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: " + offer + "\r\n\r\n")
		if got.status != 200 || strings.Contains(got.body, "Upgrade") {
			t.Errorf("%s gives %d %q", offer, got.status, got.body)
		}
	}
	for _, offer := range []string{"websocket", "WebSocket", "TLS/1.2, websocket"} {
		if r.echoedBytes("GET /a", offer) == 0 {
			t.Errorf("%s is not taken up", offer)
		}
	}
}

func TestAnAllowedUpgradeIsNoWayAroundAPolicy(t *testing.T) {
	var smuggled atomic.Bool
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(func(w http.ResponseWriter, request *http.Request) {
			smuggled.CompareAndSwap(false, request.URL.Path == "/a")
			echoUpgraded(w, request)
		}, plainGateway+policyRoutes+policy("http", onGateway, "http: {upgrades: [SPDY/3.1, spdy/3.1, WebSocket]}, "+kibibyteLimit)+
			policy("deny", onRuleA, "addressRules: {deny: [127.0.0.0/8]}"))
	})
	if got := r.echoedBytes("POST /exec", "SPDY/3.1"); got != 10_000 {
		t.Errorf("SPDY echoed %d bytes", got)
	}
	if r.echoedBytes("POST /a", "SPDY/3.1") != 0 {
		t.Error("the upgrade avoids the policy")
	}
	for _, protocol := range []string{"SPDY/3.1", "websocket"} {
		r.raw("GET /b?decline HTTP/1.1\r\nHost: a\r\nConnection: Upgrade, close\r\nUpgrade: " + protocol + "\r\n\r\nGET /a HTTP/1.1\r\nHost: a\r\n\r\n")
	}
	if smuggled.Load() {
		t.Error("the backend got a request that followed a declined upgrade")
	}
}

func TestHTTP10IsServed(t *testing.T) {
	r, _ := withPolicies(t, "")
	for _, request := range []string{"GET / HTTP/1.0\r\n\r\n", "GET / HTTP/1.0\r\nHost: a.test\r\n\r\n"} {
		if got := r.exchange(request); got.status != 200 {
			t.Errorf("%q gives %d %q", request, got.status, got.body)
		}
	}
}

func TestTheSchemeAndPortOfARedirect(t *testing.T) {
	const routes = `kind: HTTPRoute
metadata: {name: r}
spec:
  parentRefs: [{name: gw}]
  rules:
    - {matches: [{path: {value: /scheme}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}
    - {matches: [{path: {value: /port}}], filters: [{type: RequestRedirect, requestRedirect: {port: 443}}]}
    - {matches: [{path: {value: /both}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: https, port: 8443}}]}
    - {matches: [{path: {value: /host}}], filters: [{type: RequestRedirect, requestRedirect: {hostname: b.test}}]}
    - {matches: [{path: {value: /old}}], filters: [{type: RequestRedirect, requestRedirect: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}]}`
	type redirect struct{ host, proto, path, want string }
	run := func(name, policies string, cases ...redirect) {
		t.Run(name, func(t *testing.T) {
			r, _ := startServing(t, func(r *rig) *objects.Cluster { return r.cluster(echo, plainGateway+routes+policies) })
			for _, c := range cases {
				got := r.exchange("GET " + c.path + " HTTP/1.1\r\nHost: " + c.host + "\r\nX-Forwarded-Proto: " + c.proto + "\r\n\r\n")
				if want := strings.ReplaceAll(c.want, "$PORT", fmt.Sprint(r.port)); got.header.Get("Location") != want {
					t.Errorf("%+v gives %d %s", c, got.status, got.header.Get("Location"))
				}
			}
		})
	}
	run("direct", "",
		redirect{"shop.test:30080", "http", "/scheme?q", "https://shop.test/scheme?q"},
		redirect{"[::1]:30080", "http", "/scheme", "https://[::1]/scheme"},
		redirect{"[::1]", "http", "/scheme", "https://[::1]/scheme"},
		redirect{"shop.test:30080", "http", "/both", "https://shop.test:8443/both"},
		redirect{"shop.test:30080", "https", "/port", "http://shop.test:443/port"},
		redirect{"shop.test:30080", "http", "/host", "http://b.test:$PORT/host"},
		redirect{"shop.test:30080", "https", "/old/x", "http://shop.test:30080/new/x"},
		redirect{"shop.test", "http", "/old", "http://shop.test:$PORT/new"},
	)
	run("behind a load balancer", policy("hops", onGateway, "clientAddress: {trustedHops: 1}"),
		redirect{"shop.test", "https", "/old", "https://shop.test/new"},
		redirect{"shop.test:8443", "https", "/old", "https://shop.test:8443/new"},
		redirect{"shop.test", "https", "/host", "https://b.test/host"},
		redirect{"shop.test", "https", "/port", "https://shop.test/port"},
		redirect{"shop.test", "http", "/scheme", "https://shop.test/scheme"},
		redirect{"shop.test", "javascript", "/old", "http://shop.test/new"},
	)
}

func TestAnAuthorizersRedirectIsNotChanged(t *testing.T) {
	const login = "http://login.test:8080/"
	listener, service, ref := listen(t, "authorizer")
	serveOn(t, listener, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, login, http.StatusFound) })
	r, _ := withPolicies(t, `
---
{kind: HTTPRoute, metadata: {name: r}, spec: {parentRefs: [{name: gw}], rules: [{matches: [{path: {value: /r}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]}}`+
		policy("p", onGateway, "externalAuth: {backendRef: "+ref+", timeout: 20s}"), service)
	if got := r.exchange("GET /r HTTP/1.1\r\nHost: a\r\n\r\n"); got.header.Get("Location") != login {
		t.Errorf("got %d %v", got.status, got.header)
	}
}

func TestCORSWorksWithEveryKindOfMatch(t *testing.T) {
	rule := func(match, origin string) string {
		return fmt.Sprintf("\n    - {matches: [%s], backendRefs: [$BACKEND], filters: [{type: CORS, cors: {allowOrigins: ['%s'], allowMethods: ['*'], allowHeaders: ['*']}}]}", match, origin)
	}
	r, _ := withPolicies(t, "\n---\nkind: HTTPRoute\nmetadata: {name: cors}\nspec:\n  parentRefs: [{name: gw}]\n  rules:"+
		rule("{path: {value: /method}, method: PUT}", "https://put.test")+
		rule("{path: {value: /method}, method: DELETE}", "https://delete.test")+
		rule("{path: {value: /header}, headers: [{name: X-Version, value: '2'}]}", "https://two.test")+
		rule("{path: {value: /header}, headers: [{name: Cookie, value: beta=1}]}", "https://*.beta.test")+
		rule("{path: {value: /header}}", "https://one.test")+
		rule("{path: {value: /type}, headers: [{name: Content-Type, value: text/plain}]}", "https://type.test")+
		rule("{path: {value: /query}, method: PUT, queryParams: [{name: v, value: '2'}]}", "https://query.test")+
		policy("deny", "{kind: HTTPRoute, name: cors}", "addressRules: {deny: [127.0.0.0/8]}"))
	preflight := func(target, origin, method, headers string) reply {
		return r.exchange(fmt.Sprintf("OPTIONS %s HTTP/1.1\r\nHost: a\r\nOrigin: %s\r\nAccess-Control-Request-Method: %s\r\nAccess-Control-Request-Headers: %s\r\n\r\n",
			target, origin, method, headers))
	}
	for _, c := range [][4]string{
		{"/method", "https://put.test", "PUT", ""},
		{"/method", "https://delete.test", "DELETE", ""},
		{"/header", "https://two.test", "GET", "authorization,x-version,x-z"},
		{"/header", "https://one.test", "GET", "x-version-2"},
		{"/header", "https://a.beta.test", "GET", ""},
		{"/type", "https://type.test", "PUT", ""},
		{"/query?v=2", "https://query.test", "PUT", ""},
	} {
		if got := preflight(c[0], c[1], c[2], c[3]); got.status != 200 || got.header.Get("Access-Control-Allow-Origin") != c[1] {
			t.Errorf("%q gives %d %v", c, got.status, got.header)
		}
	}
	if got := preflight("/method", "https://delete.test", "PUT", ""); got.header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("a preflight from another origin is allowed: %v", got.header)
	}
}

func TestARangeIsNotCompressed(t *testing.T) {
	text := strings.Repeat("0123456789", 1000)
	r, _ := startServing(t, func(r *rig) *objects.Cluster {
		return r.cluster(func(w http.ResponseWriter, request *http.Request) {
			http.ServeContent(w, request, "a.txt", time.Time{}, strings.NewReader(text))
		}, plainGateway+policyRoutes+policy("p", onGateway, "compression: {encodings: [gzip]}"))
	})
	if got := r.want(206, "/", "Accept-Encoding: gzip", "Range: bytes=1000-4999"); got.body != text[1000:5000] {
		t.Errorf("got %d bytes with %v", len(got.body), got.header)
	}
	if got := r.want(200, "/", "Accept-Encoding: gzip"); got.header.Get("Content-Encoding") != "gzip" {
		t.Errorf("the whole text is not compressed: %v", got.header)
	}
	if got := r.stats("compressor_gzip_gzip_compressed{"); !strings.HasSuffix(got[0], " 1") {
		t.Errorf("the statistic of release v0.1.0 is %s", got)
	}
}

func TestTheCaseOfAnAuthenticationSchemeIsIgnored(t *testing.T) {
	r, _ := withPolicies(t, policy("basic", onRuleA, passwordRequired), secret("admins", "auth", "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="))
	for _, scheme := range []string{"basic ", "BASIC ", "Basic  "} {
		r.want(200, "/a", "Authorization: "+scheme+"YW5uOnBhc3N3b3Jk")
		r.want(401, "/a", "Authorization: "+scheme+"YW5uOndyb25n")
	}
}
