// Package manager starts and stops a process's components in order, elects a leader, and serves probes and metrics.
package manager

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/klog/v2"
)

// A Component is one long-running part of the process.
type Component struct {
	Name string
	// Run runs until its context is cancelled, and returns only after all its work has finished. It calls started when the next
	// component may start. Returning before the context is cancelled is fatal to the process.
	Run func(ctx context.Context, started func()) error
}

// Run starts the components in order. When the context is cancelled or a component fails, Run stops the components one at a
// time in reverse order, and returns their errors.
func Run(ctx context.Context, components ...Component) error {
	if len(components) == 0 {
		<-ctx.Done()
		return nil
	}
	first := components[0]
	logger := klog.FromContext(ctx).WithValues("component", first.Name)

	// The first component keeps running until the later ones have stopped. If it fails, the later ones are stopped.
	own, stop := context.WithCancel(klog.NewContext(context.WithoutCancel(ctx), logger))
	defer stop()
	rest, stopRest := context.WithCancel(ctx)
	defer stopRest()

	started := make(chan struct{})
	result := make(chan error, 1)
	go func() {
		defer stopRest()
		err := first.Run(own, sync.OnceFunc(func() { close(started) }))
		switch {
		case own.Err() != nil && errors.Is(err, context.Canceled):
			err = nil
		case own.Err() == nil && err == nil:
			err = errors.New("stopped unexpectedly")
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", first.Name, err)
		}
		result <- err
	}()

	var restErr error
	select {
	case <-started:
		logger.V(1).Info("Started")
		restErr = Run(rest, components[1:]...)
	case <-rest.Done():
	}
	stop()
	defer logger.V(1).Info("Stopped")
	return errors.Join(restErr, <-result)
}
