package instance

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// trackSavedConfigs gives the store the configuration that a Secret held before each update or deletion, on a standby too.
// Between two leaders, the Secret can be deleted or edited, or be one write ahead of the status.
func (c *Controller) trackSavedConfigs(l *listers) error {
	_, secretsErr := l.secrets.Informer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*corev1.Secret]{
		UpdateFunc: func(old, _ *corev1.Secret) { c.rememberOldSecret(l, old) },
		DeleteFunc: func(deleted cache.DeletedObject[*corev1.Secret]) { c.rememberOldSecret(l, deleted.OptionalObj) },
	})
	_, instancesErr := l.instances.Informer().AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*v1alpha1.GatewayInstance]{
		DeleteFunc: func(deleted cache.DeletedObject[*v1alpha1.GatewayInstance]) {
			c.store.ForgetSaved(deleted.GetObjectName().AsNamespacedName())
		},
	})
	return errors.Join(secretsErr, instancesErr)
}

// rememberSavedConfigs gives the store the saved configurations that the Secrets hold now. The first translation of a Gateway may need them.
func (c *Controller) rememberSavedConfigs() {
	for _, l := range c.listers {
		for _, instance := range l.listInstances() {
			c.rememberSavedConfigOf(l, instance)
		}
	}
}

func (c *Controller) rememberSavedConfigOf(l *listers, instance *v1alpha1.GatewayInstance) {
	c.rememberSavedConfig(l, instance, getChild(l.secrets, instance, resources.SecretName(instance.Name)), l.partSecretsOf(instance))
}

func (c *Controller) rememberOldSecret(l *listers, secret *corev1.Secret) {
	if secret == nil {
		return
	}
	instance, found := l.instances.Get(cache.NewObjectName(secret.Namespace, resources.InstanceOfSecret(secret.Name)))
	if !found {
		return
	}
	parts := l.partSecretsOf(instance)
	if secret.Name == resources.SecretName(instance.Name) {
		c.rememberSavedConfig(l, instance, secret, parts)
		return
	}
	for i := range parts {
		if secret.Name == resources.PartSecretName(instance.Name, i) {
			parts[i] = secret
			c.rememberSavedConfig(l, instance, getChild(l.secrets, instance, resources.SecretName(instance.Name)), parts)
		}
	}
}

// rememberSavedConfig takes a nil Secret too, so that the store can drop a copy that the status no longer records.
func (c *Controller) rememberSavedConfig(l *listers, instance *v1alpha1.GatewayInstance, secret *corev1.Secret, parts partSecrets) {
	key := cache.MetaObjectToName(instance)
	if instance.Status.Gateway == "" && instance.Status.Ingress == nil {
		c.store.ForgetSaved(key.AsNamespacedName())
		return
	}
	saved := resources.DataOf(secret).Config
	c.store.RememberSaved(proxyconfig.IdentityOf(instance), saved, instance.Status.SavedHash, parts.partsOf(saved)...)
	// The handler of the instance's deletion may have run since the instance was read.
	if _, found := l.instances.Get(key); !found {
		c.store.ForgetSaved(key.AsNamespacedName())
	}
}
