// Package authority stores the certificate authority (CA) in a Secret in the operator's namespace, and renews it.
package authority

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/pki"
)

const (
	secretName = "gatehouse-ca"
	bundleKey  = "ca.crt"
	keysKey    = "ca.key"
)

// Config holds the controller's dependencies and settings.
type Config struct {
	Client    kubernetes.Interface
	Namespace string
	// Lifetime is how long the certificates that the CA signs are valid.
	Lifetime time.Duration
	Queue    controller.Options
}

func (c Config) newInformer() coreinformers.SecretIndexInformer {
	return coreinformers.NewTypedFilteredSecretInformer(c.Client, c.Namespace, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, secretName).String()
	})
}

// A Controller creates, repairs and renews the CA's Secret.
type Controller struct {
	Config
	loop    *controller.Loop[cache.ObjectName]
	current atomic.Pointer[pki.Authority]
	changed func()
}

// New returns a controller.
func New(config Config) *Controller {
	c := &Controller{Config: config}
	config.Queue.Workers = 1
	c.loop = controller.NewLoop("authority", config.Queue, c.syncHandler)
	return c
}

// Current returns the stored CA. It returns nil until the first successful sync.
func (c *Controller) Current() *pki.Authority { return c.current.Load() }

// Run runs the controller until the context is cancelled. It calls changed whenever Current has a new value.
func (c *Controller) Run(ctx context.Context, changed func()) error {
	c.changed = changed
	key := cache.NewObjectName(c.Namespace, secretName)
	informer := c.newInformer()
	if _, err := informer.AddTypedEventHandler(coreinformers.SecretHandlerFuncs{
		AddFunc:    func(*corev1.Secret) { c.loop.Add(key) },
		UpdateFunc: func(_, _ *corev1.Secret) { c.loop.Add(key) },
		DeleteFunc: func(coreinformers.DeletedSecret) { c.loop.Add(key) },
	}); err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	// Start the first sync only after the watch has started. Otherwise a deletion right after that sync would be missed.
	if cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
		c.loop.Add(key)
	}
	c.loop.Run(ctx)
	return nil
}

func (c *Controller) syncHandler(ctx context.Context, key cache.ObjectName) error {
	// Read from the API server, because a stale cache could restore an older CA. This sync is rare, so the request is cheap.
	secrets := c.Client.CoreV1().Secrets(key.Namespace)
	secret, err := secrets.Get(ctx, key.Name, metav1.GetOptions{})
	missing := apierrors.IsNotFound(err)
	if missing {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	} else if err != nil {
		return err
	}

	authority, err := c.desiredAuthority(ctx, secret)
	if err != nil {
		return err
	}
	if !bytes.Equal(secret.Data[bundleKey], authority.Bundle()) || !bytes.Equal(secret.Data[keysKey], authority.Keys()) {
		secret.Data = map[string][]byte{bundleKey: authority.Bundle(), keysKey: authority.Keys()}
		if missing {
			_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
		} else {
			_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
		}
		if err != nil {
			return fmt.Errorf("storing the CA: %w", err)
		}
		klog.FromContext(ctx).Info("Stored the CA", "nextRenewal", authority.RenewAt())
	}

	// Use a CA only after it is stored, because the next leader must trust every certificate that this one signs.
	if !authority.Equal(c.Current()) {
		c.current.Store(authority)
		c.changed()
	}
	c.loop.AddAfter(key, time.Until(authority.RenewAt()))
	return nil
}

// desiredAuthority returns the CA that the Secret should hold, renewed if it is due. It prefers the stored CA. If that is
// missing or invalid, it uses the CA in memory, which every proxy already trusts. It creates a CA only as a last resort.
func (c *Controller) desiredAuthority(ctx context.Context, secret *corev1.Secret) (*pki.Authority, error) {
	authority, err := pki.ParseAuthority(secret.Data[bundleKey], secret.Data[keysKey], c.Lifetime)
	if err != nil {
		if len(secret.Data) > 0 {
			klog.FromContext(ctx).Info("Replacing an invalid CA", "cause", err)
		}
		authority = c.Current()
	}
	if authority == nil {
		return pki.NewAuthority(c.Lifetime, time.Now())
	}
	return authority.Renew(time.Now())
}
