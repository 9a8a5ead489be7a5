// Package xds serves configuration to Envoy over delta ADS, and tracks what each proxy has acknowledged.
//
// It implements the protocol itself, using only go-control-plane's gRPC service and messages. That library's caches treat a
// resource as delivered once it is sent, and cannot order an update by each proxy's acknowledgements.
package xds

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/backendlist"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// A kind is one of the resource types that Gatehouse serves.
type kind int

const (
	clusters kind = iota
	endpoints
	secrets
	listeners
	routes
	kinds
)

var typeURLs = [kinds]string{
	clusters:  "type.googleapis.com/envoy.config.cluster.v3.Cluster",
	endpoints: "type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment",
	secrets:   "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret",
	listeners: "type.googleapis.com/envoy.config.listener.v3.Listener",
	routes:    "type.googleapis.com/envoy.config.route.v3.RouteConfiguration",
}

func kindOf(typeURL string) (kind, error) {
	index := slices.Index(typeURLs[:], typeURL)
	if index < 0 {
		return 0, fmt.Errorf("resource type %q is not served", typeURL)
	}
	return kind(index), nil
}

// wildcard reports whether Envoy subscribes to all resources of the kind. It subscribes to the other kinds by name.
func (k kind) wildcard() bool { return k == clusters || k == listeners }

// A Snapshot is one immutable, complete configuration. This package does not link Envoy's types for its resources.
type Snapshot struct {
	version   string
	resources [kinds]map[string]*discoveryv3.Resource
	// standaloneClusters are the Envoy clusters with proxypod.StandaloneSuffix. Only the result of Standalone serves them.
	standaloneClusters map[string]*discoveryv3.Resource
	// backendLists has the Envoy clusters whose endpoints are computed from a list of backends.
	backendLists map[string]backendlist.List
}

// NewSnapshot takes resources by type URL and name. Endpoints must have the name of their Envoy cluster. Every resource that Envoy
// subscribes to by name must be referred to by another, or no proxy could ever acknowledge the whole snapshot.
func NewSnapshot(resources map[string]map[string]*anypb.Any) (*Snapshot, error) {
	return (*Snapshot)(nil).Next(resources)
}

// Next is like NewSnapshot, but does not hash a resource again if s has the same pointer. s may be nil.
func (s *Snapshot) Next(resources map[string]map[string]*anypb.Any) (*Snapshot, error) {
	previous := cmp.Or(s, &Snapshot{})
	next := &Snapshot{}
	reuse := func(known *discoveryv3.Resource, name string, body *anypb.Any) *discoveryv3.Resource {
		if known != nil && known.GetResource() == body {
			return known
		}
		return newResource(name, body)
	}
	for typeURL, byName := range resources {
		k, err := kindOf(typeURL)
		if err != nil {
			return nil, err
		}
		next.resources[k] = make(map[string]*discoveryv3.Resource, min(len(byName), len(previous.resources[k])+1))
		for name, body := range byName {
			if k != clusters || !strings.HasSuffix(name, proxypod.StandaloneSuffix) {
				next.resources[k][name] = reuse(previous.resources[k][name], name, body)
				continue
			}
			if next.standaloneClusters == nil {
				next.standaloneClusters = make(map[string]*discoveryv3.Resource, len(previous.standaloneClusters))
			}
			next.standaloneClusters[name] = reuse(previous.standaloneClusters[name], name, body)
		}
	}
	next.backendLists = backendListsIn(next.resources[endpoints])
	next.version = next.hash()
	return next, nil
}

// hash computes the version, which is stored in status, so the algorithm must not change. Names are left out, because each
// resource contains its own name.
func (s *Snapshot) hash() string {
	var index []byte
	for _, byName := range s.all() {
		versions := make([]string, 0, len(byName))
		for _, resource := range byName {
			versions = append(versions, resource.GetVersion())
		}
		slices.Sort(versions)
		index = append(append(index, hash([]byte(strings.Join(versions, "")))...), '\n')
	}
	return hash(index)
}

func (s *Snapshot) all() []map[string]*discoveryv3.Resource {
	return append(slices.Clone(s.resources[:]), s.standaloneClusters)
}

// Resources returns the resources that the snapshot was made from. A nil snapshot has none.
func (s *Snapshot) Resources() map[string]map[string]*anypb.Any {
	resources := map[string]map[string]*anypb.Any{}
	if s == nil {
		return resources
	}
	for k, byName := range s.resources {
		bodies := make(map[string]*anypb.Any, len(byName))
		for name, resource := range byName {
			bodies[name] = resource.GetResource()
		}
		resources[typeURLs[k]] = bodies
	}
	for name, cluster := range s.standaloneClusters {
		resources[typeURLs[clusters]][name] = cluster.GetResource()
	}
	return resources
}

// Live returns the resources that the operator sends to a proxy, before live endpoints replace those of the snapshot.
func (s *Snapshot) Live() map[string]map[string]*anypb.Any {
	return (&Snapshot{resources: s.resources}).Resources()
}

// Standalone returns the snapshot that the agent serves while it cannot reach the operator.
func (s *Snapshot) Standalone() *Snapshot {
	standalone := &Snapshot{version: s.version, resources: s.resources, backendLists: map[string]backendlist.List{}}
	maps.Copy(standalone.backendLists, s.backendLists)
	standalone.resources[clusters] = map[string]*discoveryv3.Resource{}
	standalone.resources[endpoints] = maps.Clone(s.resources[endpoints])
	maps.Copy(standalone.resources[clusters], s.resources[clusters])
	for name, cluster := range s.standaloneClusters {
		name = strings.TrimSuffix(name, proxypod.StandaloneSuffix)
		// The agent resolves the name itself. The Service may have become an ExternalName Service, and Envoy would follow it anywhere.
		if address, ok := addressIn(cluster); ok {
			standalone.backendLists[name] = backendlist.List{{Weight: 1, Name: name, Host: address.host, Port: address.port}}
			continue
		}
		standalone.resources[clusters][name] = newResource(name, cluster.GetResource())
		delete(standalone.resources[endpoints], name)
	}
	return standalone
}

// Version returns a hash of the content, so that a restarted operator resends nothing. It is empty for a nil snapshot.
func (s *Snapshot) Version() string {
	if s == nil {
		return ""
	}
	return s.version
}

func newResource(name string, body *anypb.Any) *discoveryv3.Resource {
	return &discoveryv3.Resource{Name: name, Version: hash(body.GetValue()), Resource: body}
}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}
