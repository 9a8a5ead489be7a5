package proxyconfig

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

// hosts has the routes of each host name.
type hosts map[string][]model.Route

func (h hosts) source() Source {
	port := model.PlainPort(80)
	for _, name := range slices.Sorted(maps.Keys(h)) {
		port.Servers[0].Hosts = append(port.Servers[0].Hosts, model.Host{Names: []string{name}, Routes: h[name]})
	}
	return Source{Kind: SourceGateway, Gateway: &GatewaySource{Gateway: "edge", Ports: []model.Port{port}}}
}

func (f *fixture) servingSource(source Source) *fakeproxy.Proxy {
	f.t.Helper()
	f.setSource(source)
	proxy := f.connect("a")
	f.survive()
	f.wantState(Applied, "")
	return proxy
}

func (f *fixture) wantHeldBack(names string) {
	f.t.Helper()
	f.wantState(Held, ReasonRejected)
	got := "everything"
	if partial := f.result.State.Partial; partial != nil {
		got = strings.Join(partial.Names, " ")
		if !partial.OthersApplied {
			f.t.Error("the other changes do not count as applied")
		}
	}
	if rejection := f.result.Delivery.Rejection; got != names || !rejection.RolledBack || rejection.Message != fakeproxy.RejectionMessage {
		f.t.Errorf("the rejection %+v holds back %q, want %q", rejection, got, names)
	}
}

func TestARejectionHoldsBackOnlyItsHostName(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		h := hosts{"a.test": {route("a")}, "b.test": {route("b", apiKey("revoked"))}}
		proxy := f.servingSource(h.source())

		h["a.test"] = []model.Route{route("a"), route("bad", unsupported)}
		f.setSource(h.source())
		f.wantHeldBack("a.test")
		if rules := strings.Join(f.result.State.Partial.Rules, " "); rules != "HTTPRoute/ns/a/0 HTTPRoute/ns/bad/0" {
			t.Errorf("the rules that are held back are %q", rules)
		}

		h["b.test"] = []model.Route{route("b", apiKey("new"))}
		h["c.test"] = []model.Route{route("c")}
		f.setSource(h.source())
		f.wantHeldBack("a.test")
		f.wantServed(proxy, "/a /b /c")
		f.wantClosedRules("")
		f.survive()
		f.wantSaved("/a /b /c")
		if !f.result.Saved.Current || proxy.Rejections() != 1 {
			t.Errorf("Saved.Current is %v after %d rejections, want true after 1", f.result.Saved.Current, proxy.Rejections())
		}

		h["a.test"] = []model.Route{route("a"), route("bad")}
		f.setSource(h.source())
		f.wantState(Applied, "")
		f.wantServed(proxy, "/a /b /bad /c")
	})
}

func TestAHostNameThatIsHeldBackIsRestricted(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		h := hosts{"a.test": {route("a"), route("deleted"), route("granted", needsGrant)}, "b.test": {route("b")}}
		proxy := f.servingSource(h.source())
		h["a.test"] = []model.Route{route("a", basicAuth), route("bad", unsupported), route("granted", needsGrant)}
		h["b.test"] = []model.Route{route("b2")}
		f.setSource(h.source())
		f.wantHeldBack("a.test")
		f.wantServed(proxy, "/a=500 /b2 /granted")
		f.wantClosedRules("HTTPRoute/ns/a/0")
		f.wantSaved("/a=500 /granted")

		f.withdrawGrant()
		f.wantServed(proxy, "/a=500 /b2 /granted=500")
	})
}

func TestANewLeaderKeepsWhatWasAppliedBesideARejection(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		f.servingSource(hosts{"a.test": {route("a")}}.source())
		f.setSource(hosts{"a.test": {route("a"), route("bad", unsupported)}, "b.test": {route("b")}}.source())
		f.survive()

		f.newLeader()
		f.sync()
		proxy := f.connect("a")
		f.wantHeldBack("everything")
		f.wantServed(proxy, "/a /b")
		if proxy.Rejections() != 0 {
			t.Error("the rejected configuration was sent again")
		}
	})
}

func TestANewLeaderNamesTheRulesThatWereNotSavedYet(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		h := hosts{"a.test": {route("a")}, "b.test": {route("edited")}}
		f.servingSource(h.source())
		h["a.test"] = []model.Route{route("a"), route("bad", unsupported)}
		h["b.test"] = []model.Route{route("edited", needsGrant), route("new")}
		f.setSource(h.source())
		f.wantHeldBack("a.test")

		f.newLeader()
		f.setSource(unknown)
		f.setSource(h.source())
		f.wantServed(f.connect("a"), "/a /edited")
		if got := strings.Join(f.result.State.LostRules, " "); got != "HTTPRoute/ns/bad/0 HTTPRoute/ns/edited/0 HTTPRoute/ns/new/0" {
			t.Errorf("the lost rules are %q", got)
		}

		delete(h, "a.test")
		f.setSource(h.source())
		f.wantState(Applied, "")
		if f.result.State.LostRules != nil {
			t.Errorf("the lost rules are still %q", f.result.State.LostRules)
		}
	})
}

func TestAPauseKeepsWhatWasAppliedBesideARejection(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		proxy := f.servingSource(hosts{"a.test": {route("a")}}.source())
		h := hosts{"a.test": {route("a"), route("bad", unsupported)}, "b.test": {route("b")}}
		f.setSource(h.source())
		f.setHold(ReasonPaused)
		f.wantHeldBack("everything")

		h["c.test"] = []model.Route{route("c")}
		f.setSource(h.source())
		f.wantState(Held, ReasonPaused)
		f.wantServed(proxy, "/a /b")

		f.setHold("")
		f.wantHeldBack("a.test")
		f.wantServed(proxy, "/a /b /c")
	})
}

func TestARolloutTriesARejectedHostNameAgain(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		proxy := f.servingSource(hosts{"a.test": {route("a")}}.source())
		f.setSource(hosts{"a.test": {route("a"), route("bad", unsupported)}, "b.test": {route("b")}}.source())
		f.wantHeldBack("a.test")

		proxy.AcceptAll()
		f.in.Pods[0].TemplateHash = "template-2"
		f.sync()
		f.wantState(Applied, "")
		f.wantServed(proxy, "/a /b /bad")
	})
}

func TestARejectedCertificateHoldsBackOnlyItsServer(t *testing.T) {
	withCertificates := func(chains ...string) Source {
		port := model.Port{Number: 443, Protocol: model.TLS}
		for i, chain := range chains {
			name := fmt.Sprint("host", i)
			port.Servers = append(port.Servers, model.Server{
				Name:  name,
				TLS:   &model.Termination{KeyPairs: []*model.KeyPair{{Name: "ns/" + name, Chain: chain, Key: "key"}}},
				Hosts: []model.Host{{Names: []string{name}, Routes: []model.Route{route(name)}}},
			})
		}
		return Source{Kind: SourceGateway, Gateway: &GatewaySource{Gateway: "edge", Ports: []model.Port{port}}}
	}
	runFixture(t, func(t *testing.T, f *fixture) {
		proxy := f.servingSource(withCertificates("first", "first"))
		f.setSource(withCertificates(fakeproxy.Unsupported, "renewed", fakeproxy.Unsupported, "new"))
		f.wantHeldBack("host0 host2")
		f.wantServed(proxy, "/host0 /host1 /host3")
		for name, want := range map[string]string{"ns/host0": "first", "ns/host1": "renewed", "ns/host3": "new"} {
			if pair := envoy.KeyPairIn(proxy.Resources(), name); pair == nil || pair.Chain != want {
				t.Errorf("%s is %+v, want the chain %q", name, pair, want)
			}
		}
	})
}

func TestAHostThatIsNotHeldBackGetsTheNewFormOfASharedBackend(t *testing.T) {
	overTLS := func(rule *model.Rule) {
		rule.Destinations[0].Backend.TLS = &model.Origination{ServerName: "backend.test", SkipVerify: true}
	}
	runFixture(t, func(t *testing.T, f *fixture) {
		proxy := f.servingSource(hosts{"a.test": {route("a")}, "b.test": {route("b")}}.source())
		f.setSource(hosts{"a.test": {route("a", overTLS, unsupported)}, "b.test": {route("b", overTLS)}}.source())
		f.wantHeldBack("a.test")
		if cluster := proxy.Resources()[fakeproxy.Clusters]["ns/web:80"]; !strings.Contains(string(cluster.GetValue()), "backend.test") {
			t.Error("the backend still gets cleartext")
		}
	})
}

func TestTheSearchEndsIfNoFewHostNamesAreTheCause(t *testing.T) {
	const count = 200
	cases := map[string]func(*model.Port){
		"a route on every host": func(port *model.Port) {
			for i := range port.Servers[0].Hosts {
				host := &port.Servers[0].Hosts[i]
				host.Routes = append(slices.Clone(host.Routes), route("bad", unsupported))
			}
		},
		"a setting of the Gateway": func(port *model.Port) {
			port.Servers[0].Hosts[1].Headers = &model.HeaderChanges{Request: route("bad", unsupported).Rule.Headers.Request}
			port.Servers[0].Hosts[2].Routes = []model.Route{route("a"), route("new")}
		},
	}
	for name, spoil := range cases {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				h := hosts{}
				for i := range count {
					h[fmt.Sprint("host", i)] = []model.Route{route("a")}
				}
				proxy := f.servingSource(h.source())
				spoiled := h.source()
				spoil(&spoiled.Gateway.Ports[0])
				f.setSource(spoiled)
				f.wantHeldBack("everything")
				f.wantServed(proxy, "/a")
				if proxy.Rejections() > 2*maxRejectedNames+1 {
					t.Errorf("the proxy has rejected %d updates", proxy.Rejections())
				}

				f.setSource(h.source())
				f.wantState(Applied, "")
			})
		})
	}
}

// In each step, some hosts change at once. A host always has its last route that the proxy supports.
func TestEverySupportedChangeIsAppliedBesideRejectedOnes(t *testing.T) {
	const count = 24
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				random := rand.New(rand.NewPCG(seed, 0))
				h := hosts{}
				served := map[string]string{}
				rejected := map[string]bool{}
				proxy := f.servingSource(h.source())
				for step := range 15 {
					for _, index := range random.Perm(count)[:1+random.IntN(6)] {
						name := fmt.Sprint("host", index)
						changed := route(name)
						changed.Match.Path.Value += fmt.Sprint("/", step)
						h[name] = []model.Route{changed}
						delete(rejected, name)
						switch choice := random.IntN(6); {
						case choice == 0:
							delete(h, name)
							delete(served, name)
						case choice == 1 && len(rejected) < maxRejectedNames-1:
							unsupported(changed.Rule)
							rejected[name] = true
						default:
							served[name] = changed.Match.Path.Value
						}
					}
					f.setSource(h.source())
					if len(rejected) == 0 {
						f.wantState(Applied, "")
					} else {
						f.wantHeldBack(strings.Join(slices.Sorted(maps.Keys(rejected)), " "))
					}
					f.wantServed(proxy, strings.Join(slices.Sorted(maps.Values(served)), " "))
					if t.Failed() {
						t.Fatalf("in step %d", step)
					}
				}
			})
		})
	}
}

// httpsSource returns a server for each listener as the translation does, with its host names and a host for all other names.
// A listener's certificate has the chain that is given for its name.
func httpsSource(listeners map[string]hosts, chains map[string]string) Source {
	port := model.Port{Number: 443, Protocol: model.TLS}
	for _, name := range slices.Sorted(maps.Keys(listeners)) {
		ofListener := listeners[name].source().Gateway.Ports[0].Servers[0].Hosts
		port.Servers = append(port.Servers, model.Server{
			Name:  name,
			TLS:   &model.Termination{KeyPairs: []*model.KeyPair{{Name: "ns/" + name, Chain: "chain " + chains[name], Key: "key"}}},
			Hosts: append(ofListener, model.Host{Names: []string{model.AnyHost}}),
		})
	}
	return Source{Kind: SourceGateway, Gateway: &GatewaySource{Gateway: "edge", Ports: []model.Port{port}}}
}

func TestTheSearchEndsAtANewListenerWithARejectedCertificate(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		listeners := map[string]hosts{"*.old": {"a.old": {route("a")}}}
		chains := map[string]string{"new.test": fakeproxy.Unsupported, "*.new": fakeproxy.Unsupported}
		proxy := f.servingSource(httpsSource(listeners, chains))
		listeners["new.test"] = hosts{"new.test": {route("new")}}
		f.setSource(httpsSource(listeners, chains))
		f.wantHeldBack("new.test")

		// The hosts of a listener that is left out must not keep the search from the others.
		listeners["*.new"] = hosts{}
		for _, name := range []string{"*.a", "b", "c", "d", "e"} {
			listeners["*.new"][name+".new"] = []model.Route{route("hidden")}
		}
		f.setSource(httpsSource(listeners, chains))
		f.wantHeldBack("*.new new.test")
		listeners["*.old"]["x.old"] = []model.Route{route("bad", unsupported)}
		listeners["*.old"]["y.old"] = []model.Route{route("y")}
		f.setSource(httpsSource(listeners, chains))
		f.wantHeldBack("*.new new.test x.old")
		f.wantServed(proxy, "/a /y")

		delete(chains, "*.new")
		listeners["*.new"]["*.a.new"] = []model.Route{route("worse", unsupported)}
		f.setSource(httpsSource(listeners, chains))
		f.wantHeldBack("*.a.new new.test x.old")
		f.wantServed(proxy, "/a /hidden /y")
	})
}

// withAlias gives a host of a source from hosts.source another name.
func withAlias(source Source, name, alias string) Source {
	all := source.Gateway.Ports[0].Servers[0].Hosts
	host := &all[slices.IndexFunc(all, func(host model.Host) bool { return host.Names[0] == name })]
	host.Names = append(host.Names, alias)
	return source
}

func TestTheSearchPassesARejectedHostThatHasLostAnAlias(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		proxy := f.servingSource(withAlias(hosts{"a.test": {route("a")}}.source(), "a.test", "alias.test"))
		bad := route("bad", unsupported)
		f.setSource(hosts{"a.test": {route("a"), bad}, "b.test": {bad}, "c.test": {route("c")}}.source())
		f.wantHeldBack("a.test b.test")
		f.wantServed(proxy, "/a /c")
	})
}

func TestTheSearchBlamesOnlyRejectedNamesAsListenersComeAndGo(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				random := rand.New(rand.NewPCG(seed, 0))
				f.servingSource(httpsSource(map[string]hosts{"*.kept": {}}, nil))
				for step := range 8 {
					listeners := map[string]hosts{"*.kept": {}}
					chains := map[string]string{}
					var bad []string
					spoils := func(name string) bool {
						if len(bad) == 3 || random.IntN(5) > 0 {
							return false
						}
						bad = append(bad, name)
						return true
					}
					for _, index := range random.Perm(4)[:2] {
						listener := fmt.Sprint("*.l", index)
						listeners[listener] = hosts{}
						if spoils(listener) {
							chains[listener] = fakeproxy.Unsupported
						}
						for _, label := range []string{"*.a", "b", "c"} {
							name := label + listener[1:]
							changed := route(fmt.Sprint("r", index, label, random.IntN(2)))
							if spoils(name) {
								unsupported(changed.Rule)
							}
							listeners[listener][name] = []model.Route{changed}
						}
					}
					f.setSource(httpsSource(listeners, chains))
					if len(bad) == 0 {
						f.wantState(Applied, "")
						continue
					}
					partial := f.result.State.Partial
					if partial == nil || !partial.OthersApplied || !sets.New(bad...).HasAll(partial.Names...) {
						t.Fatalf("in step %d, %q are rejected and %+v is held back", step, bad, partial)
					}
				}
			})
		})
	}
}

func TestANameThatMovesToARejectedHostKeepsItsRoutes(t *testing.T) {
	a := route("a")
	b := route("b")
	bad := route("bad", unsupported)
	cases := map[string]struct {
		before, after Source
		held          string
	}{
		"an alias becomes a host": {
			before: withAlias(hosts{"a.test": {a, b}}.source(), "a.test", "b.test"),
			after:  hosts{"a.test": {a, b}, "b.test": {a, b, bad}}.source(),
			held:   "b.test",
		},
		"a host becomes an alias": {
			before: hosts{"a.test": {a, b}, "b.test": {a, b}}.source(),
			after:  withAlias(hosts{"a.test": {a, b, bad}}.source(), "a.test", "b.test"),
			held:   "a.test",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				proxy := f.servingSource(c.before)
				f.setSource(c.after)
				f.wantHeldBack(c.held)
				routes := envoy.RouteNamesByHost(proxy.Resources())
				for _, host := range []string{"a.test", "b.test"} {
					if !slices.Contains(routes[host], b.Rule.Name) {
						t.Errorf("%s has the routes %q", host, routes[host])
					}
				}
			})
		})
	}
}

func TestOtherChangesAreNotReportedAsSentOnceTheyAreHeldToo(t *testing.T) {
	runFixture(t, func(t *testing.T, base *fixture) {
		f := &crashFixture{fixture: base, proxies: map[string]*fakeproxy.Proxy{}}
		f.proxies["a"] = f.servingSource(hosts{"a.test": {route("a")}}.source())
		f.do("start b")
		h := hosts{"a.test": {route("a"), route("bad", unsupported)}}
		f.setSource(h.source())
		f.survive()
		f.wantHeldBack("a.test")

		h["b.test"] = []model.Route{route("deadly")}
		f.setSource(h.source())
		for _, script := range []string{"kill a, kill b, start a, start b", "kill a, start a"} {
			for step := range strings.SplitSeq(script, ", ") {
				f.do(step)
			}
			f.wantServed(f.proxies["b"], "/a")
			f.wantState(Held, ReasonRejected)
			if partial := f.result.State.Partial; partial != nil {
				t.Errorf("after %q, only %q counts as held back", script, partial.Names)
			}
		}
	})
}

func TestARejectionIsStillConfinedAfterManyChanges(t *testing.T) {
	// Each case starts a condition, and returns what ends it.
	cases := map[string]func(*fixture, *fakeproxy.Proxy) (finish func()){
		"that a slow proxy has skipped": func(_ *fixture, proxy *fakeproxy.Proxy) func() {
			proxy.Stall()
			return proxy.Resume
		},
		"that were all rejected": func(f *fixture, _ *fakeproxy.Proxy) func() {
			f.in.Message = new(fakeproxy.Unsupported)
			return func() { f.in.Message = nil }
		},
	}
	for name, start := range cases {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(_ *testing.T, f *fixture) {
				proxy := f.servingSource(hosts{"a.test": {route("a")}, "b.test": {route("b")}}.source())
				h := hosts{"a.test": {route("a"), route("bad", unsupported)}, "b.test": {route("b")}}
				f.setSource(h.source())
				finish := start(f, proxy)
				for i := range 32 {
					h["b.test"] = []model.Route{route(fmt.Sprint("b", i))}
					f.setSource(h.source())
				}
				if offers := f.store.configOf(testID).isolation.offers; len(offers) > 4 {
					t.Errorf("%d models are kept", len(offers))
				}
				finish()
				f.sync()
				f.wantHeldBack("a.test")
				f.wantServed(proxy, fmt.Sprint("/a /b", 2*16-1))
			})
		})
	}
}

func TestAHostKeepsWhatWasAcknowledgedDuringAHold(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		h := hosts{"a.test": {route("a")}, "b.test": {route("granted", needsGrant)}}
		proxy := f.servingSource(h.source())
		proxy.Stall()
		h["a.test"] = []model.Route{route("a"), route("new")}
		f.setSource(h.source())
		f.setHold(ReasonPaused)
		f.withdrawGrant()
		proxy.Resume()
		f.settle()
		f.wantServed(proxy, "/a /granted=500 /new")

		f.in.Source = hosts{"a.test": {route("a"), route("new"), route("bad", unsupported)}}.source()
		f.setHold("")
		f.wantHeldBack("a.test")
		f.wantServed(proxy, "/a /new")
	})
}

func TestNoNameIsBlamedForWhatOneProxyHadRejectedBefore(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		strict := f.servingSource(hosts{"a.test": {route("a")}}.source())
		lenient := f.connect("b")
		lenient.AcceptAll()
		strict.Stall()
		h := hosts{"a.test": {route("a"), route("bad", unsupported)}}
		f.setSource(h.source())
		strict.Resume()
		f.settle()

		lenient.Stall()
		h["b.test"] = []model.Route{route("b")}
		f.setSource(h.source())
		lenient.Resume()
		f.settle()
		f.wantState(Held, ReasonRejected)

		strict.Disconnect()
		f.in.Pods = f.in.Pods[1:]
		h["c.test"] = []model.Route{route("c")}
		f.setSource(h.source())
		f.wantServed(lenient, "/a /b /bad /c")
		f.wantState(Applied, "")
	})
}

func TestAWiderListenerKeepsTheNamesOfANewOneThatIsHeldBack(t *testing.T) {
	cases := map[string]struct {
		listener string
		moved    model.Route
		want     string
	}{
		"an exact name":       {listener: "b.a.test", moved: route("moved"), want: "/moved /other"},
		"a wildcard":          {listener: "*.a.test", moved: route("moved"), want: "/moved /other"},
		"a new access policy": {listener: "*.a.test", moved: route("moved", basicAuth), want: "/moved=500 /other"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(_ *testing.T, f *fixture) {
				chains := map[string]string{c.listener: fakeproxy.Unsupported}
				proxy := f.servingSource(httpsSource(map[string]hosts{"*.test": {"b.a.test": {route("moved")}}}, chains))
				source := httpsSource(map[string]hosts{"*.test": {"c.test": {route("other")}}, c.listener: {"b.a.test": {c.moved}}}, chains)
				servers := source.Gateway.Ports[0].Servers
				for i := range servers {
					servers[i].Hosts = append(servers[i].Hosts, model.Host{Names: []string{servers[1-i].Name}, Misdirected: true})
				}
				f.setSource(source)
				f.wantHeldBack(c.listener)
				f.wantServed(proxy, c.want)
			})
		})
	}
}

func TestASearchThatMakesNoProgressIsAbandoned(t *testing.T) {
	desired := model.Instance{Ports: hosts{"a.test": {route("a")}, "b.test": {route("b")}}.source().Gateway.Ports}
	i := &isolation{accepted: &model.Instance{}}
	attempts := 1
	for i.narrow(&offer{desiredVersion: "1", desiredPorts: desired.Ports, model: desired}) && attempts <= maxAttempts {
		attempts++
	}
	if attempts != maxAttempts || !i.search.abandoned || i.search.version != "1" {
		t.Errorf("after %d attempts, the search is %+v", attempts, i.search)
	}
}
