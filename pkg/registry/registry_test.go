package registry

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
)

func parseRecords(t *testing.T, lines []string) []dns.RR {
	t.Helper()
	var records []dns.RR
	for _, line := range lines {
		rr, err := dns.NewRR("$ORIGIN example.com.\n$TTL 30\n" + line)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, rr)
	}
	return records
}

func zoneFile(records []dns.RR) string {
	var lines []string
	for _, rr := range records {
		lines = append(lines, rr.String())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestUpdates(t *testing.T) {
	const (
		owner      = `_gatehouse.shop.team TXT "gatehouse/v1 uid=1"`
		otherOwner = `_gatehouse.shop.team TXT "gatehouse/v1 uid=2"`
		a          = "shop.team A 192.0.2.1"
		aaaa       = "shop.team AAAA 2001:db8::1"
		otherA     = "shop.team A 192.0.2.2"
		cname      = "shop.team CNAME lb.example.net."
		txt        = `shop.team TXT "added by hand"`
	)
	addresses := Record{Namespace: "team", Name: "shop", UID: "1"}
	hostname := addresses
	addresses.Addresses = []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1")}
	hostname.Hostname = "lb.example.net"

	check := func(ctx context.Context, z *Zone) error { return z.Check(ctx, addresses) }
	ensure := func(ctx context.Context, z *Zone) error { return z.Ensure(ctx, addresses, false) }
	ensureHostname := func(ctx context.Context, z *Zone) error { return z.Ensure(ctx, hostname, false) }
	reclaim := func(ctx context.Context, z *Zone) error { return z.Ensure(ctx, addresses, true) }
	remove := func(ctx context.Context, z *Zone) error { return z.Remove(ctx, addresses) }

	for name, c := range map[string]struct {
		call   func(context.Context, *Zone) error
		before []string
		// after is nil if the call must not write to the zone.
		after   []string
		wantErr error
	}{
		"check matching records":  {call: check, before: []string{owner, a, aaaa}},
		"check a missing address": {call: check, before: []string{owner, a}, wantErr: ErrDiffers},
		"check an extra address":  {call: check, before: []string{owner, a, aaaa, otherA}, wantErr: ErrDiffers},
		"check a missing owner":   {call: check, before: []string{a, aaaa}, wantErr: ErrDiffers},

		"create addresses":       {call: ensure, after: []string{owner, a, aaaa}},
		"create a CNAME":         {call: ensureHostname, after: []string{owner, cname}},
		"already up to date":     {call: ensure, before: []string{owner, a, aaaa}},
		"replace only targets":   {call: ensure, before: []string{owner, otherA, txt}, after: []string{owner, a, aaaa, txt}},
		"addresses to a CNAME":   {call: ensureHostname, before: []string{owner, a, aaaa}, after: []string{owner, cname}},
		"a CNAME to addresses":   {call: ensure, before: []string{owner, cname}, after: []string{owner, a, aaaa}},
		"the name is in use":     {call: ensure, before: []string{txt}, wantErr: ErrConflict},
		"another instance's":     {call: ensure, before: []string{otherOwner}, wantErr: ErrConflict},
		"same targets, no owner": {call: ensure, before: []string{a, aaaa}, wantErr: ErrConflict},

		"reclaim unchanged targets":  {call: reclaim, before: []string{a, aaaa}, after: []string{owner, a, aaaa}},
		"reclaim changed targets":    {call: reclaim, before: []string{otherA}, wantErr: ErrConflict},
		"reclaim another instance's": {call: reclaim, before: []string{otherOwner, a, aaaa}, wantErr: ErrConflict},

		"remove only our records":   {call: remove, before: []string{owner, otherA, aaaa, txt}, after: []string{txt}},
		"remove a missing name":     {call: remove},
		"remove another instance's": {call: remove, before: []string{otherOwner, a, aaaa}},
	} {
		t.Run(name, func(t *testing.T) {
			server := &fakeServer{records: parseRecords(t, c.before)}
			config := testConfig(t, serveDNS(t, "c2VjcmV0", server))
			config.TTL = 30 * time.Second
			zone, err := NewZone(config)
			if err != nil {
				t.Fatal(err)
			}

			if err := c.call(t.Context(), zone); !errors.Is(err, c.wantErr) {
				t.Errorf("got error %v, want %v", err, c.wantErr)
			}

			server.mu.Lock()
			defer server.mu.Unlock()
			// A change must be a single update, so that resolvers never see half of it.
			if want := min(len(c.after), 1); server.writes != want {
				t.Errorf("got %d writes, want %d", server.writes, want)
			}
			if got, want := zoneFile(server.records), zoneFile(parseRecords(t, c.after)); c.after != nil && got != want {
				t.Errorf("got the zone\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestKeyIsReadForEachUpdate(t *testing.T) {
	config := testConfig(t, serveDNS(t, "cm90YXRlZA==", &fakeServer{}))
	zone, err := NewZone(config)
	if err != nil {
		t.Fatal(err)
	}
	record := Record{Namespace: "team", Name: "shop", UID: "1", Hostname: "lb.example.net"}
	if err := zone.Ensure(t.Context(), record, false); err == nil || !strings.Contains(err.Error(), "does not accept the TSIG key") {
		t.Errorf("with the old key: got error %v", err)
	}
	if err := os.WriteFile(config.KeyFile, []byte("hmac-sha256:key:cm90YXRlZA=="), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := zone.Ensure(t.Context(), record, false); err != nil {
		t.Errorf("with the new key: %v", err)
	}
}
