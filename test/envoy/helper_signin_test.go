//go:build envoy

package envoy_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/servers"
)

// A loginProvider is a real OpenID provider at https://login.test. The proxies reach it through the Service "login".
type loginProvider struct {
	*servers.Server
	issuer string
	port   uint32
	pair   certs.Pair
}

// writeKeyPair returns the path of a file with the certificate and its key.
func writeKeyPair(t testing.TB, pair certs.Pair) string {
	path := filepath.Join(t.TempDir(), "pair.pem")
	if err := os.WriteFile(path, slices.Concat(pair.Certificate, pair.Key), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func startProvider(t testing.TB, origins []string, args ...string) *loginProvider {
	p := &loginProvider{port: freePort(t), pair: certs.New("login", certs.Options{}, "login.test")}
	p.issuer = fmt.Sprint("https://login.test:", p.port)
	p.Server = servers.Provider(t, fmt.Sprint("127.0.0.1:", p.port), p.issuer, origins, append(args, "--key-pair", writeKeyPair(t, p.pair))...)
	return p
}

// section returns an oidc section with further fields.
func (p *loginProvider) section(more string) string {
	return fmt.Sprintf(`oidc: {issuer: "%s", clientID: %s, secretRef: {name: client}, backendRef: {name: login, port: %d}, caConfigMap: login, %s}`,
		p.issuer, servers.ClientID, p.port, more)
}

// addTo adds the objects that section refers to.
func (p *loginProvider) addTo(c *objects.Cluster) *objects.Cluster {
	meta := metav1.ObjectMeta{Name: "login"}
	c.Add(&corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{ClusterIP: "127.0.0.1", Ports: []corev1.ServicePort{{Port: int32(p.port)}}}})
	c.Add(&corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"ca.crt": string(p.pair.Certificate)}})
	c.Add(secret("client", "client-secret", servers.ClientSecret+"\n"))
	return c
}

func (r *rig) origin() string { return fmt.Sprint("http://app.test:", r.port) }

// cookieClient follows redirects and keeps cookies. It reaches every host name on loopback, at the port that redirect returns.
func cookieClient(t testing.TB, redirect func(port string) string) *http.Client {
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			if redirect != nil {
				port = redirect(port)
			}
			return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
		},
	}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Jar: must(cookiejar.New(nil)), Timeout: 30 * time.Second}
}

// cookieHeader returns the cookies that the client has for the page, in the form that rig.send takes.
func cookieHeader(client *http.Client, page servers.Page) string {
	var pairs []string
	for _, cookie := range client.Jar.Cookies(page.URL) {
		pairs = append(pairs, cookie.String())
	}
	return "Cookie: " + strings.Join(pairs, "; ")
}

func wantPage(t testing.TB, page servers.Page, status int, url string, parts ...string) {
	t.Helper()
	if page.Status != status || !strings.HasPrefix(page.URL.String(), url) {
		t.Errorf("got %d at %.200s with %.300q, want %d at %s", page.Status, page.URL, page.Body, status, url)
	}
	for _, part := range parts {
		if !strings.Contains(page.Body, part) {
			t.Errorf("%s lacks %q:\n%.1000s", page.URL, part, page.Body)
		}
	}
}
