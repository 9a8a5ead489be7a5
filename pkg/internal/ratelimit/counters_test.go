package ratelimit

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func hourly(namespace, name string, requests uint32) limitKey {
	return limitKey{namespace: namespace, name: name, requests: requests, period: time.Hour}
}

func wantWait(t *testing.T, c *counters, want time.Duration, hits ...hit) {
	t.Helper()
	if got := c.take(hits); got.Round(time.Millisecond) != want {
		t.Errorf("%+v must wait %v, want %v", hits, got, want)
	}
}

func flood(c *counters, key limitKey, clients int) {
	for i := range clients {
		c.take([]hit{{limit: key, client: fmt.Sprint("flood ", i)}})
	}
}

func TestABucketRefillsEvenly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCounters(maxSize)
		h := hit{limit: hourly("a", "l", 3)}
		for range 3 {
			wantWait(t, c, 0, h)
		}
		wantWait(t, c, 20*time.Minute, h)
		time.Sleep(15 * time.Minute)
		wantWait(t, c, 5*time.Minute, h)
		time.Sleep(5 * time.Minute)
		wantWait(t, c, 0, h)
		wantWait(t, c, 20*time.Minute, h)

		time.Sleep(24 * time.Hour)
		for range 3 {
			wantWait(t, c, 0, h)
		}
		wantWait(t, c, 20*time.Minute, h)
	})
}

func TestARefusedRequestTakesNoTokenAndWaitsForEveryLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCounters(maxSize)
		one := hit{limit: hourly("a", "one", 1)}
		two := hit{limit: hourly("a", "two", 2)}
		wantWait(t, c, 0, two, one)
		wantWait(t, c, time.Hour, two, one)
		wantWait(t, c, 0, two)
		wantWait(t, c, 30*time.Minute, two)
		wantWait(t, c, time.Hour, one, two)
	})
}

func TestALimitForgetsOnlyItsOwnLeastRecentClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCounters(maxSize)
		flooded := hourly("a", "flooded", 1)
		idle := hit{limit: flooded, client: "idle"}
		insistent := hit{limit: flooded, client: "insistent"}
		other := hit{limit: hourly("a", "other", 1), client: "idle"}
		wantWait(t, c, 0, insistent, other)
		wantWait(t, c, 0, idle)
		flood(c, flooded, maxClients-2)
		wantWait(t, c, time.Hour, insistent)
		flood(c, flooded, maxClients-1)
		wantWait(t, c, time.Hour, insistent)
		wantWait(t, c, time.Hour, other)
		wantWait(t, c, 0, idle)
	})
}

func TestTheLargestLimitOfTheLargestNamespaceGivesWay(t *testing.T) {
	for name, shape := range map[string]struct {
		limits, clients int
		keepsSmallLimit bool
	}{
		"many clients": {limits: 5, clients: 2000, keepsSmallLimit: true},
		"many limits":  {limits: 2000, clients: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCounters(1000)
				modest := hourly("modest", "l", 1)
				flood(c, modest, 400)
				small := hit{limit: hourly("greedy", "small", 1)}
				wantWait(t, c, 0, small)
				for i := range shape.limits {
					flood(c, hourly("greedy", fmt.Sprint(i), 1), shape.clients)
				}
				if used := len(c.buckets) + limitSize*len(c.limits); used != c.size || used > c.capacity {
					t.Errorf("the size is %d, recorded as %d", used, c.size)
				}
				for i := range 400 {
					wantWait(t, c, time.Hour, hit{limit: modest, client: fmt.Sprint("flood ", i)})
				}
				if shape.keepsSmallLimit {
					wantWait(t, c, time.Hour, small)
				}
			})
		})
	}
}

func TestCleanUpFreesOnlyFullBuckets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCounters(maxSize)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go cleanUp(ctx, c)
		slow := hit{limit: hourly("a", "slow", 1)}
		wantWait(t, c, 0, slow)
		flood(c, hourly("b", "fast", 3600), 100)

		time.Sleep(2 * cleanupInterval)
		synctest.Wait()
		wantWait(t, c, time.Hour-2*cleanupInterval, slow)
		if c.size != 1+limitSize || len(c.namespaces) != 1 {
			t.Errorf("the size is %d in %d namespaces", c.size, len(c.namespaces))
		}
	})
}

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryIsBoundedAndGivenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := liveHeap()
		c := newCounters(maxSize)
		long := strings.Repeat("x", 1024)
		for i := range maxSize + maxSize/4 {
			c.take([]hit{{limit: hourly("a", fmt.Sprint(i%40), 1), client: fmt.Sprint(i, long)}})
		}
		full := liveHeap() - before
		time.Sleep(2 * time.Hour)
		c.removeFull()
		empty := liveHeap() - before
		t.Logf("the counts take %d KiB at most, and %d KiB afterwards", full>>10, empty>>10)
		if full > 48<<20 || empty > 256<<10 || c.size != 0 {
			t.Errorf("want at most 48 MiB and then 256 KiB; the size is %d", c.size)
		}
	})
}
