package plugin

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckKnowsUDPRoutesAndAllowedExternalNames(t *testing.T) {
	inDirectory(t, "a.yaml", apiObject("Gateway", "edge", "{gatewayClassName: gatehouse, listeners: [{name: dns, port: 53, protocol: UDP}]}")+
		apiObject("UDPRoute", "dns", "{parentRefs: [{name: edge}], rules: [{backendRefs: [{name: dns, port: 53}]}]}")+
		"---\n{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {type: ExternalName, externalName: ns.example.net}}\n")
	out, errOut, err := run("check", "-f", "a.yaml")
	if all := fmt.Sprint(out, errOut, err); err == nil || !strings.Contains(all, "--allowed-external-names does not list") {
		t.Errorf("without the flag: %s", all)
	}
	if out, errOut, err := run("check", "-f", "a.yaml", "--allowed-external-names=*.example.net"); err != nil {
		t.Errorf("with the flag: %s%s%v", out, errOut, err)
	}
}
