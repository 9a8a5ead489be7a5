package envoy

import (
	"bytes"
	"strings"
	"testing"

	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"google.golang.org/protobuf/proto"
)

func TestWithCredentialsOfKeepsARouteOpenUnderItsNewCredentials(t *testing.T) {
	build := func(target, sections, key string, paths ...string) Resources {
		return buildYAML(t, services, gatewayYAML(httpListener), routeYAML("shop", paths...),
			users, secretYAML("keys", "client", key), policyYAML(target, sections))
	}
	withClientHeader := func(name string) string {
		return "apiKey: {secretRef: {name: keys}, header: X-Key, clientHeader: " + name + "}"
	}
	for name, c := range map[string]struct {
		target, before, after string
		open                  bool
	}{
		"a route's key":         {onShop, apiKey, apiKey, true},
		"the Gateway's key":     {onGateway, apiKey, apiKey, true},
		"the client header":     {onShop, withClientHeader("X-A"), withClientHeader("X-B"), true},
		"address ranges":        {onShop, allowTen, `addressRules: {allow: [10.1.0.0/16]}`, true},
		"the header of the key": {onShop, apiKey, `apiKey: {secretRef: {name: keys}, header: X-Other}`, false},
		"another section":       {onShop, apiKey, apiKey + ", " + basicAuth, false},
	} {
		t.Run(name, func(t *testing.T) {
			earlier := build(c.target, c.before, revokedKey, "/shop")
			desired := build(c.target, c.after, "new-key", "/shop", "/new")
			updated, err := WithCredentialsOf(earlier, desired)
			if err != nil {
				t.Fatal(err)
			}
			if !c.open {
				if updated != nil {
					t.Fatalf("credentials were copied: %s", summarize(t, updated))
				}
				return
			}
			routesOf := func(resources Resources) proto.Message {
				return decode(t, resources[routesType]["port-80"], &routev3.RouteConfiguration{})
			}
			if !proto.Equal(routesOf(updated), routesOf(build(c.target, c.after, "new-key", "/shop"))) {
				t.Errorf("the result is not the earlier route with the new policy: %s", summarize(t, updated))
			}
			for _, routes := range updated[routesType] {
				if bytes.Contains(routes.GetValue(), []byte(revokedKey)) {
					t.Error("the revoked key remains")
				}
			}
			for _, rule := range mustRestrict(t, updated, desired, RestrictOptions{}).ClosedRules {
				if strings.HasSuffix(rule, "/shop/0") {
					t.Errorf("Restrict closes %s", rule)
				}
			}
		})
	}
}
