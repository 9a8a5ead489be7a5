package instance

import (
	"bytes"
	"crypto/sha256"
	"time"

	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/sessionkey"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// verifiedCredentials identify credentials that were found valid. Verifying them again would be most of the work of an idle sync.
type verifiedCredentials struct {
	authority *pki.Authority
	digest    [sha256.Size]byte
	renewAt   time.Time
}

func digestOf(c pki.Credentials) [sha256.Size]byte {
	return sha256.Sum256(bytes.Join([][]byte{c.Certificate, c.Key, c.Bundle}, []byte{0}))
}

// validCredentials returns the current credentials or new ones, and queues the instance for their renewal.
func (c *Controller) validCredentials(instance *v1alpha1.GatewayInstance, current pki.Credentials) (pki.Credentials, error) {
	verified := &c.states.get(instance).credentials
	authority := c.config.Authority()
	if verified.authority != authority || verified.digest != digestOf(current) || !time.Now().Before(verified.renewAt) {
		refreshed, renewAt, err := authority.Refresh(current, proxyconfig.IdentityOf(instance), time.Now())
		if err != nil {
			return current, err
		}
		current = refreshed
		*verified = verifiedCredentials{authority: authority, digest: digestOf(refreshed), renewAt: renewAt}
	}
	c.queue.AddAfter(cache.MetaObjectToName(instance), time.Until(verified.renewAt))
	return current, nil
}

// sessionKeys returns the keys that are due, and queues the instance for their rotation.
func (c *Controller) sessionKeys(instance *v1alpha1.GatewayInstance, current []byte) []byte {
	keys, next := sessionkey.Rotate(current, time.Now())
	c.queue.AddAfter(cache.MetaObjectToName(instance), time.Until(next))
	return keys
}
