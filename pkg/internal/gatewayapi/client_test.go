package gatewayapi_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"gatehouse.dev/gatehouse/pkg/internal/gatewayapi"
	"gatehouse.dev/gatehouse/pkg/translate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve answers the paths beneath the API group. It echoes a PUT.
func serve(t *testing.T, responses map[string]string) (*gatewayapi.Client, *discovery.DiscoveryClient) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimPrefix(r.URL.Path, "/apis/gateway.networking.k8s.io/")
		version, _, _ := strings.Cut(path, "/")
		apiVersion := `"apiVersion":"gateway.networking.k8s.io/` + version + `"`
		w.Header().Set("Content-Type", "application/json")
		if body := string(must(io.ReadAll(r.Body))); strings.Contains(body, apiVersion) {
			_, _ = io.WriteString(w, body)
		} else if fields, found := responses[path]; found {
			_, _ = io.WriteString(w, "{"+apiVersion+","+fields+"}")
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL}
	return must(gatewayapi.NewClient(config)), discovery.NewDiscoveryClientForConfigOrDie(config)
}

func TestEachResourceIsUsedAtItsNewestServedVersion(t *testing.T) {
	responses := map[string]string{
		"v1":                          `"resources": [{"name": "gateways"}]`,
		"v1beta1":                     `"resources": [{"name": "gateways"}, {"name": "referencegrants"}]`,
		"v1alpha3":                    `"resources": [{"name": "backendtlspolicies"}, {"name": "tlsroutes"}]`,
		"v1alpha2":                    `"resources": [{"name": "tlsroutes"}, {"name": "tcproutes"}, {"name": "udproutes"}, {"name": "grpcroutes"}]`,
		"v1beta1/referencegrants":     `"kind": "ReferenceGrantList", "items": [{}]`,
		"v1alpha3/backendtlspolicies": `"kind": "BackendTLSPolicyList", "items": [{}]`,
		"v1alpha3/tlsroutes":          `"kind": "TLSRouteList", "items": [{}]`,
		"v1alpha2/udproutes":          `"kind": "UDPRouteList", "items": [{}]`,
		"v1alpha2/tcproutes":          `"kind": "TCPRouteList", "items": [{"metadata": {"name": "db"}}]`,
	}
	client, resources := serve(t, responses)
	want := gatewayapi.Served{
		"gateways": "v1", "referencegrants": "v1beta1", "backendtlspolicies": "v1alpha3", "tlsroutes": "v1alpha3", "tcproutes": "v1alpha2", "udproutes": "v1alpha2",
	}
	if got := must(gatewayapi.Discover(resources)); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	must(0, client.UseServedVersions(resources))
	api, ctx, all := client.GatewayV1(), t.Context(), metav1.ListOptions{}
	count := len(must(api.ReferenceGrants("").List(ctx, all)).Items) + len(must(api.BackendTLSPolicies("").List(ctx, all)).Items) +
		len(must(api.TLSRoutes("").List(ctx, all)).Items) + len(must(api.UDPRoutes("").List(ctx, all)).Items)
	route := &must(api.TCPRoutes("").List(ctx, all)).Items[0]
	if written := must(api.TCPRoutes("ns").UpdateStatus(ctx, route, metav1.UpdateOptions{})); count != 4 || written.Name != "db" {
		t.Errorf("%d objects are read, and %q is written", count, written.Name)
	}
}

func TestFieldsOfOlderReleasesFailClosed(t *testing.T) {
	const gateway = `"spec": {"backendTLS": {"clientCertificateRef": {"name": "client"}}, "listeners": [{}, {"tls": {"frontendValidation": {}}}]}`
	const policy = `"spec": {"targetRef": {"kind": "Service", "name": "web"}, "tls": {"hostname": "web.test"}}`
	client, _ := serve(t, map[string]string{
		"v1/gateways":                    `"kind": "GatewayList", "items": [{}, {` + gateway + `}]`,
		"v1/namespaces/ns/gateways/edge": `"kind": "Gateway", ` + gateway,
		"v1alpha2/backendtlspolicies":    `"kind": "BackendTLSPolicyList", "items": [{` + policy + `}]`,
		"v1/httproutes":                  `"kind": "HTTPRouteList", "items": [{"spec": {"rules": [{"filters": [{"cors": {"maxAge": 99999999999}}]}]}}]`,
	})
	client.Use("backendtlspolicies", "v1alpha2")
	api, ctx := client.GatewayV1(), t.Context()
	listed := must(api.Gateways("").List(ctx, metav1.ListOptions{})).Items
	for _, got := range append(listed[1:], *must(api.Gateways("ns").Get(ctx, "edge", metav1.GetOptions{}))) {
		if got.Spec.TLS.Backend.ClientCertificateRef.Name != "client" || got.Spec.Listeners[1].TLS.Options[translate.OptionUnreadField] == "" {
			t.Errorf("the Gateway is %+v", got.Spec)
		}
	}
	if got := must(api.BackendTLSPolicies("").List(ctx, metav1.ListOptions{})).Items[0].Spec; got.TargetRefs[0].Name != "web" || got.Validation.Hostname != "" {
		t.Errorf("the policy is %+v", got)
	}
	if got := must(api.HTTPRoutes("").List(ctx, metav1.ListOptions{})).Items[0].Spec.Rules[0].Filters[0].CORS.MaxAge; got != 1<<31-1 {
		t.Errorf("maxAge is %d", got)
	}
}

func TestCheckReleases(t *testing.T) {
	for releases, want := range map[string]bool{
		"v1.2.0": true, "v1.4.1 v1.6.99": true, "v1.2.0-rc.1": true, "v1.1.1 v1.4.1": false, "v1.99.0": false, "v2.2.0": false, "latest": false,
	} {
		var crds []*metav1.PartialObjectMetadata
		for release := range strings.FieldsSeq(releases) {
			crds = append(crds, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"gateway.networking.k8s.io/bundle-version": release}}})
		}
		if got, message := gatewayapi.CheckReleases(crds); got != want || !strings.Contains(message, "supports v1.2 to v1.6") {
			t.Errorf("%s: %v, %s", releases, got, message)
		}
	}
}
