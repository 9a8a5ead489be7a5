// Package wait lets tests wait on conditions.
package wait

import (
	"fmt"
	"testing"
	"time"
)

// Within polls until check returns nil, and fails the test with its last error after the timeout.
func Within(t testing.TB, timeout time.Duration, check func() error) {
	t.Helper()
	deadline := time.Now().Add(timeout)
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 150*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", timeout, err)
		}
		time.Sleep(pause)
	}
}

// For is Within with a timeout long enough that only a real failure exceeds it.
func For(t testing.TB, check func() error) {
	t.Helper()
	Within(t, 90*time.Second, check)
}

// That returns nil if ok is true, and otherwise an error with the formatted message.
func That(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}
