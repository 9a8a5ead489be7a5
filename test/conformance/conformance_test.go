// Package conformance_test runs Gateway API's own suite. It is a separate module, because the suite needs controller-runtime.
// hack/test.sh sets the cluster up and runs it.
package conformance_test

import (
	"bytes"
	"io/fs"
	"os"
	"testing"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/conformance"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
)

// withoutUplink serves the suite's manifests with one change: their CoreDNS answers by itself, and asks no public resolver.
type withoutUplink struct{ fs.ReadFileFS }

func (w withoutUplink) ReadFile(name string) ([]byte, error) {
	content, err := w.ReadFileFS.ReadFile(name)
	return bytes.ReplaceAll(content, []byte("forward . 8.8.8.8 9.9.9.9"), []byte("whoami")), err
}

func address(ip string) []gatewayv1.GatewaySpecAddress {
	return []gatewayv1.GatewaySpecAddress{{Type: new(gatewayv1.IPAddressType), Value: ip}}
}

func TestConformance(t *testing.T) {
	if os.Getenv("GATEHOUSE_AUDIT_LOG") == "" {
		t.Fatal("run this with make conformance")
	}
	options := conformance.DefaultOptions(t)
	options.ManifestFS = []fs.FS{withoutUplink{conformance.Manifests}}
	options.GatewayClassName = "gatehouse"
	options.ConformanceProfiles = []suite.ConformanceProfileName{
		suite.GatewayHTTPConformanceProfileName, suite.GatewayGRPCConformanceProfileName,
		suite.GatewayTLSConformanceProfileName, suite.GatewayTCPConformanceProfileName, suite.GatewayUDPConformanceProfileName,
	}
	// One address is inside and one is outside the range that hack/local/operator gives the operator.
	options.UsableNetworkAddresses = address("192.0.2.1")
	options.UnusableNetworkAddresses = address("198.51.100.1")

	about := &options.Implementation
	about.Organization = "gatehouse"
	about.Project = "gatehouse"
	about.Version = "main"
	about.URL = "https://gatehouse.dev"
	about.Contact = []string{"https://gatehouse.dev"}
	conformance.RunConformanceWithOptions(t, options)
}
