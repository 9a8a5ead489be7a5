//go:build envoy

package envoy_test

import (
	"context"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/wait"
)

func TestNotReadyUntilConfigured(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// The operator's informers have not synced yet.
	server, _ := r.startOperator(nil)
	r.startProxy().await(t, "no saved configuration")
	if got := r.get(r.probePort, envoy.ReadyPath); strings.HasPrefix(got, "200") || r.connections.Load() > 0 {
		t.Errorf("readiness answers %q", got)
	}
	r.gateway = xds.NewProxyGroup(r.messageSnapshot("late"), xds.History{}, r)
	server.Add(identity, r.gateway)
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
	if got := r.get(r.port, "/"); got != "200 late" {
		t.Errorf("ready, and it answers %q", got)
	}
}

func TestTheSavedConfigurationIsServedUntilTheOperatorHasTheInstance(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.save(r.messageSnapshot("saved"))
	server, _ := r.startOperator(nil)
	r.startProxy()
	r.awaitResponse(r.port, "/", "200 saved")
	r.save(r.messageSnapshot("saved later"))
	r.awaitResponse(r.port, "/", "200 saved later")

	server.Add(identity, xds.NewProxyGroup(r.messageSnapshot("live"), xds.History{}, r))
	r.awaitResponse(r.port, "/", "200 live")
}

func TestASavedConfigurationNeverReplacesALiveOne(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.save(r.messageSnapshot("old"))
	log := r.startProxy()
	r.awaitResponse(r.port, "/", "200 old")
	_, stop := r.startOperator(r.messageSnapshot("new"))
	r.awaitResponse(r.port, "/", "200 new")
	stop()
	log.await(t, "Envoy keeps what it has")
	if got := r.get(r.port, "/"); got != "200 new" {
		t.Errorf("it answers %q", got)
	}

	r.save(r.messageSnapshot("from outside"))
	r.mount("operator", nil)
	r.awaitResponse(r.port, "/", "200 from outside")
}

func TestAnOperatorRestartSendsNothingToEnvoy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, stop := r.startOperator(r.messageSnapshot("same"))
	r.startProxy()
	r.awaitAcknowledged()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
	before := r.stats("ds_update_success")
	stop()
	r.startOperator(r.messageSnapshot("same"))
	r.awaitAcknowledged()
	if after := r.stats("ds_update_success"); !slices.Equal(before, after) {
		t.Errorf("Envoy was sent something: %v, then %v", before, after)
	}
}

func TestAPartlyAppliedRejectionIsRolledBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startOperator(r.messageSnapshot("good"))
	r.startProxy()
	r.awaitAcknowledged()

	taken := freePort(t)
	free := freePort(t)
	defer must(new(net.ListenConfig).Listen(t.Context(), "tcp", r.address(taken))).Close()
	r.gateway.Publish(r.messageSnapshot("bad", taken, free))
	wait.For(t, func() error {
		state := r.gateway.State()
		return wait.That(state.RolledBack && strings.Contains(state.Rejection, "Address already in use"), "%+v", state)
	})
	r.awaitResponse(r.port, "/", "200 good")
	wait.For(t, func() error {
		got := r.get(free, "/")
		return wait.That(strings.Contains(got, "refused"), "the other new listener answers %q", got)
	})

	r.gateway.Publish(r.messageSnapshot("fixed", free))
	r.awaitAcknowledged()
	r.awaitResponse(free, "/", "200 fixed")
	if rejections := r.rejections.Load(); rejections != 1 {
		t.Errorf("it was rejected %d times", rejections)
	}
}

func TestAListenerThatARejectedUpdateHasRemovedComesBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	removed := freePort(t)
	r.startOperator(r.messageSnapshot("good", removed))
	r.startProxy()
	r.awaitAcknowledged()

	taken := freePort(t)
	defer must(new(net.ListenConfig).Listen(t.Context(), "tcp", r.address(taken))).Close()
	r.gateway.Publish(r.messageSnapshot("bad", taken))
	wait.For(t, func() error { return wait.That(r.gateway.State().RolledBack, "nothing was rolled back") })
	r.awaitResponse(removed, "/", "200 good")
}

func TestKeepalivesFindASilentlyDroppedConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// The relay's first connection drops all data once silent is set, and is never closed.
	middle := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer middle.Close()
	var silent atomic.Bool
	go func() {
		for mute := &silent; ; mute = new(atomic.Bool) {
			agent, err := middle.Accept()
			if err != nil {
				return
			}
			operator := must(new(net.Dialer).DialContext(context.Background(), "tcp", r.xdsAddress))
			context.AfterFunc(t.Context(), func() {
				agent.Close()
				operator.Close()
			})
			go func() { _, _ = io.Copy(muted{operator, mute}, agent) }()
			go func() { _, _ = io.Copy(muted{agent, mute}, operator) }()
		}
	}()
	r.mount("operator", []byte(middle.Addr().String()))
	r.startOperator(r.messageSnapshot("before"))
	r.startProxy()
	r.awaitAcknowledged()

	silent.Store(true)
	r.gateway.Publish(r.messageSnapshot("after"))
	r.awaitResponse(r.port, "/", "200 after")
	r.awaitAcknowledged()
	if connections := r.connections.Load(); connections != 2 {
		t.Errorf("%d connections", connections)
	}
}

type muted struct {
	io.Writer
	mute *atomic.Bool
}

func (m muted) Write(p []byte) (int, error) {
	if m.mute.Load() {
		return len(p), nil
	}
	return m.Writer.Write(p)
}

// By default, a gRPC server closes the stream at Envoy's third ping.
func TestPingsCloseNoStream(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.startOperator(r.messageSnapshot("steady"))
	r.startProxy()
	r.awaitAcknowledged()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
	wait.For(t, func() error {
		uptime := r.stats("envoy_server_uptime")[0]
		return wait.That(must(strconv.Atoi(strings.Fields(uptime)[1])) >= 25, "%s", uptime)
	})
	if connections := r.connections.Load(); connections != 1 {
		t.Errorf("%d connections", connections)
	}
}
