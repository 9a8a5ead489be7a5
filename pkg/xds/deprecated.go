package xds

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
