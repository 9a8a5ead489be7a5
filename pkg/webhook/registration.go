package webhook

import (
	"bytes"
	"context"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	admissioninformers "k8s.io/client-go/informers/admissionregistration/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/pki"
)

// configurationName is that of the ValidatingWebhookConfiguration, which the install creates.
const configurationName = "gatehouse"

// A Registrar writes the CA bundle and the token into the webhook's configuration. It runs on the leader.
type Registrar struct {
	client    kubernetes.Interface
	namespace string
	authority func() *pki.Authority
	informer  cache.SharedIndexInformer
	loop      *controller.Loop[cache.ObjectName]
}

// NewRegistrar returns a Registrar for the configuration whose Service is in the namespace.
func NewRegistrar(client kubernetes.Interface, namespace string, authority func() *pki.Authority, queue controller.Options) *Registrar {
	r := &Registrar{client: client, namespace: namespace, authority: authority}
	r.informer = admissioninformers.NewFilteredValidatingWebhookConfigurationInformer(client, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, configurationName).String()
	})
	queue.Workers = 1
	r.loop = controller.NewLoop("webhook", queue, r.syncHandler)
	return r
}

// Enqueue must be called when the CA has changed.
func (r *Registrar) Enqueue() { r.loop.Add(cache.ObjectName{Name: configurationName}) }

// Run keeps the configuration up to date until the context ends. It needs neither the configuration nor the permission to read it.
func (r *Registrar) Run(ctx context.Context, started func()) error {
	err := r.informer.SetWatchErrorHandlerWithContext(controller.LogOnceIfUnavailable("the admission webhook"))
	if err != nil {
		return err
	}
	_, err = r.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { r.Enqueue() },
		UpdateFunc: func(_, _ any) { r.Enqueue() },
	})
	if err != nil {
		return err
	}
	go r.informer.RunWithContext(ctx)
	started()
	r.loop.Run(ctx)
	return nil
}

func (r *Registrar) syncHandler(ctx context.Context, key cache.ObjectName) error {
	cached, found, err := r.informer.GetStore().GetByKey(key.String())
	authority := r.authority()
	if !found || authority == nil {
		return err
	}
	configuration := cached.(*admissionregistrationv1.ValidatingWebhookConfiguration).DeepCopy()
	path := "/" + authority.WebhookToken()
	changed := false
	for i := range configuration.Webhooks {
		client := &configuration.Webhooks[i].ClientConfig
		// The configuration may be that of another operator.
		if client.Service == nil || client.Service.Namespace != r.namespace {
			continue
		}
		changed = changed || !bytes.Equal(client.CABundle, authority.Bundle()) || ptr.Deref(client.Service.Path, "") != path
		client.CABundle = authority.Bundle()
		client.Service.Path = &path
	}
	if changed {
		_, err = r.client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Update(ctx, configuration, metav1.UpdateOptions{FieldManager: "gatehouse"})
	}
	return err
}
