package xds

import (
	"context"
	"net"
)

// ServeLocal serves this ProxyGroup without TLS to any client of the listener, until the context ends.
//
// Deprecated: Use OutageServer.ServeSaved, which also resolves the names of backends.
func (g *ProxyGroup) ServeLocal(ctx context.Context, listener net.Listener) error {
	return serve(ctx, listener, &service{find: func(context.Context) (*ProxyGroup, error) { return g, nil }})
}

// AmendGood replaces the shared snapshot that a rejected one is rolled back to.
//
// Deprecated: Use AmendFallbacks, which also covers a proxy that alone rejects an update.
func (g *ProxyGroup) AmendGood(lastGood *Snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastGood = lastGood
	g.survived = publication{snapshot: lastGood, serial: g.lastGoodSerial}
	g.wakeAll()
}

// Gateway is the former name of ProxyGroup.
//
// Deprecated: Use ProxyGroup.
type Gateway = ProxyGroup

// NewGateway is the former name of NewProxyGroup.
//
// Deprecated: Use NewProxyGroup.
func NewGateway(desired *Snapshot, history History, observer Observer) *ProxyGroup {
	return NewProxyGroup(desired, history, observer)
}
