package envoy

import (
	"strings"
	"testing"
)

func TestRestrictTreatsAVariantAsItsRoute(t *testing.T) {
	const h2c = `{kind: Service, metadata: {name: h2c}, spec: {clusterIP: 10.0.0.3, ports: [{port: 80, appProtocol: h2c}]}}`
	root := routeYAML("root", "/")
	plain := routeYAML("shop", "/shop")
	withVariant := strings.Replace(plain, "name: web", "name: h2c", 1)
	protection := policyYAML(onShop, allowTen)
	runRestrictCases(t, map[string]restrictCase{
		"a variant is added":   {both: docs(h2c, root, protection), lastGood: docs(plain), desired: docs(withVariant)},
		"a variant is removed": {both: docs(h2c, root, protection), lastGood: docs(withVariant), desired: docs(plain)},
		"a sticky cookie is removed": {
			both: docs(root, plain, protection), lastGood: docs(policyYAML(onGateway, `loadBalancer: {stickyCookie: {name: pod}}`)),
		},
		"its policy changes": {
			both: docs(h2c, root, withVariant), desired: docs(protection), want: "80 *: /shop[upgrade][transfer-encoding][content-length]=500 /shop=500 /", closed: "shop/0",
		},
		"it is new": {both: docs(h2c, root), desired: docs(withVariant, protection), want: "80 *: /shop=500 /", closed: "shop/0"},
	})
}
