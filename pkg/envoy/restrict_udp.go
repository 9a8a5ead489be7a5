package envoy

import (
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	listenerv3 "github.com/envoyproxy/go-control-plane/envoy/config/listener/v3"
	udpv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/udp/udp_proxy/v3"
	"google.golang.org/protobuf/proto"

	"gatehouse.dev/gatehouse/pkg/model"
)

func isUDP(listener *listenerv3.Listener) bool {
	return listener.GetAddress().GetSocketAddress().GetProtocol() == corev3.SocketAddress_UDP
}

// closeUDP makes the listener drop every datagram.
func closeUDP(listener *listenerv3.Listener) {
	listener.ListenerFilters = nil
	listener.Metadata = nil
}

// restrictUDPListener closes the listener if the desired one is closed or has other address rules.
func (r *restrictor) restrictUDPListener(old, desired *listenerv3.Listener) (changed bool) {
	oldSources, oldOpen := r.parseUDP(old)
	desiredSources, desiredOpen := r.parseUDP(desired)
	switch {
	case !oldOpen || !desiredOpen && r.mayBeUnreadable(old.GetName(), model.AnyHost):
		return false
	case desiredOpen && proto.Equal(oldSources, desiredSources):
		return false
	}
	closeUDP(old)
	return true
}

// parseUDP returns the listener's address rules, which are nil if it has none.
func (e *editor) parseUDP(listener *listenerv3.Listener) (allowedSources *udpPredicate, open bool) {
	proxy := &udpv3.UdpProxyConfig{}
	if filters := listener.GetListenerFilters(); len(filters) == 0 || !e.unpack(filters[0].GetTypedConfig(), proxy) {
		return nil, false
	}
	if matchers := proxy.GetMatcher().GetMatcherList().GetMatchers(); len(matchers) > 0 {
		return matchers[0].GetPredicate(), true
	}
	return nil, true
}
