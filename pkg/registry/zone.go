package registry

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/miekg/dns"
)

const (
	timeout = 5 * time.Second
	// fudge is the clock difference in seconds that TSIG tolerates. RFC 8945 recommends this value.
	fudge = 300
	// A DNS name has at most 253 characters, which must also fit the owner label, an instance's name and its namespace.
	maxZoneLength = 253 - len(OwnerLabel) - 2*64
)

// Config says which zone to update, and how.
type Config struct {
	// Server is the zone's primary server, as host or host:port.
	Server string
	Zone   string
	// KeyFile holds the TSIG key. It is read for each update, so the key can be rotated.
	KeyFile string
	TTL     time.Duration
	// Fence is called just before each message is sent. If it returns an error, the message is not sent.
	Fence func() error
}

// A Zone is a DNS zone that accepts signed updates.
type Zone struct {
	server, origin, keyFile string
	ttl                     uint32
	fence                   func() error
}

// NewZone validates the configuration and the key. It does not contact the server.
func NewZone(config Config) (*Zone, error) {
	origin := dns.CanonicalName(config.Zone)
	if _, ok := dns.IsDomainName(origin); !ok || origin == "." || strings.Trim(origin, "abcdefghijklmnopqrstuvwxyz0123456789-._") != "" {
		return nil, fmt.Errorf("the zone %q is not a domain name", config.Zone)
	}
	if len(origin)-1 > maxZoneLength {
		return nil, fmt.Errorf("the zone %q is too long: it may have at most %d characters", config.Zone, maxZoneLength)
	}
	if config.TTL < 0 || config.TTL > 7*24*time.Hour {
		return nil, fmt.Errorf("the TTL %s is not between 0 and a week", config.TTL)
	}
	if _, err := readKey(config.KeyFile); err != nil {
		return nil, err
	}
	server := config.Server
	if _, _, err := net.SplitHostPort(server); err != nil {
		server = net.JoinHostPort(strings.Trim(server, "[]"), "53")
	}
	return &Zone{server: server, origin: origin, keyFile: config.KeyFile, ttl: uint32(config.TTL / time.Second), fence: config.Fence}, nil
}

// send sends the update. It returns prerequisiteErr if the server reports that a prerequisite is not met.
func (z *Zone) send(ctx context.Context, u update, prerequisiteErr error) error {
	reply, err := z.exchange(ctx, u.Msg)
	switch {
	case reply != nil && reply.Rcode == dns.RcodeNotAuth:
		return fmt.Errorf("DNS server %s does not accept the TSIG key, or is not the primary of %s (%s)", z.server, z.origin, responseCode(reply))
	case err != nil:
		return fmt.Errorf("DNS server %s: %w", z.server, stableError(err))
	}
	var result error
	switch reply.Rcode {
	case dns.RcodeSuccess:
	case dns.RcodeNXRrset, dns.RcodeYXRrset, dns.RcodeYXDomain, dns.RcodeNameError:
		result = prerequisiteErr
	default:
		return fmt.Errorf("DNS server %s refused an update of %s (%s)", z.server, z.origin, responseCode(reply))
	}
	// The dns package verifies a signature only if one is present.
	if reply.IsTsig() == nil {
		return fmt.Errorf("DNS server %s answered without a signature", z.server)
	}
	return result
}

func (z *Zone) exchange(ctx context.Context, message *dns.Msg) (*dns.Msg, error) {
	key, err := readKey(z.keyFile)
	if err != nil {
		return nil, err
	}
	// Use TCP, because a signed update can be too large for a UDP datagram.
	client := &dns.Client{Net: "tcp", Timeout: timeout, TsigSecret: map[string]string{key.name: key.secret}}
	conn, err := client.DialContext(ctx, z.server)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := z.fence(); err != nil {
		return nil, err
	}
	reply, _, err := client.ExchangeWithConnContext(ctx, message.SetTsig(key.name, key.algorithm, fudge, time.Now().Unix()), conn)
	return reply, err
}

func responseCode(reply *dns.Msg) string {
	if signature := reply.IsTsig(); signature != nil && signature.Error != dns.RcodeSuccess {
		return dns.RcodeToString[int(signature.Error)]
	}
	return dns.RcodeToString[reply.Rcode]
}

// stableError removes details that vary between attempts, such as the local port. The message ends up in status, where they
// would cause a write on every retry.
func stableError(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", timeout)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("%s does not resolve", lookup.Name)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err
	}
	return err
}
