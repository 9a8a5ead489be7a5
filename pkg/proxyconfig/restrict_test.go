package proxyconfig

import (
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

// accessChanges are changes to the route /b that must not wait for a held configuration to end.
var accessChanges = map[string]struct {
	before      model.Route
	after       []model.Route
	paths       string
	closedRules string
	// savedPaths is set if the saved configuration differs from paths while nothing is held.
	savedPaths string
}{
	"a new access policy": {before: route("b"), after: []model.Route{route("b", basicAuth)}, paths: "/a /b=500", closedRules: "HTTPRoute/ns/b/0"},
	"a replaced API key": {
		before: route("b", apiKey("revoked")), after: []model.Route{route("b", apiKey("new"))},
		paths: "/a /b=500", closedRules: "HTTPRoute/ns/b/0", savedPaths: "/a /b",
	},
	"a deleted route":     {before: route("b"), paths: "/a"},
	"an unchanged policy": {before: route("b", apiKey("same")), after: []model.Route{route("b", apiKey("same"))}, paths: "/a /b"},
}

func TestRollbackClosesRoutesWhoseAccessHasChanged(t *testing.T) {
	for name, c := range accessChanges {
		for _, when := range []string{"under one leader", "between two leaders"} {
			t.Run(name+" "+when, func(t *testing.T) {
				runFixture(t, func(_ *testing.T, f *fixture) {
					proxy := f.serving(route("a"), c.before)
					f.setRoutes(route("a"), route("bad", unsupported), c.before)
					f.wantServed(proxy, "/a /b")

					changed := append([]model.Route{route("a"), route("bad", unsupported)}, c.after...)
					if when == "between two leaders" {
						f.newLeader()
						f.in.Reconnecting = true
						f.setRoutes(changed...)
						proxy = f.connect("a")
					} else {
						f.setRoutes(changed...)
					}
					f.wantState(Held, ReasonRejected)
					f.wantServed(proxy, c.paths)
					f.wantSaved(c.paths)
					f.wantClosedRules(c.closedRules)

					f.newLeader()
					f.sync()
					proxy = f.connect("a")
					f.wantState(Held, ReasonRejected)
					f.wantServed(proxy, c.paths)
					f.wantSaved(c.paths)
					f.wantClosedRules(c.closedRules)

					f.setRoutes(route("a"), route("b", basicAuth))
					f.wantState(Applied, "")
					f.wantServed(proxy, "/a /b")
					f.wantClosedRules("")
				})
			})
		}
	}
}

func TestUnknownSourceClosesRoutesWhoseAccessHasChanged(t *testing.T) {
	for name, c := range accessChanges {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(_ *testing.T, f *fixture) {
				proxy := f.serving(route("a"), c.before)
				incomplete := sourceWith(append([]model.Route{route("a")}, c.after...)...).Gateway
				f.setSource(Source{Problem: unknown.Problem, Gateway: incomplete})
				f.wantState(Held, ReasonSourceUnknown)
				f.wantServed(proxy, c.paths)
				f.wantSaved(c.paths)
				f.wantClosedRules(c.closedRules)

				f.newLeader()
				f.sync()
				f.wantServed(f.connect("a"), c.paths)
			})
		})
	}
}

func TestUnknownSourceKeepsARouteThatFailsInTheIncompleteTranslation(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		proxy := f.serving(route("a", basicAuth))
		failing := route("a", func(rule *model.Rule) { *rule = model.Rule{Name: rule.Name, Closed: true} })
		f.setSource(Source{Problem: unknown.Problem, Gateway: sourceWith(failing).Gateway})
		f.wantServed(proxy, "/a")
		f.wantSaved("/a")
	})
}

func TestUnknownSourceClosesAFailingRouteOnceItGetsAnAccessPolicy(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		proxy := f.serving(route("a"))
		setFailing := func(closed bool) {
			failing := route("a", func(rule *model.Rule) { *rule = model.Rule{Name: rule.Name, Closed: closed} })
			f.setSource(Source{Problem: unknown.Problem, Gateway: sourceWith(failing).Gateway})
		}
		setFailing(false)
		f.wantServed(proxy, "/a")

		// Both translations give the same resources.
		setFailing(true)
		f.wantServed(proxy, "/a=500")
		f.wantSaved("/a=500")
	})
}

func TestUnknownSourceClosesAStreamOnceItsRouteIsDeleted(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		withServer := func(server model.Server) *GatewaySource {
			server.Name = model.AnyHost
			return &GatewaySource{Gateway: "edge", Ports: []model.Port{{Number: 5432, Protocol: model.TCP, Servers: []model.Server{server}}}}
		}
		hasBackend := func() bool {
			return len(must(xds.Load(f.in.Stored.SavedConfig)).Live()[fakeproxy.Clusters]) > 0
		}
		f.setSource(Source{Kind: SourceGateway, Gateway: withServer(model.Server{Forward: destinationIn("ns")})})

		f.setSource(Source{Problem: unknown.Problem, Gateway: withServer(model.Server{})})
		if !hasBackend() {
			t.Error("a route that may only lack a Secret is closed")
		}
		f.setSource(Source{Problem: unknown.Problem, Gateway: withServer(model.Server{Unrouted: true})})
		if hasBackend() {
			t.Error("the deleted route keeps its backend")
		}
	})
}

func TestOtherHoldsCloseRoutesWhoseAccessHasChanged(t *testing.T) {
	for name, c := range accessChanges {
		for _, reason := range []Reason{ReasonServiceNotApplied, ReasonDeleting} {
			t.Run(name+" "+string(reason), func(t *testing.T) {
				runFixture(t, func(_ *testing.T, f *fixture) {
					proxy := f.serving(route("a"), c.before)
					holds[reason](&f.in)
					f.setRoutes(append([]model.Route{route("a")}, c.after...)...)
					f.wantState(Held, reason)
					f.wantServed(proxy, c.paths)
					f.wantSaved(c.paths)
					f.wantClosedRules(c.closedRules)
				})
			})
		}
	}
}

func TestPauseHoldsAccessChangesBack(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		proxy := f.serving(route("a"), route("b"))
		f.in.Hold = ReasonPaused
		f.setRoutes(route("a", basicAuth))
		f.wantServed(proxy, "/a /b")
		f.wantClosedRules("")
	})
}

func TestWithdrawnGrantClosesItsRouteDuringEveryHold(t *testing.T) {
	for reason, hold := range holds {
		for _, when := range []string{"under one leader", "between two leaders"} {
			t.Run(string(reason)+" "+when, func(t *testing.T) {
				runFixture(t, func(_ *testing.T, f *fixture) {
					proxy := f.serving(route("a"), route("b", needsGrant))
					hold(&f.in)
					f.sync()
					f.wantServed(proxy, "/a /b")

					if when == "between two leaders" {
						f.newLeader()
						f.resolver.withdrawn.Store(true)
						// The second new leader finds a restricted version in the status, and the old one in the Secret.
						f.in.Reconnecting = true
						f.sync()
						f.newLeader()
						f.sync()
						proxy = f.connect("a")
					} else {
						f.withdrawGrant()
					}
					f.wantServed(proxy, "/a /b=500")
					f.wantSaved("/a /b=500")
				})
			})
		}
	}
}

func TestWithdrawnGrantClosesItsRouteDuringARollback(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		proxy := f.serving(route("a"), route("b", needsGrant))
		f.setRoutes(route("a"), route("b", needsGrant), route("bad", unsupported))
		f.setHold(ReasonPaused)
		f.withdrawGrant()
		f.wantState(Held, ReasonRejected)
		f.wantServed(proxy, "/a /b=500")
		f.wantSaved("/a /b=500")
	})
}

func TestProxyThatAloneRejectsLosesAWithdrawnGrant(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		rejecting := f.serving(route("a"), route("b", needsGrant))
		// The newer configuration no longer needs the grant, so only the rejecting proxy depends on it.
		accepting := f.rejectAlone(rejecting, route("a"), route("b"), route("c", unsupported))
		f.wantServed(rejecting, "/a /b")
		f.withdrawGrant()
		f.wantServed(rejecting, "/a /b=500")
		f.wantServed(accepting, "/a /b /c")
	})
}

func TestProxyThatAloneRejectsClosesRoutesWhoseAccessHasChanged(t *testing.T) {
	for name, c := range accessChanges {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(_ *testing.T, f *fixture) {
				rejecting := f.serving(route("a"), c.before)
				f.rejectAlone(rejecting, append([]model.Route{route("a"), route("c", unsupported)}, c.after...)...)
				f.wantServed(rejecting, c.paths)
			})
		})
	}
}

func TestGrantsChangedRequestsOnlyTheSyncsThatItAffects(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		f.serving(route("a", needsGrant))
		f.store.GrantsChanged(testGrant.ToNamespace)
		if f.syncNeeded.Load() {
			t.Error("an instance that follows its source was synced")
		}
		f.setHold(ReasonPaused)
		f.store.GrantsChanged("unrelated")
		if f.syncNeeded.Load() {
			t.Error("another namespace's grants caused a sync")
		}
		for range 2 {
			f.store.GrantsChanged(testGrant.ToNamespace)
			if !f.syncNeeded.Load() {
				t.Error("a paused instance was not synced")
			}
			f.settle()
		}
	})
}
