package registry

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"
)

// testConfig returns the configuration of the zone example.com, with a valid key file.

func testConfig(t *testing.T, server string) Config {
	keyFile := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(keyFile, []byte("hmac-sha256:key:c2VjcmV0"), 0o600); err != nil {
		t.Fatal(err)
	}
	return Config{Server: server, Zone: "Example.COM", KeyFile: keyFile, Fence: func() error { return nil }}
}

func TestOnlySignedSuccessIsAccepted(t *testing.T) {
	fenced := errors.New("fenced")
	for want, c := range map[string]struct {
		rcode  int
		secret string
		fence  error
	}{
		"without a signature":      {rcode: dns.RcodeSuccess},
		"bad signature":            {rcode: dns.RcodeSuccess, secret: "b3RoZXI="},
		"REFUSED":                  {rcode: dns.RcodeRefused, secret: "c2VjcmV0"},
		"does not accept the TSIG": {rcode: dns.RcodeNotAuth},
		"fenced":                   {rcode: dns.RcodeSuccess, secret: "c2VjcmV0", fence: fenced},
	} {
		var received atomic.Bool
		address := serveDNS(t, c.secret, dns.HandlerFunc(func(w dns.ResponseWriter, request *dns.Msg) {
			received.Store(true)
			reply := new(dns.Msg).SetRcode(request, c.rcode)
			if c.secret != "" {
				reply.SetTsig("key.", dns.HmacSHA256, fudge, time.Now().Unix())
			}
			_ = w.WriteMsg(reply)
		}))

		config := testConfig(t, address)
		config.Fence = func() error { return c.fence }
		zone, err := NewZone(config)
		if err != nil {
			t.Fatal(err)
		}
		err = zone.Remove(t.Context(), Record{Namespace: "ns", Name: "gw", UID: "1"})
		if err == nil || !strings.Contains(err.Error(), want) || received.Load() != (c.fence == nil) {
			t.Errorf("want %q, have %v; received: %v", want, err, received.Load())
		}
	}
}

func TestNewZone(t *testing.T) {
	for given, want := range map[string]string{"ns.test": "ns.test:53", "ns.test:5353": "ns.test:5353", "::1": "[::1]:53", "[::1]": "[::1]:53"} {
		if zone, err := NewZone(testConfig(t, given)); err != nil || zone.server != want || zone.Name("team", "shop") != "shop.team.example.com" {
			t.Errorf("%s gives %+v, %v", given, zone, err)
		}
	}
	for _, name := range []string{".", "a..b", "a b.com", "*.example.com", strings.Repeat("abcdefghi.", 12)} {
		config := testConfig(t, "ns.test")
		config.Zone = name
		if _, err := NewZone(config); err == nil || !strings.Contains(err.Error(), "the zone") {
			t.Errorf("zone %q: %v", name, err)
		}
	}
}

func TestNewZoneRejectsInvalidSettings(t *testing.T) {
	for want, edit := range map[string]func(*Config){
		"the TTL -1s":          func(c *Config) { c.TTL = -time.Second },
		"the TTL 200h":         func(c *Config) { c.TTL = 200 * time.Hour },
		"reading the TSIG key": func(c *Config) { c.KeyFile += ".missing" },
		"parsing the TSIG key": func(c *Config) { c.KeyFile = os.DevNull },
	} {
		config := testConfig(t, "ns.test")
		edit(&config)
		if _, err := NewZone(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestStableErrorOmitsLocalPort(t *testing.T) {
	local := &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 49152}
	for want, cause := range map[string]error{
		"no answer within 5s":      os.ErrDeadlineExceeded,
		"ns.test does not resolve": &net.DNSError{Name: "ns.test", Err: "read udp 192.0.2.1:49152"},
		"connection reset by peer": syscall.ECONNRESET,
	} {
		if got := stableError(&net.OpError{Op: "read", Source: local, Err: cause}); got.Error() != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
