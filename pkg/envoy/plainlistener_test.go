package envoy

import (
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestOnlyAnEqualListenerIsShared(t *testing.T) {
	ipv4 := model.Families{IPv4: true}
	for name, edit := range map[string]func(*model.Port, *model.Families){
		"nothing":            func(*model.Port, *model.Families) {},
		"the number":         func(p *model.Port, _ *model.Families) { p.Number++ },
		"the families":       func(_ *model.Port, f *model.Families) { f.IPv6 = true },
		"a port's setting":   func(p *model.Port, _ *model.Families) { p.TrustedHops = 1 },
		"a server's setting": func(p *model.Port, _ *model.Families) { p.Servers[0].HTTP.KeepRepeatedSlashes = true },
		"the lack of a host": func(p *model.Port, _ *model.Families) { p.Servers[0].Hosts = nil },
		"the header `server`": func(p *model.Port, _ *model.Families) {
			p.Servers[0].Hosts[0].Headers = &model.HeaderChanges{Response: model.HeaderEdit{Remove: []string{"server"}}}
		},
	} {
		b := &builder{}
		plain := b.packedListener("port", model.PlainPort(80), ipv4)
		port := model.PlainPort(80)
		families := ipv4
		edit(&port, &families)
		got := b.packedListener("port", port, families)
		if !sameBytes(got, b.pack(b.listener("port", port, families))) || (got == plain) != (name == "nothing") {
			t.Errorf("after a change of %s, the listener is wrong, or shared is %v", name, got == plain)
		}
	}
}
