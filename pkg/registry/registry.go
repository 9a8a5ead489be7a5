// Package registry registers instances in a DNS zone with RFC 2136 dynamic updates.
//
// Every change is one update whose prerequisites prove ownership, so the server itself refuses to modify a name that belongs to
// someone else. Reads use prerequisites too, because a query could be answered by a wildcard or a cache, and zone transfers may
// be disabled.
package registry

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/miekg/dns"
)

var (
	// ErrConflict means that the name is in use and has no ownership record with this instance's UID.
	ErrConflict = errors.New("the name belongs to someone else")
	// ErrDiffers means that the zone's records for the name are not exactly the desired ones.
	ErrDiffers = errors.New("the records in the zone differ from the desired ones")
)

// A Record describes what an instance's DNS name resolves to: Addresses if there are any, and otherwise Hostname.
type Record struct {
	Namespace, Name, UID string
	Addresses            []netip.Addr
	Hostname             string
}

// Name returns an instance's DNS name, without the trailing dot.
func (z *Zone) Name(namespace, name string) string {
	return name + "." + namespace + "." + z.origin[:len(z.origin)-1]
}

// Check returns ErrDiffers unless the zone contains the record. It does not modify the zone.
func (z *Zone) Check(ctx context.Context, record Record) error {
	update := z.newUpdate(record)
	update.requireOwner()
	update.requireTargets()
	return z.send(ctx, update, ErrDiffers)
}

// Ensure creates or updates the record. Set reclaim if this instance is known to have registered the name before.
// Ensure then restores a missing ownership record, provided that the name's targets are unchanged.
func (z *Zone) Ensure(ctx context.Context, record Record, reclaim bool) error {
	if err := z.Check(ctx, record); !errors.Is(err, ErrDiffers) {
		return err
	}

	create := z.newUpdate(record)
	create.requireNoOwner()
	create.NameNotUsed(create.rrsets(create.name, dns.TypeANY))
	create.Insert(append(create.targets(), create.owner()))

	replace := z.newUpdate(record)
	replace.requireOwner()
	replace.removeTargets()
	replace.Insert(replace.targets())

	attempts := []update{create, replace}
	if reclaim {
		mark := z.newUpdate(record)
		mark.requireNoOwner()
		mark.requireTargets()
		mark.Insert([]dns.RR{mark.owner()})
		attempts = append(attempts, mark)
	}
	for _, attempt := range attempts {
		if err := z.send(ctx, attempt, ErrConflict); !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return fmt.Errorf("%s: %w", z.Name(record.Namespace, record.Name), ErrConflict)
}

// Remove deletes the name's records if the record's UID owns them. It does nothing if they are missing or have another owner.
func (z *Zone) Remove(ctx context.Context, record Record) error {
	update := z.newUpdate(record)
	update.requireOwner()
	update.removeTargets()
	update.Remove([]dns.RR{update.owner()})
	return z.send(ctx, update, nil)
}
