package gatewayplan

import (
	"strings"
	"testing"
)

func TestAnInstancesNameIsLegalAndStable(t *testing.T) {
	long := strings.Repeat("x", 41)
	for gateway, want := range map[string]string{
		"edge":                  "edge-gatehouse",
		"a-b":                   "a-b-gatehouse",
		"a.b":                   "gw-a-b-2e7336dc-gatehouse",
		"1gw":                   "gw-1gw-60bcb19e-gatehouse",
		strings.Repeat("x", 53): strings.Repeat("x", 53) + "-gatehouse",
		strings.Repeat("x", 63): "gw-" + long + "-75220b47-gatehouse",
		strings.Repeat("x", 64): "gw-" + long + "-7ce10097-gatehouse",
	} {
		if got := generatedName(gateway); got != want {
			t.Errorf("%s gets %s, want %s", gateway, got, want)
		}
	}
}
