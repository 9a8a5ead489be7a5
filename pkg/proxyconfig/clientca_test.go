package proxyconfig

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// A held server gets the CA that it shares with another, so its filter chain must drain as the other's does.
func TestAHeldServerDrainsWithTheClientCAThatItShares(t *testing.T) {
	instanceWith := func(pem, nameOfHeld string) model.Instance {
		port := model.Port{Number: 443, Protocol: model.TLS}
		for _, server := range []struct{ name, ca string }{{"held.test", nameOfHeld}, {"other.test", "shared"}} {
			tls := &model.Termination{
				KeyPairs: []*model.KeyPair{{Name: "ns/pair", Chain: "chain", Key: "key"}},
				ClientCA: &model.ClientCA{Name: server.ca, PEM: pem},
			}
			port.Servers = append(port.Servers, model.Server{Name: server.name, TLS: tls, Hosts: []model.Host{{Names: []string{server.name}}}})
		}
		return model.Instance{Families: model.Families{IPv4: true}, Ports: []model.Port{port}}
	}
	partialOf := func(earlier, desired model.Instance) *xds.Snapshot {
		i := &isolation{}
		if err := i.buildPartial(offer{model: desired}, holdBack{names: sets.New("held.test"), earlier: partsOf(earlier.Ports)}); err != nil {
			t.Fatal(err)
		}
		return i.partial.snapshot
	}
	for ca, wantNew := range map[string]bool{"shared": true, "own": false} {
		desired := instanceWith("new", ca)
		earlier := instanceWith("old", ca)
		if isNew := partialOf(earlier, desired).Version() == partialOf(desired, desired).Version(); isNew != wantNew {
			t.Errorf("with its %s CA, the held server is as desired: %t", ca, isNew)
		}
		if earlier.Ports[0].Servers[0].TLS.ClientCA.PEM != "old" {
			t.Error("the earlier model was modified")
		}
	}
}
