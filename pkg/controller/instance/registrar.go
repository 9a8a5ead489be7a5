package instance

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/registry"
)

const (
	// registrarWorkers is high because the workers mostly wait, and a name on which the server hangs blocks one of them.
	registrarWorkers = 32
	// dnsRecheckInterval is how often a name is checked again while it is taken or its records differ.
	dnsRecheckInterval = 30 * time.Second
)

// A Registry holds the DNS names of instances. *registry.Zone implements it.
type Registry interface {
	Name(namespace, name string) string
	Check(ctx context.Context, record registry.Record) error
	Ensure(ctx context.Context, record registry.Record, reclaim bool) error
	Remove(ctx context.Context, record registry.Record) error
}

type dnsAction int

const (
	actionEnsure dnsAction = iota
	// actionReclaim is actionEnsure for a name that was registered before.
	actionReclaim
	actionCheck
	actionRemove
)

// A dnsJob is the action that is wanted for one instance.
type dnsJob struct {
	action   dnsAction
	record   registry.Record
	progress jobProgress
}

// A jobProgress says how the last attempt at a job went.
type jobProgress struct {
	done bool
	err  error
	// first is true if this process has had no earlier job for the instance.
	first bool
}

// The registrar calls the registry from its own queue, so that no sync of an instance waits for DNS.
type registrar struct {
	registry        Registry
	resync          time.Duration
	queue           *controller.Loop[cache.ObjectName]
	enqueueInstance func(cache.ObjectName)

	mu   sync.Mutex
	jobs map[cache.ObjectName]*dnsJob
	// orphans are the records of instances that went without their finalizer, oldest first.
	// The API server ignores a finalizer that is added while it is already handling the deletion.
	orphans map[cache.ObjectName][]registry.Record
}

func newRegistrar(config Config, enqueueInstance func(cache.ObjectName)) *registrar {
	r := &registrar{
		registry:        config.Registry,
		resync:          config.Resync,
		enqueueInstance: enqueueInstance,
		jobs:            map[cache.ObjectName]*dnsJob{},
		orphans:         map[cache.ObjectName][]registry.Record{},
	}
	options := config.Queue
	options.Workers = registrarWorkers
	// A DNS update is atomic and safe to repeat, so a dead server need not delay a failover.
	options.ShutdownGrace = 0
	r.queue = controller.NewLoop("dns", options, r.syncHandler)
	return r
}

// request asks for an action and returns its progress so far. The instance is queued whenever the progress changes.
func (r *registrar) request(key cache.ObjectName, action dnsAction, record registry.Record) jobProgress {
	r.mu.Lock()
	defer r.mu.Unlock()
	last := r.jobs[key]
	if last != nil && last.record.UID != record.UID {
		r.addOrphan(key, last)
	}
	next := &dnsJob{action: action, record: record, progress: jobProgress{first: last == nil}}
	if last != nil && reflect.DeepEqual(last.record, record) && (last.action == actionRemove) == (action == actionRemove) {
		if last.action == action {
			return last.progress
		}
		next.progress = last.progress // the zone should still hold the same records
	}
	r.jobs[key] = next
	r.queue.AddUrgent(key)
	return next.progress
}

// instanceGone drops the job of a deleted instance, and removes its records if the finalizer had no chance to.
func (r *registrar) instanceGone(key cache.ObjectName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.jobs[key]; last != nil {
		r.addOrphan(key, last)
		delete(r.jobs, key)
	}
}

// addOrphan needs the lock.
func (r *registrar) addOrphan(key cache.ObjectName, last *dnsJob) {
	if last.action == actionEnsure || last.action == actionReclaim {
		r.orphans[key] = append(r.orphans[key], last.record)
		r.queue.AddUrgent(key)
	}
}

// removeOrphans removes the oldest records that wait under the key.
func (r *registrar) removeOrphans(ctx context.Context, key cache.ObjectName, records []registry.Record) error {
	for _, record := range records {
		if err := r.registry.Remove(ctx, record); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.orphans[key] = r.orphans[key][len(records):]
	if len(r.orphans[key]) == 0 {
		delete(r.orphans, key)
	}
	return nil
}

// forget drops the job of the instance with the UID, and leaves that instance's records as they are.
func (r *registrar) forget(key cache.ObjectName, uid types.UID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.jobs[key]; last != nil && last.record.UID != string(uid) {
		r.addOrphan(key, last)
	}
	delete(r.jobs, key)
}

// syncHandler never runs twice at once for one key, so a removal cannot overtake the registration before it.
func (r *registrar) syncHandler(ctx context.Context, key cache.ObjectName) error {
	r.mu.Lock()
	job := r.jobs[key]
	orphans := r.orphans[key]
	r.mu.Unlock()

	err := r.removeOrphans(ctx, key, orphans)
	if job == nil {
		return err
	}
	if err == nil {
		err = r.run(ctx, job)
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil // the operator is shutting down, which says nothing about the server
	}

	r.mu.Lock()
	changed := !job.progress.done || fmt.Sprint(job.progress.err) != fmt.Sprint(err)
	job.progress.done = true
	job.progress.err = err
	r.mu.Unlock()
	if changed {
		r.enqueueInstance(key)
	}

	switch {
	case errors.Is(err, registry.ErrConflict), errors.Is(err, registry.ErrDiffers):
		r.queue.AddAfter(key, min(r.resync, dnsRecheckInterval))
	case err != nil:
		return err
	case job.action != actionRemove:
		r.queue.AddAfter(key, wait.Jitter(r.resync/2, 1))
	}
	return nil
}

func (r *registrar) run(ctx context.Context, job *dnsJob) error {
	switch job.action {
	case actionCheck:
		return r.registry.Check(ctx, job.record)
	case actionRemove:
		return r.registry.Remove(ctx, job.record)
	}
	return r.registry.Ensure(ctx, job.record, job.action == actionReclaim)
}
