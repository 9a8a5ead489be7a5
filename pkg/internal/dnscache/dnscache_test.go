package dnscache

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func parseAll(text string) (addresses []netip.Addr) {
	for field := range strings.FieldsSeq(text) {
		addresses = append(addresses, netip.MustParseAddr(field))
	}
	return addresses
}

func TestForbiddenAddresses(t *testing.T) {
	for _, ip := range parseAll(`127.0.0.1 127.9.9.9 169.254.77.1 0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 ::1 :: fe80::1 fe80::1%eth0 ff02::1
		::ffff:127.0.0.1 ::ffff:169.254.77.1 ::ffff:0.0.0.0 ::127.0.0.1 64:ff9b::127.0.0.1 64:ff9b::169.254.77.1`) {
		if usable, err := usableAddresses([]netip.Addr{ip}); len(usable) > 0 || err == nil {
			t.Errorf("%s gives %v and %v", ip, usable, err)
		}
	}
}

func TestUsableAddresses(t *testing.T) {
	for found, want := range map[string]string{
		"192.0.2.2 ::ffff:192.0.2.1 192.0.2.2 10.0.0.1": "[10.0.0.1 192.0.2.1 192.0.2.2]",
		"192.0.2.1 2001:db8::1":                         "[192.0.2.1]",
		"2001:db8::1 192.0.2.1 64:ff9b::192.0.2.1":      "[64:ff9b::c000:201 2001:db8::1]",
		"::1 127.0.0.1 192.0.2.1":                       "[192.0.2.1]",
	} {
		if got, _ := usableAddresses(parseAll(found)); fmt.Sprint(got) != want {
			t.Errorf("%s gives %v, want %s", found, got, want)
		}
	}
}

// A fakeDNS never answers for the name "slow", and gives the same answer for all others.
type fakeDNS struct {
	answer  atomic.Value
	lookups atomic.Int32
}

func (d *fakeDNS) LookupNetIP(ctx context.Context, _, host string) ([]netip.Addr, error) {
	if host == "slow" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	d.lookups.Add(1)
	switch answer := d.answer.Load().(string); answer {
	case "failure":
		return nil, errors.New("the server failed")
	case "missing":
		return nil, &net.DNSError{IsNotFound: true}
	default:
		return parseAll(answer), nil
	}
}

func TestCacheFollowsAName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dns := &fakeDNS{}
		dns.answer.Store("failure")
		var changes, problems atomic.Int32
		cache := New(Config{
			Resolver: dns,
			Interval: time.Second,
			OnChange: func(string) { changes.Add(1) },
			OnProblem: func(name string, _ error) {
				if name == "a" {
					problems.Add(1)
				}
			},
		})
		defer cache.Stop()
		cache.Get("slow", 80)
		cache.Get("a", 80)
		synctest.Wait()
		for _, step := range []struct{ answer, want string }{
			{"failure", "[] false, 0 changes, 1 problems"},
			{"192.0.2.1", "[192.0.2.1:80] true, 1 changes, 1 problems"},
			{"192.0.2.1", "[192.0.2.1:80] true, 1 changes, 1 problems"},
			{"failure", "[192.0.2.1:80] true, 1 changes, 2 problems"},
			{"127.0.0.1", "[] true, 2 changes, 2 problems"},
			{"192.0.2.2", "[192.0.2.2:80] true, 3 changes, 2 problems"},
			{"missing", "[] true, 4 changes, 3 problems"},
		} {
			dns.answer.Store(step.answer)
			time.Sleep(time.Second)
			synctest.Wait()
			addresses, known := cache.Get("a", 80)
			if got := fmt.Sprintf("%v %v, %d changes, %d problems", addresses, known, changes.Load(), problems.Load()); got != step.want {
				t.Errorf("after %s: got %s, want %s", step.answer, got, step.want)
			}
		}
	})
}

func TestCacheForgetsOnlyUnusedNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dns := &fakeDNS{}
		dns.answer.Store("192.0.2.1")
		var unused atomic.Bool
		var cache *Cache
		cache = New(Config{Resolver: dns, Interval: time.Second, OnChange: func(name string) {
			if !unused.Load() {
				cache.Get(name, 80)
			}
		}})
		defer cache.Stop()
		lookupsInAMinute := func() int32 {
			time.Sleep(time.Minute)
			synctest.Wait()
			dns.lookups.Store(0)
			time.Sleep(time.Minute)
			synctest.Wait()
			return dns.lookups.Load()
		}
		cache.Get("a", 80)
		if got := lookupsInAMinute(); got != 60 {
			t.Errorf("a name in use is looked up %d times", got)
		}
		unused.Store(true)
		if got := lookupsInAMinute(); got != 0 {
			t.Errorf("an unused name is looked up %d times", got)
		}
	})
}

func TestIsPublic(t *testing.T) {
	for text, want := range map[string]bool{
		"11.0.0.1": true, "2600::1": true, "64:ff9b::b00:1": true,
		"10.96.0.1": false, "172.20.0.1": false, "192.168.0.1": false, "100.64.0.1": false, "198.18.0.1": false, "240.0.0.1": false,
		"127.0.0.1": false, "169.254.0.1": false, "fd00::1": false, "::ffff:10.0.0.1": false, "64:ff9b::a00:1": false,
	} {
		if got := IsPublic(netip.MustParseAddr(text)); got != want {
			t.Errorf("%s gives %t", text, got)
		}
	}
}
