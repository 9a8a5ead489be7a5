package proxyconfig

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/fakeproxy"
)

func invalidSource() Source {
	return Source{Kind: SourceGateway, Gateway: &GatewaySource{Ports: []model.Port{model.PlainPort(70000)}}}
}

func TestFirstSync(t *testing.T) {
	readyPod := []Pod{{Name: "a", Ready: true}}
	for name, c := range map[string]struct {
		source  Source
		hold    Reason
		pods    []Pod
		options Options
		phase   Phase
		reason  Reason
		served  bool
		saved   bool
	}{
		"no Gateway":  {source: Source{Kind: SourceNone}, phase: Pending, reason: ReasonNoReadyProxy, served: true, saved: true},
		"unready pod": {source: sourceWith(), pods: []Pod{{Name: "a"}}, phase: Pending, reason: ReasonNoReadyProxy, served: true},
		"ready pod":   {source: sourceWith(), pods: readyPod, phase: Pending, reason: ReasonAwaitingAcknowledgement, served: true},
		"paused":      {source: sourceWith(), hold: ReasonPaused, phase: Held, reason: ReasonPaused},
		"deleting":    {source: unknown, hold: ReasonDeleting, phase: Held, reason: ReasonDeleting},
		"no Service":  {source: sourceWith(), hold: ReasonServiceNotApplied, phase: Held, reason: ReasonServiceNotApplied},
		"invalid":     {source: invalidSource(), phase: Held, reason: ReasonInvalid},
		"unknown":     {source: unknown, hold: ReasonPaused, phase: Held, reason: ReasonSourceUnknown},
		"outside the cluster": {
			source: sourceWith(), pods: readyPod, options: Options{OutsideCluster: true, MaxSavedBytes: 1 << 20},
			phase: Pending, reason: ReasonNotObserved, served: true, saved: true,
		},
		"too large outside the cluster": {
			source: sourceWith(), pods: readyPod, options: Options{OutsideCluster: true, MaxSavedBytes: 1},
			phase: Held, reason: ReasonTooLarge, served: true,
		},
		"too large inside the cluster": {
			source: sourceWith(), options: Options{MaxSavedBytes: 1},
			phase: Pending, reason: ReasonNoReadyProxy, served: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				if c.options != (Options{}) {
					f.options = c.options
					f.newLeader()
				}
				f.in.Hold = c.hold
				f.in.Pods = c.pods
				f.setSource(c.source)
				f.wantState(c.phase, c.reason)
				r := f.result
				if r.Published != c.served || r.Delivery.Served != c.served || (r.Saved.Data != nil) != c.saved || r.State.Source != c.source {
					t.Errorf("the result is %+v", r)
				}
				if (r.BuildError != nil) != (c.reason == ReasonInvalid) {
					t.Errorf("the build error is %v", r.BuildError)
				}
			})
		})
	}
}

func TestChangeIsAppliedOnceEveryProxyAcknowledges(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		fast := f.serving(route("old"))
		slow := f.connect("b")
		oldVersion := f.result.Delivery.Version
		fast.Stall()
		slow.Stall()

		f.setRoutes(route("old"), route("new"))
		f.wantState(Pending, ReasonAwaitingAcknowledgement)
		f.wantSaved("/old")
		if f.result.Saved.Current {
			t.Error("an older saved configuration counts as current")
		}

		fast.Resume()
		f.survive()
		f.wantState(Pending, ReasonAwaitingAcknowledgement)
		f.wantSaved("/new /old")
		d := f.result.Delivery
		if d.Connected != 2 || d.Acknowledged != 1 || d.PodVersions["a"] != d.Version || d.PodVersions["b"] != oldVersion || !f.result.Saved.Current {
			t.Errorf("the result is %+v", f.result)
		}

		slow.Resume()
		f.settle()
		f.wantState(Applied, "")
		f.wantServed(slow, "/new /old")

		slow.Disconnect()
		f.settle()
		f.wantState(Pending, ReasonAwaitingAcknowledgement)
	})
}

func TestOnlyReadyPodsCount(t *testing.T) {
	// Pod a has acknowledged the configuration, pod b is connected and has not, and pod c is not connected.
	for name, c := range map[string]struct {
		pods                           []Pod
		ready, connected, acknowledged int
		phase                          Phase
		reason                         Reason
	}{
		"all are ready": {
			pods:  []Pod{{Name: "a", Ready: true}, {Name: "b", Ready: true}, {Name: "c", Ready: true}},
			ready: 3, connected: 2, acknowledged: 1, phase: Pending, reason: ReasonAwaitingAcknowledgement,
		},
		"unready pods are not waited for": {
			pods:  []Pod{{Name: "a", Ready: true}, {Name: "b"}, {Name: "c"}},
			ready: 1, connected: 1, acknowledged: 1, phase: Applied,
		},
		"an unready pod does not stand in for a ready one": {
			pods:  []Pod{{Name: "a"}, {Name: "c", Ready: true}},
			ready: 1, phase: Pending, reason: ReasonAwaitingAcknowledgement,
		},
		"streams without pods": {phase: Pending, reason: ReasonNoReadyProxy},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				f.serving(route("old"))
				f.connect("b").Stall()
				f.in.Pods = c.pods
				f.setRoutes(route("new"))
				f.wantState(c.phase, c.reason)
				if d := f.result.Delivery; d.Ready != c.ready || d.Connected != c.connected || d.Acknowledged != c.acknowledged {
					t.Errorf("the delivery is %+v", d)
				}
			})
		})
	}
}

func TestEveryInputChangesTheVersion(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		seen := map[string]bool{}
		for i, change := range []func(){
			func() { f.in.Source = Source{Kind: SourceNone} },
			func() { f.in.Message = new("") },
			func() { f.in.Message = new("hello") },
			func() { f.in.Families = model.Families{IPv6: true} },
			func() { f.in.Source = sourceWith(route("a")) },
		} {
			change()
			f.sync()
			if seen[f.result.Delivery.Version] {
				t.Errorf("change %d left the version as it was", i)
			}
			seen[f.result.Delivery.Version] = true
		}
	})
}

// holds are the ways to hold a change of routes back.
var holds = map[Reason]func(*Input){
	ReasonPaused:        func(in *Input) { in.Hold = ReasonPaused },
	ReasonDeleting:      func(in *Input) { in.Hold = ReasonDeleting },
	ReasonSourceUnknown: func(in *Input) { in.Source = unknown },
	ReasonInvalid:       func(in *Input) { in.Source = invalidSource() },
	ReasonServiceNotApplied: func(in *Input) {
		in.Hold = ReasonServiceNotApplied
		in.Families = model.Families{}
	},
}

func TestHoldKeepsTheLastAppliedConfiguration(t *testing.T) {
	for reason, hold := range holds {
		t.Run(string(reason), func(t *testing.T) {
			runFixture(t, func(_ *testing.T, f *fixture) {
				proxy := f.serving(route("old"))
				f.in.Source = sourceWith(route("old"), route("new"))
				released := f.in
				hold(&f.in)
				f.sync()
				f.wantState(Held, reason)
				f.wantServed(proxy, "/old")
				f.wantSaved("/old")

				f.newLeader()
				f.sync()
				proxy = f.connect("a")
				f.wantState(Held, reason)
				f.wantServed(proxy, "/old")
				f.wantSaved("/old")

				f.in = released
				f.sync()
				f.wantState(Applied, "")
				f.wantServed(proxy, "/new /old")
				f.survive()
				f.wantSaved("/new /old")
			})
		})
	}
}

func TestPauseWithoutAChangeStaysApplied(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		f.serving(route("a"))
		f.setHold(ReasonPaused)
		f.wantState(Applied, "")
	})
}

func TestUnknownSourceNeverServesOrSavesTheDefaultConfiguration(t *testing.T) {
	for name, source := range map[string]Source{
		"undecided":  {},
		"unknown":    unknown,
		"incomplete": {Problem: unknown.Problem, Gateway: sourceWith(route("a"), route("new")).Gateway},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				f.setSource(source)
				f.wantState(Held, ReasonSourceUnknown)
				f.wantNothingServed()
				if f.result.Saved.Data != nil {
					t.Error("a new instance saved a configuration")
				}

				proxy := f.serving(route("a"))
				f.setSource(source)
				f.wantServed(proxy, "/a")
				f.wantSaved("/a")

				f.newLeader()
				f.sync()
				f.wantServed(f.connect("a"), "/a")
				f.wantSaved("/a")
				f.wantState(Held, ReasonSourceUnknown)
			})
		})
	}
}

func TestRejectedConfigurationIsRolledBack(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		proxy := f.serving(route("a"))
		f.setRoutes(route("a"), route("bad", unsupported))
		rejection := &v1alpha1.RejectionStatus{Message: fakeproxy.RejectionMessage, RolledBack: true}
		wantRolledBack := func(proxy *fakeproxy.Proxy, rejections int) {
			t.Helper()
			f.wantState(Held, ReasonRejected)
			f.wantServed(proxy, "/a")
			f.wantSaved("/a")
			if !reflect.DeepEqual(f.result.Delivery.Rejection, rejection) || !f.result.Saved.Current || proxy.Rejections() != rejections {
				t.Errorf("after %d rejections, the result is %+v", proxy.Rejections(), f.result)
			}
		}
		wantRolledBack(proxy, 1)
		wantRolledBack(f.connect("b"), 0)

		f.setHold(ReasonPaused)
		wantRolledBack(proxy, 1)

		f.newLeader()
		f.sync()
		wantRolledBack(f.connect("a"), 0)

		f.newLeader()
		f.setHold("")
		proxy = f.connect("a")
		wantRolledBack(proxy, 0)

		f.connect("b")
		f.setRoutes(route("a"), route("fixed"))
		f.wantState(Applied, "")
		f.wantServed(proxy, "/a /fixed")
		f.survive()
		f.wantSaved("/a /fixed")
	})
}

func TestRejectionWithNothingToRollBackTo(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		f.setRoutes(route("bad", unsupported))
		f.connect("a")
		f.wantState(Held, ReasonRejected)
		if rejection := f.result.Delivery.Rejection; rejection.RolledBack || rejection.Message != fakeproxy.RejectionMessage {
			t.Errorf("the rejection is %+v", rejection)
		}
	})
}

func TestRejectedConfigurationIsRetriedAfterARollout(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		old := f.serving(route("a"))
		f.setRoutes(route("a"), route("b", unsupported))

		f.in.Pods = append(f.in.Pods, Pod{Name: "new", TemplateHash: "template-2", Ready: true})
		upgraded := f.connect("new")
		upgraded.AcceptAll()
		f.in.Pods[0].Ready = false
		f.sync()
		f.wantState(Held, ReasonRejected)
		f.wantServed(upgraded, "/a")

		old.Disconnect()
		f.in.Pods = f.in.Pods[1:]
		f.in.Pods[0].Ready = false
		f.sync()
		f.wantServed(upgraded, "/a")

		f.in.Pods[0].Ready = true
		f.sync()
		f.wantState(Applied, "")
		f.wantServed(upgraded, "/a /b")
		f.survive()
		f.wantSaved("/a /b")
	})
}

func TestRetryHappensOnceForEachTemplate(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		proxy := f.serving(route("a"))
		f.setRoutes(route("a"), route("b", unsupported))
		f.in.Pods[0].TemplateHash = "template-2"
		f.sync()
		f.sync()
		f.wantState(Held, ReasonRejected)
		if proxy.Rejections() != 2 {
			t.Errorf("the configuration was sent %d times, want 2", proxy.Rejections())
		}
	})
}

// rejectAlone has one proxy accept the routes, and then another reject them.
func (f *fixture) rejectAlone(rejecting *fakeproxy.Proxy, routes ...model.Route) (accepting *fakeproxy.Proxy) {
	f.t.Helper()
	accepting = f.connect("b")
	accepting.AcceptAll()
	rejecting.Stall()
	f.setRoutes(routes...)
	rejecting.Resume()
	f.settle()
	f.wantState(Held, ReasonRejected)
	if f.result.Delivery.Rejection.RolledBack {
		f.t.Fatal("one proxy has rolled the others back")
	}
	return accepting
}

func TestProxyThatAloneRejectsKeepsItsOwnConfiguration(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		rejecting := f.serving(route("a"))
		accepting := f.rejectAlone(rejecting, route("a"), route("b", unsupported))
		f.wantServed(rejecting, "/a")
		f.wantServed(accepting, "/a /b")
		f.survive()
		f.wantSaved("/a /b")

		rejecting.Disconnect()
		f.in.Pods = f.in.Pods[1:]
		f.settle()
		f.wantState(Applied, "")
	})
}

func TestNewLeaderServesNothingFromAnUnusableSavedConfiguration(t *testing.T) {
	forged := must(must(xds.NewSnapshot(nil)).Save(1 << 10))
	for name, c := range map[string]struct {
		damage  func(*Stored)
		isValid bool
	}{
		"missing":  {damage: func(s *Stored) { s.SavedConfig = nil }},
		"tampered": {damage: func(s *Stored) { s.SavedConfig = forged }},
		"not the data that the status records": {damage: func(s *Stored) {
			s.SavedHash = hashOf(forged)
		}},
		"damaged, with a matching hash": {damage: func(s *Stored) {
			s.SavedConfig = s.SavedConfig[:20]
			s.SavedHash = hashOf(s.SavedConfig)
		}},
		"older than the last applied one": {damage: func(s *Stored) { s.Version = "newer" }, isValid: true},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				f.serving(route("a"))
				f.newLeader()
				c.damage(&f.in.Stored)
				before := f.in.Stored
				f.setHold(ReasonPaused)
				f.wantNothingServed()
				if f.result.State.Phase == Applied || f.result.Saved.StoredIsValid != c.isValid || f.result.Saved.Current {
					t.Errorf("the result is %+v", f.result)
				}
				if after := f.in.Stored; after.Version != before.Version || after.SavedHash != before.SavedHash {
					t.Errorf("the stored version and hash became %q and %q", after.Version, after.SavedHash)
				}
				if before.Version != "newer" {
					f.wantState(Pending, ReasonNotObserved)
				}

				f.setHold("")
				if !c.isValid && f.in.Stored.SavedConfig != nil {
					t.Error("data that may hold a revoked key stays in the Secret")
				}
				f.wantServed(f.connect("a"), "/a")
				f.survive()
				f.wantSaved("/a")
			})
		})
	}
}

func TestLeaderRestoresATamperedSavedConfiguration(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		f.serving(route("a"))
		f.in.Stored.SavedConfig = must(must(xds.NewSnapshot(nil)).Save(1 << 10))
		f.setHold(ReasonPaused)
		f.wantSaved("/a")
		if f.result.Saved.StoredIsValid {
			t.Error("the tampered data counts as valid")
		}
	})
}

func TestReconnectGrace(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Input)
		phase  Phase
		reason Reason
		saved  string
	}{
		"nothing has changed": {change: func(*Input) {}, phase: Applied, saved: "/old"},
		"the grace is over": {
			change: func(in *Input) { in.Reconnecting = false },
			phase:  Pending, reason: ReasonAwaitingAcknowledgement, saved: "/old",
		},
		"the last leader had no acknowledgement": {
			change: func(in *Input) { in.Stored.Acknowledged = false },
			phase:  Pending, reason: ReasonAwaitingAcknowledgement, saved: "/old",
		},
		"a change waits for a proxy before it is saved": {
			change: func(in *Input) { in.Source = sourceWith(route("old"), route("new")) },
			phase:  Pending, reason: ReasonAwaitingAcknowledgement, saved: "/old",
		},
		"a change is saved if there is no pod": {
			change: func(in *Input) {
				in.Source = sourceWith(route("new"))
				in.Pods = nil
			},
			phase: Pending, reason: ReasonNoReadyProxy, saved: "/new",
		},
		"a change is not saved if no proxy has come in time": {
			change: func(in *Input) {
				in.Source = sourceWith(route("old"), route("new"))
				in.Reconnecting = false
			},
			phase: Pending, reason: ReasonAwaitingAcknowledgement, saved: "/old",
		},
	} {
		t.Run(name, func(t *testing.T) {
			runFixture(t, func(t *testing.T, f *fixture) {
				f.serving(route("old"))
				f.newLeader()
				f.in.Reconnecting = true
				c.change(&f.in)
				f.sync()
				f.wantState(c.phase, c.reason)
				f.wantSaved(c.saved)
				if f.result.Delivery.TrustsStoredAcks != (c.phase == Applied) {
					t.Errorf("the delivery is %+v", f.result.Delivery)
				}
			})
		})
	}
}

func TestNewLeaderRollsBackToTheSavedConfiguration(t *testing.T) {
	runFixture(t, func(_ *testing.T, f *fixture) {
		f.serving(route("a"))
		f.newLeader()
		f.in.Reconnecting = true
		f.setRoutes(route("a"), route("bad", unsupported))
		proxy := f.connect("a")
		f.wantState(Held, ReasonRejected)
		f.wantServed(proxy, "/a")
		f.wantSaved("/a")
	})
}

func TestTooLargeConfigurationIsServedAndRemovesTheSavedOne(t *testing.T) {
	runFixture(t, func(t *testing.T, f *fixture) {
		proxy := f.serving(route("a"))
		small := f.in.Stored.SavedConfig
		f.store.options.MaxSavedBytes = len(small)
		f.setRoutes(route("a", basicAuth), route("b"))
		f.wantState(Applied, "")
		f.wantServed(proxy, "/a /b")
		f.survive()
		if saved := f.result.Saved; !errors.Is(saved.Err, xds.ErrTooLarge) || saved.Data != nil || saved.Hash != "" {
			t.Errorf("the saved configuration is %+v", saved)
		}

		f.setRoutes(route("a"))
		f.survive()
		if saved := f.result.Saved; saved.Err != nil || !bytes.Equal(saved.Data, small) {
			t.Errorf("the saved configuration is %+v", saved)
		}
	})
}
