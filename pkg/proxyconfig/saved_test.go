package proxyconfig

import (
	"bytes"
	"cmp"
	"fmt"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

func TestOnlyASurvivedConfigurationIsSaved(t *testing.T) {
	change := func(f *fixture) { f.setRoutes(route("a"), route("b")) }
	for name, c := range map[string]struct {
		steps func(*fixture, *fakeproxy.Proxy)
		saved string
	}{
		"survived": {saved: "/a /b", steps: func(f *fixture, _ *fakeproxy.Proxy) { change(f) }},
		"never acknowledged": {saved: "/a", steps: func(f *fixture, proxy *fakeproxy.Proxy) {
			proxy.Stall()
			change(f)
		}},
		"a busy proxy loses its stream": {saved: "/a", steps: func(f *fixture, proxy *fakeproxy.Proxy) {
			proxy.Stall()
			change(f)
			proxy.Disconnect()
			f.in.Pods[0].Ready = false
		}},
		"the stream ends just in time": {saved: "/a", steps: func(f *fixture, proxy *fakeproxy.Proxy) {
			change(f)
			f.advance(xds.SurvivalPeriod - time.Millisecond)
			proxy.Disconnect()
		}},
		"no pod is left": {saved: "/a /b", steps: func(f *fixture, proxy *fakeproxy.Proxy) {
			proxy.Disconnect()
			f.in.Pods = nil
			change(f)
		}},
		"an operator outside the cluster": {saved: "/a /b", steps: func(f *fixture, _ *fakeproxy.Proxy) {
			f.options.OutsideCluster = true
			f.newLeader()
			change(f)
		}},
		"survived as the fallback of a rejection": {saved: "/a /b", steps: func(f *fixture, proxy *fakeproxy.Proxy) {
			change(f)
			f.setRoutes(route("a"), route("b"), route("bad", unsupported))
			proxy.Disconnect()
			f.wantSaved("/a")
			f.connect("b")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(_ *testing.T, f *fixture) {
				c.steps(f, f.serving(route("a")))
				f.advance(time.Minute)
				f.wantSaved(c.saved)
			})
		})
	}
}

func TestSavingKeepsUpWithConstantChanges(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		f.serving(route("a"))
		published := map[string]time.Time{f.result.Delivery.Version: time.Now().Add(-xds.SurvivalPeriod)}
		for i := range 30 {
			f.in.Message = new(fmt.Sprint(i))
			f.sync()
			published[f.result.Delivery.Version] = time.Now()
			f.advance(time.Second)
			age := time.Since(published[must(xds.Load(f.in.Stored.SavedConfig)).Version()])
			if age < xds.SurvivalPeriod || age > 2*xds.SurvivalPeriod {
				t.Fatalf("after %d changes, the saved configuration is %s old", i+1, age)
			}
		}
	})
}

func TestRemovalsAreSavedWithoutAProxy(t *testing.T) {
	for name, c := range accessChanges {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				f.serving(route("a"), c.before).Disconnect()
				f.setRoutes(append([]model.Route{route("a"), route("new")}, c.after...)...)
				f.wantSaved(cmp.Or(c.savedPaths, c.paths))
				for _, routes := range must(xds.Load(f.in.Stored.SavedConfig)).Resources()[fakeproxy.Routes] {
					if bytes.Contains(routes.GetValue(), []byte("revoked")) {
						t.Error("the revoked key is saved")
					}
				}
				f.wantClosedRules("")
			})
		})
	}
	t.Run("a private key", func(t *testing.T) {
		runFixture(t, func(t *testing.T, f *fixture) {
			f.setSource(sourceWithKey("key"))
			f.connect("a").Disconnect()
			f.setRoutes(route("a"))
			if secrets := must(xds.Load(f.in.Stored.SavedConfig)).Resources()[fakeproxy.Secrets]; len(secrets) > 0 {
				t.Errorf("%d secrets are saved", len(secrets))
			}
		})
	})
	for name, then := range map[string]func(*fixture){
		"a grant": func(*fixture) {},
		"a grant, by a new leader that has nothing to send": func(f *fixture) {
			f.newLeader()
			f.setHold(ReasonPaused)
			f.wantNothingServed()
		},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(_ *testing.T, f *fixture) {
				f.serving(route("a"), route("b", needsGrant)).Disconnect()
				f.setRoutes(route("a"), route("b"))
				then(f)
				f.wantSaved("/a /b")
				f.withdrawGrant()
				f.wantSaved("/a /b=500")
			})
		})
	}
}
