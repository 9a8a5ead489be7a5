package proxyconfig

import (
	"cmp"
	"sync/atomic"

	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// A config holds an instance's snapshots from one Sync to the next. Only group may be used outside Sync.
type config struct {
	id pki.Identity
	// group holds the desired and the last good snapshot. It is nil while the proxies are sent nothing.
	group atomic.Pointer[xds.ProxyGroup]
	// rejectingTemplate is the hash of the pod template under which the configuration was rolled back.
	rejectingTemplate string
	crashes           crashes
	isolation         isolation
	mayHaveLostRules  bool
	lostRules         []string

	// Every acknowledgement causes a sync, and with thousands of routes it is too slow to build or decode in each.
	cache        envoy.Cache
	builtFrom    buildKey
	builtModel   model.Instance
	built        *xds.Snapshot
	savedData    []byte
	savedParts   []xds.Part
	saved        *xds.Snapshot
	failedSave   failedSave
	restrictions restrictions
}

// A buildKey holds everything that a snapshot is built from.
type buildKey struct {
	gateway    *GatewaySource
	families   model.Families
	hasMessage bool
	message    string
}

// build returns the snapshot of the input, or nil if the input is not enough to build one.
func (c *config) build(in Input) (*xds.Snapshot, error) {
	if in.Source.Kind == SourceUnknown && in.Source.Gateway == nil {
		return nil, nil
	}
	if in.Hold != "" && in.Families == (model.Families{}) {
		// There is no Service. The snapshot is only compared with the one that is held, so any family will do.
		in.Families = cmp.Or(c.builtFrom.families, model.Families{IPv4: true})
	}
	key := buildKey{gateway: in.Source.Gateway, families: in.Families, hasMessage: in.Message != nil, message: ptr.Deref(in.Message, "")}
	if c.built != nil && c.builtFrom == key {
		return c.built, nil
	}
	instance := Model(in.Source.Gateway, in.Families, in.Message)
	resources, err := c.cache.Build(instance)
	if err != nil {
		return nil, err
	}
	snapshot, err := c.built.Next(resources)
	if err != nil {
		return nil, err
	}
	c.builtFrom = key
	c.builtModel = instance
	c.built = snapshot
	return snapshot, nil
}
