// Package envoy converts a model into Envoy's configuration. It is pure: equal input gives equal bytes.
package envoy

import (
	"errors"
	"fmt"

	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Resources are the xDS resources of one instance, by type URL and then by name.
type Resources = map[string]map[string]*anypb.Any

// Build returns the validated resources for a model.
func Build(instance model.Instance) (Resources, error) { return new(Cache).Build(instance) }

// Build returns the same resources as the function Build, and reuses the unchanged parts of the previous call.
func (c *Cache) Build(instance model.Instance) (Resources, error) {
	b := builder{
		resources:    Resources{},
		added:        make(map[string]bool, len(c.backends)),
		nginxFilters: map[nginxFiltersKey][]*listenerv3.Filter{},
		previous:     *c,
		next:         newCache(c),
		message:      instance.Message,
	}
	if instance.Families == (model.Families{}) {
		return nil, errors.New("the configuration needs at least one address family")
	}
	for _, port := range instance.Ports {
		if port.Protocol == model.UDP {
			b.addUDPListener(port, instance.Families)
		} else {
			b.addListener(port, instance.Families)
		}
	}
	if b.err != nil {
		return nil, b.err
	}
	*c = b.next
	return b.resources, nil
}

// UseClustersAndSecretsOf gives resources the Envoy clusters, their endpoints and the secrets of other, in place of its own with those names.
func UseClustersAndSecretsOf(resources, other Resources) {
	for _, typeURL := range []string{clusterType, endpointsType, secretType} {
		for name, resource := range other[typeURL] {
			if resources[typeURL][name] != nil {
				resources[typeURL][name] = resource
			}
		}
	}
}

type validatable interface {
	proto.Message
	ValidateAll() error
}

// A builder accumulates resources and errors, so that nested literals need no error checks.
type builder struct {
	resources Resources
	err       error
	// added has the names of the Envoy clusters and secrets that are already built. Many routes can refer to the same one.
	added map[string]bool

	// nginxFilters has the network filters that are already built. Thousands of filter chains can have the same.
	nginxFilters map[nginxFiltersKey][]*listenerv3.Filter

	previous, next Cache

	message *string
	// messageBytes is the total size of the message's copies. Each virtual host needs its own.
	messageBytes int
}

// markAdded records the name, and reports whether it is new.
func (b *builder) markAdded(name string) bool {
	seen := b.added[name]
	b.added[name] = true
	return !seen
}

// pack validates and encodes a message. Envoy's generated validation does not look inside an Any, so each is validated here.
func (b *builder) pack(message validatable) *anypb.Any {
	packed := &anypb.Any{}
	b.err = errors.Join(b.err, message.ValidateAll(), anypb.MarshalFrom(packed, message, proto.MarshalOptions{Deterministic: true}))
	return packed
}

func (b *builder) add(name string, message validatable) { b.put(name, b.pack(message)) }

func (b *builder) put(name string, packed *anypb.Any) {
	ofType := b.resources[packed.GetTypeUrl()]
	if ofType == nil {
		ofType = map[string]*anypb.Any{}
		b.resources[packed.GetTypeUrl()] = ofType
	}
	if ofType[name] != nil {
		b.err = errors.Join(b.err, fmt.Errorf("two resources of type %s are named %q", packed.GetTypeUrl(), name))
	}
	ofType[name] = packed
}
