package agent

import (
	"net"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

func TestEveryAddressOfTheOperatorIsTried(t *testing.T) {
	p := newTestPod(t)
	p.startOperator()
	dialer := operatorDialer{secretDir: p.config.SecretDir}
	address, err := dialer.read(proxypod.OperatorKey)
	check(t, err)
	host, _, err := net.SplitHostPort(string(address))
	check(t, err)

	// A link-local address without a zone fails like one of a family that the pod lacks, and no packet is sent.
	for _, addresses := range [][]string{{host, "fe80::1"}, {"fe80::1", host}} {
		dialer := operatorDialer{secretDir: p.config.SecretDir, host: host, addresses: addresses, resolvedAt: time.Now()}
		connection, err := dialer.dial(t.Context())
		check(t, err)
		connection.Close()
		if dialer.lastGood != host {
			t.Errorf("of %v, it remembers %q", addresses, dialer.lastGood)
		}
	}
}
