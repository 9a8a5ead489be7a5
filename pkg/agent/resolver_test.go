package agent

import (
	"net"
	"testing"
)

func TestOnlyAddressesOfPodsAreResolved(t *testing.T) {
	// The resolver returns an IP address as it is, without a DNS query.
	for host, want := range map[string]int{"10.0.0.1": 1, "fd00::1": 1, "127.0.0.1": 0, "::1": 0, "::ffff:127.0.0.1": 0, "169.254.0.1": 0} {
		found, err := podResolver{resolver: net.DefaultResolver}.LookupNetIP(t.Context(), "ip", host)
		if err != nil || len(found) != want {
			t.Errorf("%s resolves to %v (%v), want %d addresses", host, found, err, want)
		}
	}
}

func TestNoFormOfALocalAddressIsResolved(t *testing.T) {
	for _, host := range []string{"0.1.2.3", "::127.0.0.1", "64:ff9b::127.0.0.1", "64:ff9b::169.254.77.1"} {
		if found, err := (podResolver{resolver: net.DefaultResolver}).LookupNetIP(t.Context(), "ip", host); err != nil || len(found) > 0 {
			t.Errorf("%s resolves to %v (%v)", host, found, err)
		}
	}
}
