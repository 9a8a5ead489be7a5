package registry

import (
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"
)

// A fakeServer applies signed RFC 2136 updates to a zone in memory.
type fakeServer struct {
	mu      sync.Mutex
	records []dns.RR
	// writes counts the updates that had changes and whose prerequisites were met.
	writes int
}

// serveDNS serves the handler on loopback until the test ends, and returns the address.
func serveDNS(t *testing.T, secret string, handler dns.Handler) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	server := &dns.Server{
		Listener:      listener,
		TsigSecret:    map[string]string{"key.": secret},
		MsgAcceptFunc: func(dns.Header) dns.MsgAcceptAction { return dns.MsgAccept },
		Handler:       handler,
	}
	go func() { _ = server.ActivateAndServe() }()
	return listener.Addr().String()
}

func (s *fakeServer) ServeDNS(w dns.ResponseWriter, request *dns.Msg) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := new(dns.Msg).SetRcode(request, dns.RcodeNotAuth)
	if request.IsTsig() != nil && w.TsigStatus() == nil {
		// In an update, the answer section holds the prerequisites and the authority section holds the changes.
		reply.Rcode = s.checkPrerequisites(request.Answer)
		reply.SetTsig("key.", dns.HmacSHA256, fudge, time.Now().Unix())
	}
	if reply.Rcode == dns.RcodeSuccess && len(request.Ns) > 0 {
		s.writes++
		s.apply(request.Ns)
	}
	_ = w.WriteMsg(reply)
}

// checkPrerequisites follows section 3.2 of RFC 2136.
func (s *fakeServer) checkPrerequisites(prerequisites []dns.RR) int {
	for _, rr := range prerequisites {
		header := rr.Header()
		existing := rrset(s.records, header)
		switch {
		case header.Class == dns.ClassNONE && len(existing) > 0 && header.Rrtype == dns.TypeANY:
			return dns.RcodeYXDomain
		case header.Class == dns.ClassNONE && len(existing) > 0:
			return dns.RcodeYXRrset
		case header.Class == dns.ClassINET && !slices.Equal(existing, rrset(prerequisites, header)):
			return dns.RcodeNXRrset
		}
	}
	return dns.RcodeSuccess
}

// apply follows section 3.4.2 of RFC 2136.
func (s *fakeServer) apply(changes []dns.RR) {
	for _, change := range changes {
		header := change.Header()
		s.records = slices.DeleteFunc(s.records, func(rr dns.RR) bool {
			return inRRset(rr, header) && (header.Class == dns.ClassANY || rdata(rr) == rdata(change))
		})
		if header.Class == dns.ClassINET {
			s.records = append(s.records, change)
		}
	}
}

func inRRset(rr dns.RR, set *dns.RR_Header) bool {
	return rr.Header().Name == set.Name && (set.Rrtype == dns.TypeANY || rr.Header().Rrtype == set.Rrtype)
}

// rrset returns the sorted data of the records with the header's name and type.
func rrset(records []dns.RR, set *dns.RR_Header) []string {
	var data []string
	for _, rr := range records {
		if inRRset(rr, set) {
			data = append(data, rdata(rr))
		}
	}
	slices.Sort(data)
	return data
}

func rdata(rr dns.RR) string { return strings.TrimPrefix(rr.String(), rr.Header().String()) }
