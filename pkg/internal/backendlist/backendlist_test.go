package backendlist

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
)

func TestStoredFormat(t *testing.T) {
	const text = "3,ns/a:53/udp,[fd00::1]:53;1,ns/b:53/udp,b.example.com.:53;2,,:0;"
	list := List{{3, "ns/a:53/udp", "fd00::1", 53}, {1, "ns/b:53/udp", "b.example.com.", 53}, {Weight: 2}}
	if list.String() != text || !slices.Equal(Parse(text), list) {
		t.Errorf("the list gives %s, and the text gives %#v", list, Parse(text))
	}
	for _, other := range []string{"", "10.0.0.1:80", "1,,a:80", "0,,a:80;", "1,,a;", "1,,a:65536;", ";"} {
		if got := Parse(other); got != nil {
			t.Errorf("%q gives %v", other, got)
		}
	}
}

func TestEndpoints(t *testing.T) {
	first := netip.MustParseAddrPort("10.1.0.1:53")
	second := netip.MustParseAddrPort("10.1.0.2:53")
	pods := map[string][]netip.AddrPort{"both": {first, second}, "first": {first}}
	addressesOf := func(b Backend) []netip.AddrPort { return append(b.ClusterIP(), pods[b.Name]...) }
	for text, want := range map[string]string{
		"5,both,:0;":                          "[{10.1.0.1:53 1} {10.1.0.2:53 1}]",
		"5,none,:0;":                          "[]",
		"2,both,:0;1,first,:0;1,none,:0;":     "[{10.1.0.1:53 8388608} {10.1.0.2:53 4194304} {127.0.0.1:0 4194304}]",
		"4000000000,,10.0.0.1:53;1,first,:0;": "[{10.0.0.1:53 16777215} {10.1.0.1:53 1}]",
	} {
		if got := fmt.Sprint(Parse(text).Endpoints(addressesOf)); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
