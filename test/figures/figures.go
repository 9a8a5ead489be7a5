// Package figures helps benchmarks measure and report.
package figures

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Quantiles reports the median and p99 of the samples.
func Quantiles(b *testing.B, name string, samples []time.Duration) {
	slices.Sort(samples)
	for _, percent := range []int{50, 99} {
		b.ReportMetric(samples[(len(samples)-1)*percent/100].Seconds()*1000, fmt.Sprintf("%s-p%d-ms", name, percent))
	}
}

// InParallel runs work(0) to work(n-1) on 8 goroutines, and returns how long that took.
func InParallel(t testing.TB, n int, work func(i int) error) time.Duration {
	t.Helper()
	var next atomic.Int64
	var all sync.WaitGroup
	start := time.Now()
	for range 8 {
		all.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && !t.Failed(); i = int(next.Add(1)) - 1 {
				if err := work(i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if t.Failed() {
		t.FailNow()
	}
	return time.Since(start)
}

func procFile(t testing.TB, pid int, name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// MiB returns a memory figure from /proc/PID/status, such as VmHWM or RssAnon.
func MiB(t testing.TB, pid int, line string) float64 {
	kib, _ := strconv.ParseFloat(regexp.MustCompile(line + `:\s+(\d+)`).FindStringSubmatch(procFile(t, pid, "status"))[1], 64)
	return kib / 1024
}

// CPUSeconds returns the CPU time that the process has used so far.
func CPUSeconds(t testing.TB, pid int) (seconds float64) {
	const ticksPerSecond = 100
	for _, field := range strings.Fields(procFile(t, pid, "stat"))[13:15] {
		ticks, _ := strconv.ParseFloat(field, 64)
		seconds += ticks / ticksPerSecond
	}
	return seconds
}
