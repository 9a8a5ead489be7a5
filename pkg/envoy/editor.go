package envoy

import (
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
)

var (
	clusterType   = typeURL(&clusterv3.Cluster{})
	endpointsType = typeURL(&endpointv3.ClusterLoadAssignment{})
	listenerType  = typeURL(&listenerv3.Listener{})
	routesType    = typeURL(&routev3.RouteConfiguration{})
	secretType    = typeURL(&tlsv3.Secret{})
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

func (e *editor) replace(name string, resource validatable) {
	e.resources[typeURL(resource)][name] = e.pack(resource)
	e.changed = true
}

func (e *editor) remove(typeURL, name string) {
	delete(e.resources[typeURL], name)
	e.changed = true
}

// edit calls change for each resource of one type, and stores the resource if change returns true.
func edit[T any, P interface {
	*T
	validatable
}](e *editor, change func(name string, resource P) bool) {
	for name, packed := range e.resources[typeURL(P(nil))] {
		resource := P(new(T))
		if e.unpack(packed, resource) && change(name, resource) {
			e.replace(name, resource)
		}
	}
}

// walk visits every value in the resources of the given types, including those inside an Any.
func (e *editor) walk(visit func(protoreflect.Value), typeURLs ...string) {
	for _, typeURL := range typeURLs {
		for _, packed := range e.resources[typeURL] {
			resource, err := packed.UnmarshalNew()
			if err == nil {
				err = protorange.Range(resource.ProtoReflect(), func(path protopath.Values) error {
					visit(path.Index(-1).Value)
					return nil
				})
			}
			e.err = errors.Join(e.err, err)
		}
	}
}

// removeUnreferenced removes the resources of one type that no message of type R names.
// Envoy would never request them, so no proxy could acknowledge the whole snapshot.
func removeUnreferenced[R proto.Message](e *editor, typeURL string, nameIn func(R) string) {
	used := map[string]bool{}
	e.walk(func(value protoreflect.Value) {
		if message, ok := value.Interface().(protoreflect.Message); ok {
			if reference, ok := message.Interface().(R); ok {
				used[nameIn(reference)] = true
			}
		}
	}, listenerType, clusterType)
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
	used := map[string]bool{}
	e.walk(func(value protoreflect.Value) {
		if text, ok := value.Interface().(string); ok {
			used[text] = true
		}
	}, listenerType, routesType)
	unused := func(name string, _ *anypb.Any) bool {
		return !used[strings.TrimSuffix(name, proxypod.StandaloneSuffix)]
	}
	maps.DeleteFunc(e.resources[clusterType], unused)
	maps.DeleteFunc(e.resources[endpointsType], unused)
}

// closedChain returns a filter chain that closes its connections, so that they do not fall through to a wider chain.
func closedChain(match *listenerv3.FilterChainMatch) *listenerv3.FilterChain {
	return &listenerv3.FilterChain{FilterChainMatch: match}
}
