package xds

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"golang.org/x/sync/errgroup"

	"gatehouse.dev/gatehouse/pkg/internal/dnscache"
)

// lookupTimeout keeps one slow DNS name from delaying the others for long.
const lookupTimeout = 2 * time.Second

// A Resolver looks up DNS names. *net.Resolver implements it.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// An OutageServer keeps the endpoints of a configured Envoy usable while no operator updates them. It replaces them by the
// Service's cluster IP, or by what DNS lists for a headless or an ExternalName Service. It sends no other kind of resource, so
// Envoy keeps its routes, policies and connections.
type OutageServer struct {
	Resolver Resolver
	// RefreshInterval is the time between lookups of a DNS name.
	RefreshInterval time.Duration
	Logger          *slog.Logger
}

// Serve serves any client of the listener without TLS, until the context ends.
func (o OutageServer) Serve(ctx context.Context, listener net.Listener) error {
	return serve(ctx, listener, &outageService{server: o})
}

type outageService struct {
	discoveryv3.UnimplementedAggregatedDiscoveryServiceServer
	server OutageServer
}

func (o *outageService) DeltaAggregatedResources(stream stream) error {
	s := &outageSession{OutageServer: o.server, stream: stream, versions: map[string]string{}, unresolved: map[string]bool{}}
	namesChanged := make(chan struct{}, 1)
	s.names = newNameCache(s.Resolver, s.RefreshInterval, s.Logger, func(string) {
		select {
		case namesChanged <- struct{}{}:
		default:
		}
	})
	defer s.names.Stop()
	requests, failed := receiveAll(stream)
	refresh := time.NewTicker(s.RefreshInterval)
	defer refresh.Stop()
	for {
		var err error
		select {
		case request := <-requests:
			err = s.receive(request)
		case <-refresh.C:
			err = s.updateHeadless()
		case <-namesChanged:
			err = s.updateLists()
		case err = <-failed:
		}
		if err != nil {
			return err
		}
	}
}

// An outageSession is one stream of an OutageServer.
type outageSession struct {
	OutageServer
	stream stream
	nonce  uint64
	// versions has, by Envoy cluster, the version of the endpoints that Envoy has reported or has been sent since.
	versions map[string]string
	// unresolved has the DNS names whose last lookup failed, so that each failure is logged once.
	unresolved map[string]bool
	// names resolves the DNS names in lists of backends.
	names *dnscache.Cache
}

func (s *outageSession) receive(request *discoveryv3.DeltaDiscoveryRequest) error {
	if request.GetTypeUrl() != typeURLs[endpoints] {
		return nil
	}
	if detail := request.GetErrorDetail(); detail != nil {
		s.Logger.Error("Envoy rejected the addresses of Services", "reason", truncateReason(detail.GetMessage()))
	}
	for _, cluster := range request.GetResourceNamesUnsubscribe() {
		delete(s.versions, cluster)
	}
	if len(request.GetInitialResourceVersions()) == 0 {
		return nil
	}
	maps.Copy(s.versions, request.GetInitialResourceVersions())
	// Cluster IPs are sent first, so that they do not wait for DNS.
	if err := s.updateClusterIPs(); err != nil {
		return err
	}
	if err := s.updateLists(); err != nil {
		return err
	}
	return s.updateHeadless()
}

// updateLists leaves an Envoy cluster as it is until DNS has answered for all of its backends.
func (s *outageSession) updateLists() error {
	var resources []*discoveryv3.Resource
	for cluster, version := range s.versions {
		if list := listInVersion(version); list != nil {
			if resource, complete := endpointsOfList(cluster, list, resolveWith(s.names)); complete {
				resources = append(resources, resource)
			}
		}
	}
	return s.sendChanged(resources)
}

func (s *outageSession) updateClusterIPs() error {
	var resources []*discoveryv3.Resource
	for cluster, version := range s.versions {
		address, _ := addressInVersion(version)
		if address.isClusterIP() {
			resources = append(resources, clusterIPEndpoints(cluster, address))
		}
	}
	return s.sendChanged(resources)
}

func (s *outageSession) updateHeadless() error {
	addresses := map[string]serviceAddress{}
	hosts := map[string]bool{}
	for cluster, version := range s.versions {
		if address, hasAddress := addressInVersion(version); hasAddress && !address.isClusterIP() {
			addresses[cluster] = address
			hosts[address.host] = true
		}
	}
	podsByHost := s.lookupAll(hosts)
	var resources []*discoveryv3.Resource
	for cluster, address := range addresses {
		// A failure of DNS must not remove endpoints that may still work.
		if pods := podsByHost[address.host]; len(pods) > 0 {
			resources = append(resources, headlessEndpoints(cluster, address, pods))
		}
	}
	return s.sendChanged(resources)
}

// maxConcurrentLookups bounds the agent's sockets and memory.
const maxConcurrentLookups = 128

// lookupAll looks up the hosts concurrently, so that their timeouts do not add up. It leaves out those whose lookup fails.
func (s *outageSession) lookupAll(hosts map[string]bool) map[string][]netip.Addr {
	type answer struct {
		host string
		pods []netip.Addr
		err  error
	}
	answers := make(chan answer, len(hosts))
	var lookups errgroup.Group
	lookups.SetLimit(maxConcurrentLookups)
	for host := range hosts {
		lookups.Go(func() error {
			pods, err := s.lookup(host)
			answers <- answer{host: host, pods: pods, err: err}
			return nil
		})
	}
	podsByHost := map[string][]netip.Addr{}
	for range len(hosts) {
		a := <-answers
		if a.err == nil {
			podsByHost[a.host] = a.pods
			delete(s.unresolved, a.host)
			continue
		}
		if !s.unresolved[a.host] && s.stream.Context().Err() == nil {
			s.Logger.Warn("Cannot resolve a headless Service, so Envoy keeps its endpoints", "err", a.err)
		}
		s.unresolved[a.host] = true
	}
	return podsByHost
}

// lookup returns one address for each pod of a headless Service, in order.
func (s *outageSession) lookup(host string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(s.stream.Context(), lookupTimeout)
	defer cancel()
	found, err := s.Resolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}

	var pods []netip.Addr
	for _, ip := range found {
		pods = append(pods, ip.Unmap())
	}
	// A dual-stack Service lists each pod twice.
	if slices.ContainsFunc(pods, netip.Addr.Is4) {
		pods = slices.DeleteFunc(pods, netip.Addr.Is6)
	}
	slices.SortFunc(pods, netip.Addr.Compare)
	return slices.Compact(pods), nil
}

func (s *outageSession) sendChanged(resources []*discoveryv3.Resource) error {
	resources = slices.DeleteFunc(resources, func(r *discoveryv3.Resource) bool { return s.versions[r.GetName()] == r.GetVersion() })
	if len(resources) == 0 {
		return nil
	}
	for _, resource := range resources {
		s.versions[resource.GetName()] = resource.GetVersion()
	}
	s.nonce++
	return s.stream.Send(&discoveryv3.DeltaDiscoveryResponse{
		TypeUrl:   typeURLs[endpoints],
		Nonce:     strconv.FormatUint(s.nonce, 10),
		Resources: resources,
	})
}
