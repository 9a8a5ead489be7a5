package ingress

import (
	"fmt"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// sourceWithTLSHosts gives each host a TLS server, and each server all the hosts.
func sourceWithTLSHosts(count int) *proxyconfig.IngressSource {
	hosts := make([]model.Host, count)
	servers := make([]model.Server, count)
	for i := range hosts {
		hosts[i].Names = []string{fmt.Sprint("host", i)}
		servers[i] = model.Server{Name: hosts[i].Names[0], Hosts: hosts}
	}
	return &proxyconfig.IngressSource{Ports: []model.Port{{Servers: []model.Server{{Hosts: hosts}}}, {Servers: servers}}}
}

func TestOnlyAChangedSourceGetsANewRevision(t *testing.T) {
	previous := sourceWithTLSHosts(3)
	if withRevision(sourceWithTLSHosts(3), previous) != previous {
		t.Error("an equal source counts as changed")
	}
	for name, change := range map[string]func(ports []model.Port){
		"a host":   func(ports []model.Port) { ports[1].Servers[2].Hosts[1].Misdirected = true },
		"a server": func(ports []model.Port) { ports[1].Servers[2].Name = "other" },
	} {
		source := sourceWithTLSHosts(3)
		change(source.Ports)
		if got := withRevision(source, previous); got.Revision != 1 || got.Ports[1].Servers[0].Hosts == nil {
			t.Errorf("after a change to %s, the source is %+v", name, got)
		}
	}
}

func TestTheHostsOfASourceAreComparedOnce(t *testing.T) {
	compared := 0
	for _, port := range withHostsOnce(*sourceWithTLSHosts(50)).Ports {
		for _, server := range port.Servers {
			compared += len(server.Hosts)
		}
	}
	if compared != 50 {
		t.Errorf("%d hosts are compared, want 50", compared)
	}
}
