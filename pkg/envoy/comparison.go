package envoy

import (
	"bytes"
	"maps"

	tlsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/transport_sockets/tls/v3"
	"google.golang.org/protobuf/types/known/anypb"
)

// Each change is compared with the saved configuration, and usually affects few routes. The hosts and routes that both have
// are left out of that comparison, because decoding them would take most of the operator's time on a large Gateway.

// A comparison has an old configuration that is to be edited, and the desired one.
type comparison struct {
	old, desired Resources
	// omitted has what was left out of each old route configuration.
	omitted map[string]omittedParts
}

// withoutCommonParts removes from both configurations the virtual hosts and routes that cannot influence the edit.
func (c comparison) withoutCommonParts() comparison {
	// Another listener or CA can change whom the same virtual host admits.
	if len(c.old[routesType]) == 0 || !maps.EqualFunc(c.old[listenerType], c.desired[listenerType], sameBytes) || !onlyKeyPairsDiffer(c.old, c.desired) {
		return c
	}
	smaller := comparison{old: maps.Clone(c.old), desired: maps.Clone(c.desired), omitted: map[string]omittedParts{}}
	smaller.old[routesType] = maps.Clone(c.old[routesType])
	smaller.desired[routesType] = maps.Clone(c.desired[routesType])
	for name, packed := range c.old[routesType] {
		old := splitTable(packed)
		desired := splitTable(c.desired[routesType][name])
		if !bytes.Equal(old.settings, desired.settings) {
			continue
		}
		old, desired, smaller.omitted[name] = omitCommonParts(old, desired)
		smaller.old[routesType][name] = old.pack()
		smaller.desired[routesType][name] = desired.pack()
	}
	return smaller
}

// restoreCommonParts puts the removed hosts and routes back into an edited copy of the old configuration.
func (c comparison) restoreCommonParts(edited Resources) {
	for name, omitted := range c.omitted {
		edited[routesType][name] = omitted.restore(splitTable(edited[routesType][name])).pack()
	}
}

// onlyKeyPairsDiffer reports whether the secrets are the same, apart from added and renewed key pairs.
func onlyKeyPairsDiffer(old, desired Resources) bool {
	for name := range old[secretType] {
		if desired[secretType][name] == nil {
			return false
		}
	}
	for name, packed := range desired[secretType] {
		secret := &tlsv3.Secret{}
		if !sameBytes(packed, old[secretType][name]) && (packed.UnmarshalTo(secret) != nil || secret.GetTlsCertificate() == nil) {
			return false
		}
	}
	return true
}

func sameBytes(a, b *anypb.Any) bool { return bytes.Equal(a.GetValue(), b.GetValue()) }
