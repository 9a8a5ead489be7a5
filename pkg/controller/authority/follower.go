package authority

import (
	"context"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/pki"
)

// A Follower reads the CA that the leader stores. It runs on every replica.
type Follower struct {
	Config
	// Changed is called whenever Current has a new value.
	Changed func()
	current atomic.Pointer[pki.Authority]
}

// Current returns the last valid CA that was stored, or nil.
func (f *Follower) Current() *pki.Authority { return f.current.Load() }

// Run follows the Secret until the context ends. It does not wait for the Secret to exist, since no replica may lead yet.
func (f *Follower) Run(ctx context.Context, started func()) error {
	informer := f.newInformer()
	read := func(secret *corev1.Secret) {
		if authority, err := pki.ParseAuthority(secret.Data[bundleKey], secret.Data[keysKey], f.Lifetime); err == nil {
			f.current.Store(authority)
			f.Changed()
		}
	}
	handler, err := informer.AddTypedEventHandler(coreinformers.SecretHandlerFuncs{
		AddFunc:    read,
		UpdateFunc: func(_, secret *corev1.Secret) { read(secret) },
	})
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	if cache.WaitFor(ctx, "", handler.HasSyncedChecker()) {
		started()
	}
	<-ctx.Done()
	return nil
}
