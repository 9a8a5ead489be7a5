// Package dnscache resolves the DNS names of backends in the background, and drops the addresses that a proxy must not dial.
//
// Envoy's DNS clusters dial whatever a name resolves to, so Envoy is given only addresses that have passed through here.
package dnscache

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	lookupTimeout = 10 * time.Second
	// idleRefreshes is the number of lookups of a name after which its users must show that they still need it.
	idleRefreshes = 12
)

// A Resolver looks up DNS names. *net.Resolver implements it.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Config holds the settings of a Cache. Its functions are called concurrently for different names.
type Config struct {
	Resolver Resolver
	// Interval is the time between lookups of a name.
	Interval time.Duration
	// OnChange is called when the addresses of a name may have changed. Whoever still needs the name must call Get again.
	OnChange func(name string)
	// OnProblem is called when a name that had no problem starts to have one.
	OnProblem func(name string, err error)
}

// A Cache keeps the addresses of names current for as long as they are used. A slow name never delays another.
type Cache struct {
	config Config
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	entries map[string]*entry
}

type entry struct {
	addresses []netip.Addr
	known     bool
	// idle counts the lookups since the last Get.
	idle int
}

// New returns an empty cache. The caller must stop it.
func New(config Config) *Cache {
	ctx, cancel := context.WithCancel(context.Background())
	return &Cache{config: config, ctx: ctx, cancel: cancel, entries: map[string]*entry{}}
}

// Stop ends all lookups.
func (c *Cache) Stop() { c.cancel() }

// Get returns the name's addresses with the port, in order. It never blocks. known is false until DNS has first answered.
// After that, a failure of DNS leaves the addresses as they are.
func (c *Cache) Get(name string, port uint16) (addresses []netip.AddrPort, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[name]
	if e == nil {
		e = &entry{}
		c.entries[name] = e
		go c.follow(name, e)
	}
	e.idle = 0
	for _, ip := range e.addresses {
		addresses = append(addresses, netip.AddrPortFrom(ip, port))
	}
	return addresses, e.known
}

func (c *Cache) follow(name string, e *entry) {
	hadProblem := false
	for {
		addresses, answered, err := c.lookup(name)
		if c.ctx.Err() != nil {
			return
		}
		if err != nil && !hadProblem {
			c.config.OnProblem(name, err)
		}
		hadProblem = err != nil

		notify, inUse := c.record(name, e, addresses, answered)
		if notify {
			c.config.OnChange(name)
		}
		if !inUse {
			return
		}
		select {
		case <-time.After(c.config.Interval):
		case <-c.ctx.Done():
			return
		}
	}
}

// record stores the result of a lookup, and forgets a name that nobody has asked for since the last reminder.
func (c *Cache) record(name string, e *entry, addresses []netip.Addr, answered bool) (notify, inUse bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed := answered && (!e.known || !slices.Equal(addresses, e.addresses))
	if changed {
		e.addresses = addresses
		e.known = true
	}
	e.idle++
	if e.idle == 2*idleRefreshes {
		delete(c.entries, name)
	}
	return changed || e.idle == idleRefreshes, e.idle < 2*idleRefreshes
}

// lookup counts a name that does not exist as an answer without addresses.
func (c *Cache) lookup(name string) (addresses []netip.Addr, answered bool, err error) {
	ctx, cancel := context.WithTimeout(c.ctx, lookupTimeout)
	defer cancel()
	found, err := c.config.Resolver.LookupNetIP(ctx, "ip", name)
	if err != nil {
		dnsErr, _ := errors.AsType[*net.DNSError](err)
		return nil, dnsErr != nil && dnsErr.IsNotFound, err
	}
	addresses, err = usableAddresses(found)
	return addresses, true, err
}
