// Package envoy turns a model into Envoy's configuration. It is pure: equal input gives equal bytes.
package envoy

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/model"
)

// Resources are a gateway's xDS resources: by type URL, then by name.
type Resources = map[string]map[string]*anypb.Any

// Build returns the gateway's validated resources.
func Build(gateway model.Gateway) (Resources, error) { return new(Cache).Build(gateway) }

// Build gives the same as the function, and spares what it did the last time.
func (m *Cache) Build(gateway model.Gateway) (Resources, error) {
	b := builder{previous: *m, next: newCache(m), resources: Resources{}, message: gateway.Message, added: make(map[string]bool, len(m.backends))}
	if gateway.Families == (model.Families{}) {
		return nil, errors.New("a gateway needs an address family")
	}
	for _, port := range gateway.Ports {
		b.addListener(port, gateway.Families)
	}
	if b.err != nil {
		return nil, b.err
	}
	*m = b.next
	return b.resources, nil
}

type validatable interface {
	proto.Message
	ValidateAll() error
}

// A builder collects errors, so that nested literals can be written without checking each.
type builder struct {
	resources Resources
	err       error
	// added are the backends and secrets that have their resources, which many routes may ask for.
	added map[string]bool

	previous, next Cache

	message *string
	// messageBytes counts its copies: each host needs one.
	messageBytes int
}

// first reports whether this is the first call with the name.
func (b *builder) markAdded(name string) bool {
	seen := b.added[name]
	b.added[name] = true
	return !seen
}

// pack validates as it goes, since Envoy's generated validation does not look inside an Any.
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
