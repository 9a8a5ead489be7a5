package xds

import (
	"context"
	"net"
	"strings"

	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/internal/backendlist"
)

// ServeSaved serves the group without TLS to any client of the listener, until the context ends.
// It resolves the DNS names in the lists of backends.
func (o OutageServer) ServeSaved(ctx context.Context, group *ProxyGroup, listener net.Listener) error {
	live := NewEndpoints(nil, func(address string) string {
		host, _, _ := backendlist.SplitAddress(address)
		return host
	})
	names := newNameCache(o.Resolver, o.RefreshInterval, o.Logger, live.Changed)
	defer names.Stop()
	live.keyOf = backendlist.Backend.Address
	live.load = func(address string) *anypb.Any {
		host, port, ok := backendlist.SplitAddress(address)
		// The names of ordinary Envoy clusters arrive here too.
		if !ok || strings.Contains(host, "/") {
			return nil
		}
		list := backendlist.List{{Weight: 1, Host: host, Port: port}}
		resource, complete := endpointsOfList(address, list, resolveWith(names))
		if !complete {
			return nil
		}
		return resource.GetResource()
	}
	return serve(ctx, listener, &service{find: func(context.Context) (*ProxyGroup, error) { return group, nil }, endpoints: live})
}
