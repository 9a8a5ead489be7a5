package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
)

// These tests run on synctest's fake clock, so waiting takes no real time.

var testOptions = Options{
	Workers: 1, RetryBase: time.Second, RetryMax: 4 * time.Second, RetryQPS: 100, RetryBurst: 100, ShutdownGrace: 5 * time.Second,
}

func key(name string) cache.ObjectName { return cache.NewObjectName("ns", name) }

func runFor(t *testing.T, loop *Loop[cache.ObjectName], d time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	loop.Run(ctx)
}

func TestUrgentKeysGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []string
		loop := NewLoop("", testOptions, func(_ context.Context, key cache.ObjectName) error {
			order = append(order, key.Name)
			return nil
		})
		for _, name := range []string{"a", "b", "c", "a"} {
			loop.Add(key(name))
		}
		loop.AddUrgent(key("repair"))
		loop.AddUrgent(key("c"))
		loop.Add(key("repair"))
		runFor(t, loop, time.Minute)
		if !slices.Equal(order, []string{"repair", "c", "a", "b"}) {
			t.Error(order)
		}
	})
}

func TestUrgentKeysDoNotStarveOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		syncs := map[string]int{}
		var loop *Loop[cache.ObjectName]
		loop = NewLoop("", testOptions, func(_ context.Context, key cache.ObjectName) error {
			syncs[key.Name]++
			time.Sleep(100 * time.Millisecond)
			if key.Name == "busy" {
				loop.AddUrgent(key)
			}
			return nil
		})
		loop.AddUrgent(key("busy"))
		loop.Add(key("new"))
		loop.AddAfter(key("retry"), time.Second)
		runFor(t, loop, 5*time.Second)
		if syncs["new"] != 1 || syncs["retry"] != 1 {
			t.Errorf("the syncs are %v, want one of each key with normal priority", syncs)
		}
	})
}

func TestRetriesBackOffWithoutLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var tries []int
		loop := NewLoop("", testOptions, func(context.Context, cache.ObjectName) error {
			tries = append(tries, int(time.Since(began).Seconds()))
			return errors.New("transient")
		})
		loop.Add(key("a"))
		runFor(t, loop, 200*time.Second)
		if !slices.Equal(tries[:6], []int{0, 1, 3, 7, 11, 15}) || tries[len(tries)-1] != 199 {
			t.Error(tries)
		}
	})
}

func TestRetriesShareABucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		options := testOptions
		options.RetryQPS = 2
		options.RetryBurst = 5
		loop := NewLoop("", options, func(context.Context, cache.ObjectName) error {
			tries++
			return errors.New("transient")
		})
		for i := range 50 {
			loop.Add(key(fmt.Sprint(i)))
		}
		runFor(t, loop, 10250*time.Millisecond)
		if tries != 50+5+20 {
			t.Errorf("%d tries", tries)
		}
	})
}

func TestShutdownWaitsOnlyForRunningSyncs(t *testing.T) {
	for work, want := range map[time.Duration]string{3 * time.Second: "a finished, 3s", time.Hour: "a cancelled, 6s"} {
		synctest.Test(t, func(t *testing.T) {
			var got string
			loop := NewLoop("", testOptions, func(ctx context.Context, key cache.ObjectName) error {
				select {
				case <-time.After(work):
					got += key.Name + " finished, "
				case <-ctx.Done():
					got += key.Name + " cancelled, "
				}
				return nil
			})
			loop.Add(key("a"))
			loop.Add(key("b"))
			began := time.Now()
			runFor(t, loop, time.Second)
			got += time.Since(began).String()
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestEarliestDelayCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var syncs []time.Duration
		loop := NewLoop("", testOptions, func(context.Context, cache.ObjectName) error {
			syncs = append(syncs, time.Since(began))
			return nil
		})
		loop.AddAfter(key("a"), 20*time.Second)
		loop.AddAfter(key("a"), 10*time.Second)
		runFor(t, loop, time.Minute)
		if !slices.Equal(syncs, []time.Duration{10 * time.Second}) {
			t.Errorf("synced after %v, want once after 10s", syncs)
		}
	})
}

func TestSyncsAreCountedByResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := prometheus.NewRegistry()
		options := testOptions
		options.Metrics = registry
		attempts := 0
		loop := NewLoop("", options, func(ctx context.Context, _ cache.ObjectName) error {
			attempts++
			switch attempts {
			case 1, 2:
				return fmt.Errorf("writing: %w", apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("stale")))
			case 3:
				// A sync that hangs is cancelled and retried.
				<-ctx.Done()
				return ctx.Err()
			}
			return nil
		})
		loop.Add(key("a"))
		runFor(t, loop, 2*syncTimeout)

		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]float64{}
		for _, metric := range families[0].GetMetric() {
			got[metric.GetLabel()[1].GetValue()] = metric.GetCounter().GetValue()
		}
		if want := map[string]float64{"conflict": 2, "error": 1, "success": 1}; !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
