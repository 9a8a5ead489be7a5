//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"syscall"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/servers"
	"gatehouse.dev/gatehouse/test/wait"
)

// apr1User is ann with the password "password".
const apr1User = "ann:$apr1$saltsalt$yAAkm4libquA.ZWLHbSBq/"

// freeNodeAddress returns an address in the cluster's network at which the test can run a server.
func freeNodeAddress(t testing.TB, nodeIP string) string {
	listener := must(new(net.ListenConfig).Listen(ctx, "tcp", nodeIP+":0"))(t)
	defer listener.Close()
	return listener.Addr().String()
}

// applyServiceFor creates a Service whose port 80 leads to the address.
func (ns *namespace) applyServiceFor(name, address string) {
	ns.t.Helper()
	host, port, _ := net.SplitHostPort(address)
	ns.apply(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {ports: [{port: 80}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: %[1]s, labels: {kubernetes.io/service-name: %[1]s}},
  addressType: IPv4, ports: [{port: %[3]s}], endpoints: [{addresses: [%[2]s]}]}`, name, host, port))
}

func (ns *namespace) expectNotShown(secret string, gwi *testInstance) {
	ns.t.Helper()
	shown := ns.kubectl("get", "trafficpolicies,gateways,httproutes,gwi,events", "-o", "json") + strings.Join(operatorLog.snapshot(), "") +
		ns.kubectl("logs", "--all-containers", "--tail=-1", "-l", "gatehouse.dev/instance="+gwi.name) +
		ns.runPlugin("status", gwi.name, "-o", "json") + ns.runPlugin("config", gwi.name)
	if strings.Contains(shown, secret) {
		ns.t.Error("a secret is in a log, an event, a status or the plugin's output")
	}
}

func TestSessionsOutliveProxiesAndTheOperator(t *testing.T) {
	withGatewayAPI(t, defaultOperator)
	ns := newNamespace(t)
	gateway := ns.applyEdgeGateway(httpListener)
	gwi := gateway.instance
	ns.applyPathRoute("open")
	ns.startBackends("shop")
	proxy := gateway.address()
	gwi.patch(`{"spec":{"replicas":2}}`)
	gwi.awaitReady()
	providerAddress := freeNodeAddress(t, gwi.readyPods()[0].Status.HostIP)
	provider := servers.Provider(t, providerAddress, "http://login.test", []string{"http://app.test"})
	ns.applyServiceFor("login", providerAddress)
	ns.kubectl("create", "secret", "generic", "client", "--from-literal=client-secret="+servers.ClientSecret)
	const client = `clientID: dashboard, secretRef: {name: client}, claimHeaders: [{claim: email, header: X-User}]`
	const available = "gatehouse.dev/ProviderAvailable"

	t.Log("a server in the cluster is out of reach without a backendRef")
	ns.applyPolicy("dashboard", "dashboard", `oidc: {issuer: "https://`+providerAddress+`", `+client+`}`)
	ns.applyPathRoute("dashboard")
	contains(t, ns.awaitPolicy("dashboard", available, "False", "Unavailable").Message, "is not a public host")
	ns.applyPolicy("dashboard", "dashboard", `oidc: {issuer: "http://login.test", backendRef: {name: login, port: 80}, `+client+`}`)
	ns.awaitPolicy("dashboard", available, "True", "Available")
	gateway.await("Programmed", "True", "")

	browser := &http.Client{Jar: must(cookiejar.New(nil))(t), Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address == "login.test:80" {
				return dialer.DialContext(ctx, network, providerAddress)
			}
			return dialer.DialContext(ctx, network, proxy+":80")
		},
	}}
	const deepLink = "http://app.test/dashboard/7?x=1"
	wantSignedIn := func(page servers.Page) {
		t.Helper()
		if page.Status != http.StatusOK || page.URL.String() != deepLink {
			t.Fatalf("got %d at %s: %.200q", page.Status, page.URL, page.Body)
		}
		contains(t, page.Body, "X-User: ann@example.com")
	}
	wantSignedInEverywhere := func() {
		t.Helper()
		for _, pod := range gwi.readyPods() {
			proxy = pod.Status.PodIP
			wantSignedIn(servers.Open(t, browser, deepLink, nil))
		}
	}
	wantSignedIn(servers.SignIn(t, browser, deepLink, "ann"))
	wantSignedInEverywhere()
	awaitPost(t, "401", gateway.address(), "/dashboard")
	ns.expectNotShown(servers.ClientSecret, gwi)

	t.Log("a rollout")
	old := gwi.readyPods()
	ns.kubectl("rollout", "restart", "deployment/"+gwi.name)
	gwi.awaitReplaced(2, old...)
	wantSignedInEverywhere()
	gwi.awaitCurrentConfigSaved()

	t.Log("a failover, which writes no policy's status")
	ns.awaitPolicy("dashboard", available, "True", "Available")
	writes := ns.watchWrites()
	leader, _ := leaderAndStandby(t)
	holder := leaseHolder(t)
	signal(t, leader, "gatehouse", syscall.SIGTERM)
	wait.For(t, func() error {
		return wait.That(leaseHolder(t) != holder && leaseHolder(t) != "", "the lease has not moved")
	})
	awaitConnectedProxies(t, 2)
	gwi.forceSync()
	wantSignedInEverywhere()
	expectNoWrites(t, filterWrites(writes(), "trafficpolicies"))

	t.Log("a start on the saved configuration")
	stopOperator(t)
	gwi.replacePod()
	wantSignedInEverywhere()
	startOperator(t)

	t.Log("the provider dies")
	provider.Kill()
	contains(t, ns.awaitPolicy("dashboard", available, "False", "Unavailable").Message, "connection refused")
	awaitPost(t, "200 shop", gateway.address(), "/open")
	wantSignedInEverywhere()
	wait.For(t, func() error {
		status, _, err := fetch("http://" + gateway.address() + "/dashboard")
		return wait.That(status == http.StatusServiceUnavailable, "a new user gets %d, %v", status, err)
	})
	if mib := figures.MiB(t, processOf(t, gwi.readyPods()[0], "agent"), "RssAnon"); mib > 15 {
		t.Errorf("the agent has %.1f MiB of its own", mib)
	}
}

func TestSharedRateLimits(t *testing.T) {
	withGatewayAPI(t, defaultOperator)
	ns := newNamespace(t)
	gateway := ns.applyEdgeGateway(httpListener)
	gwi := gateway.instance
	ns.applyPolicy("limited", "limited", `rateLimits: [{requests: 100, per: Hour, by: Header, header: X-Tenant, scope: Gateway}]`)
	ns.applyPathRoute("limited")
	ns.startBackends("shop")
	awaitPost(t, "200", gateway.address(), "/limited")
	tenants := 0
	newTenant := func() string {
		tenants++
		return fmt.Sprint("X-Tenant: ", tenants)
	}
	// admitted sends each ready pod its number of requests, and returns how many have passed.
	admitted := func(tenant string, requests ...int) (count int) {
		pods := gwi.readyPods()
		for i, n := range requests {
			for range n {
				if strings.HasPrefix(sendPost(pods[i].Status.PodIP, "/limited", "", tenant), "200") {
					count++
				}
			}
		}
		return count
	}
	awaitAdmitted := func(want int, requests ...int) {
		t.Helper()
		wait.For(t, func() error {
			got := admitted(newTenant(), requests...)
			return wait.That(got == want, "%d of %v requests pass, want %d", got, requests, want)
		})
	}

	t.Log("without a store, the shares follow scaling")
	awaitAdmitted(100, 110)
	gwi.patch(`{"spec":{"replicas":3}}`)
	gwi.awaitReady()
	awaitAdmitted(99, 40, 40, 40)

	t.Log("with a store, the count is exact, also across a rollout")
	const password = "the-store-password"
	const available = "RateLimitStoreAvailable"
	address := freeNodeAddress(t, gwi.readyPods()[0].Status.HostIP)
	store := servers.Valkey(t, address, "--requirepass", password)
	ns.applyServiceFor("valkey", address)
	expectNoRestart := gwi.watchRestarts()
	// The node is short of CPU, and a late reply would be counted by one proxy alone.
	gwi.patch(`{"spec":{"rateLimitStore":{"address":"valkey.%s.svc:80","secretRef":{"name":"valkey"},"timeout":"250ms"}}}`, ns.name)
	contains(t, gwi.await(available, "False", "Unavailable").Message, "valkey does not exist")
	ns.kubectl("create", "secret", "generic", "valkey", "--from-literal=password="+password)
	gwi.await(available, "True", "Available")
	ns.awaitPolicy("limited", "gatehouse.dev/"+available, "True", "Available")
	expectNoRestart()
	if got := admitted(newTenant(), 90, 5, 30); got != 100 {
		t.Errorf("%d requests pass", got)
	}
	ns.expectNotShown(password, gwi)

	tenant := newTenant()
	began := time.Now()
	passed := admitted(tenant, 60)
	old := gwi.readyPods()
	ns.kubectl("rollout", "restart", "deployment/"+gwi.name)
	gwi.awaitReplaced(3, old...)
	gwi.await(available, "True", "Available")
	passed += admitted(tenant, 20, 20, 20)
	if refilled := int(time.Since(began) / (time.Hour / 100)); passed < 100 || passed > 100+refilled {
		t.Errorf("%d requests pass, and the bucket has regained %d", passed, refilled)
	}

	t.Log("the store dies")
	store.Kill()
	contains(t, gwi.await(available, "False", "Unavailable").Message, "own share")
	ns.awaitPolicy("limited", "gatehouse.dev/"+available, "False", "Unavailable")
	contains(t, ns.runPlugin("status", gwi.name), "✗ Condition "+available)
	awaitAdmitted(33, 60)
	gwi.awaitReady()
}
