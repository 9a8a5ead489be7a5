package registry

import (
	"slices"

	"github.com/miekg/dns"
)

// The ownership record is a stored format, which every later release must recognise.
const (
	// OwnerLabel is prepended to an instance's DNS name to form the name of its ownership record.
	// That record needs its own name, because DNS allows no other record next to a CNAME.
	OwnerLabel  = "_gatehouse."
	ownerPrefix = "gatehouse/v1 uid="
)

var targetTypes = []uint16{dns.TypeA, dns.TypeAAAA, dns.TypeCNAME}

// An update is one RFC 2136 message about one Record. Its methods return new resource records on each call, because the dns
// package modifies the records that are passed to it.
type update struct {
	*dns.Msg
	record Record
	name   string
	ttl    uint32
}

func (z *Zone) newUpdate(record Record) update {
	return update{Msg: new(dns.Msg).SetUpdate(z.origin), record: record, name: z.Name(record.Namespace, record.Name) + ".", ttl: z.ttl}
}

func (u update) header(name string, rrtype uint16) dns.RR_Header {
	return dns.RR_Header{Name: name, Rrtype: rrtype, Class: dns.ClassINET, Ttl: u.ttl}
}

func (u update) owner() dns.RR {
	return &dns.TXT{Hdr: u.header(OwnerLabel+u.name, dns.TypeTXT), Txt: []string{ownerPrefix + u.record.UID}}
}

func (u update) targets() []dns.RR {
	if len(u.record.Addresses) == 0 {
		return []dns.RR{&dns.CNAME{Hdr: u.header(u.name, dns.TypeCNAME), Target: dns.Fqdn(u.record.Hostname)}}
	}
	var targets []dns.RR
	for _, address := range u.record.Addresses {
		if address.Is4() {
			targets = append(targets, &dns.A{Hdr: u.header(u.name, dns.TypeA), A: address.AsSlice()})
		} else {
			targets = append(targets, &dns.AAAA{Hdr: u.header(u.name, dns.TypeAAAA), AAAA: address.AsSlice()})
		}
	}
	return targets
}

// rrsets returns records that stand for whole RRsets, regardless of their content.
func (u update) rrsets(name string, types ...uint16) []dns.RR {
	var sets []dns.RR
	for _, rrtype := range types {
		sets = append(sets, &dns.ANY{Hdr: u.header(name, rrtype)})
	}
	return sets
}

func (u update) requireOwner()   { u.Used([]dns.RR{u.owner()}) }
func (u update) requireNoOwner() { u.RRsetNotUsed(u.rrsets(OwnerLabel+u.name, dns.TypeTXT)) }
func (u update) removeTargets()  { u.RemoveRRset(u.rrsets(u.name, targetTypes...)) }

// requireTargets adds the prerequisite that the name has the record's targets and no others.
func (u update) requireTargets() {
	targets := u.targets()
	u.Used(targets)
	for _, rrtype := range targetTypes {
		if !slices.ContainsFunc(targets, func(rr dns.RR) bool { return rr.Header().Rrtype == rrtype }) {
			u.RRsetNotUsed(u.rrsets(u.name, rrtype))
		}
	}
}
