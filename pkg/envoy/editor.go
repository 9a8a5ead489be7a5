package envoy

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/wire"
)

var (
	clusterType   = typeURL(&clusterv3.Cluster{})
	endpointsType = typeURL(&endpointv3.ClusterLoadAssignment{})
	listenerType  = typeURL(&listenerv3.Listener{})
	routesType    = typeURL(&routev3.RouteConfiguration{})
	secretType    = typeURL(&tlsv3.Secret{})

	upstreamTLSType = typeURL(&tlsv3.UpstreamTlsContext{})
)

func typeURL(message proto.Message) string {
	return "type.googleapis.com/" + string(proto.MessageName(message))
}

// An editor changes a copy of resources that were built earlier, possibly by an earlier release.
type editor struct {
	builder
	changed bool
}

func newEditor(resources Resources) *editor {
	e := &editor{builder: builder{resources: Resources{}}}
	for typeURL, byName := range resources {
		e.resources[typeURL] = maps.Clone(byName)
	}
	return e
}

// unpack decodes packed into message, and reports whether that worked. A nil packed is not an error.
func (e *editor) unpack(packed *anypb.Any, message proto.Message) bool {
	if packed == nil {
		return false
	}
	if err := packed.UnmarshalTo(message); err != nil {
		e.err = errors.Join(e.err, fmt.Errorf("decoding %s: %w", proto.MessageName(message), err))
		return false
	}
	return true
}

// marshal returns equal text for equal messages. Comparing that is faster than proto.Equal.
func (e *editor) marshal(message proto.Message) string {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	e.err = errors.Join(e.err, err)
	return string(encoded)
}

func (e *editor) replace(name string, resource validatable) {
	e.resources[typeURL(resource)][name] = e.pack(resource)
	e.changed = true
}

func (e *editor) remove(typeURL, name string) {
	delete(e.resources[typeURL], name)
	e.changed = true
}

type resourcePointer[T any] interface {
	*T
	validatable
}

// edit calls change for each resource of one type, and stores the resource if change returns true.
func edit[T any, P resourcePointer[T]](e *editor, change func(name string, resource P) bool) {
	editContaining(e, "", change)
}

// editContaining is like edit, but does not decode the resources that lack the text.
func editContaining[T any, P resourcePointer[T]](e *editor, text string, change func(name string, resource P) bool) {
	for name, packed := range e.resources[typeURL(P(nil))] {
		if !bytes.Contains(packed.GetValue(), []byte(text)) {
			continue
		}
		resource := P(new(T))
		if e.unpack(packed, resource) && change(name, resource) {
			e.replace(name, resource)
		}
	}
}

// removeUnreferenced removes the resources of one type that no message of type R names.
// Envoy would never request them, so no proxy could acknowledge the whole snapshot.
func removeUnreferenced[R proto.Message](e *editor, typeURL string, nameIn func(R) string) {
	used := map[string]bool{}
	markUsed := func(resource proto.Message) bool {
		// This also visits the messages inside an Any.
		e.err = errors.Join(e.err, protorange.Range(resource.ProtoReflect(), func(path protopath.Values) error {
			if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
				if reference, ok := message.Interface().(R); ok {
					used[nameIn(reference)] = true
				}
			}
			return nil
		}))
		return false
	}
	edit(e, func(_ string, listener *listenerv3.Listener) bool { return markUsed(listener) })
	editContaining(e, upstreamTLSType, func(_ string, cluster *clusterv3.Cluster) bool { return markUsed(cluster) })
	maps.DeleteFunc(e.resources[typeURL], func(name string, _ *anypb.Any) bool { return !used[name] })
}

func (e *editor) removeUnusedRouteConfigurations() {
	removeUnreferenced(e, routesType, (*hcmv3.Rds).GetRouteConfigName)
}

func (e *editor) removeUnusedSecrets() {
	removeUnreferenced(e, secretType, (*tlsv3.SdsSecretConfig).GetName)
}

// removeUnusedClusters counts any string as a reference, because many kinds of filter can name an Envoy cluster.
func (e *editor) removeUnusedClusters() {
	clusters := e.resources[clusterType]
	longest := 0
	for name := range clusters {
		longest = max(longest, len(name))
	}
	used := make(map[string]bool, len(clusters))
	for _, typeURL := range []string{listenerType, routesType} {
		for _, packed := range e.resources[typeURL] {
			wire.VisitStrings(packed.GetValue(), func(text []byte) {
				if len(text) <= longest && clusters[string(text)] != nil {
					used[string(text)] = true
				}
			})
		}
	}
	unused := func(name string, _ *anypb.Any) bool {
		return !used[strings.TrimSuffix(name, proxypod.StandaloneSuffix)]
	}
	maps.DeleteFunc(clusters, unused)
	maps.DeleteFunc(e.resources[endpointsType], unused)
}

// closedChain returns a filter chain that closes its connections, so that they do not fall through to a wider chain.
func closedChain(match *listenerv3.FilterChainMatch) *listenerv3.FilterChain {
	return &listenerv3.FilterChain{FilterChainMatch: match}
}
