// Command gatehouse is the operator.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/version"
)

func main() {
	o, err := parseOptions(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gatehouse:", err)
		os.Exit(2)
	}
	if o.version {
		fmt.Println("gatehouse", version.String())
		return
	}
	if os.Getenv("GOGC") == "" {
		// Nearly all of the heap is informer caches. With Go's default, the heap would grow to twice their size.
		debug.SetGCPercent(50)
	}
	if o.pprofAddress == "" {
		// The heap profile keeps every call stack that it has sampled, so its memory grows.
		runtime.MemProfileRate = 0
	}
	if o.logFormat == "json" {
		// Verbosity n in klog corresponds to level -n in slog.
		klog.SetSlogLogger(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.Level(-o.verbosity)})))
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // A second signal then ends the process immediately.
	if err := run(ctx, o); err != nil {
		klog.ErrorS(err, "Gatehouse stopped")
		klog.FlushAndExit(klog.ExitFlushTimeout, 1)
	}
	klog.Flush()
}
