package xds

// AmendGood replaces the shared snapshot that a rejected one is rolled back to.
//
// Deprecated: Use AmendFallbacks, which also covers a proxy that alone rejects an update.
func (g *Gateway) AmendGood(lastGood *Snapshot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastGood = lastGood
	g.wakeAll()
}
