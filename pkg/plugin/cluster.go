package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	client "gatehouse.dev/gatehouse/pkg/generated/clientset/versioned/typed/gatehouse/v1alpha1"
	platformclient "gatehouse.dev/gatehouse/pkg/generated/platform/clientset/versioned/typed/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayapi"
)

// A clusterClient holds the clients for the Kubernetes cluster, user and namespace that kubectl's flags select.
type clusterClient struct {
	config     *rest.Config
	namespace  string
	kube       kubernetes.Interface
	gatehouse  client.GatehouseV1alpha1Interface
	platform   platformclient.GatehouseV1alpha1Interface
	gatewayAPI *gatewayapi.Client
}

func (p *plugin) connect() (*clusterClient, error) {
	config, err := p.kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = 100
	config.Burst = 300
	c := &clusterClient{config: config}
	var errs [5]error
	c.namespace, _, errs[0] = p.kube.ToRawKubeConfigLoader().Namespace()
	c.kube, errs[1] = kubernetes.NewForConfig(config)
	c.gatewayAPI, errs[2] = gatewayapi.NewClient(config)
	var set *versioned.Clientset
	set, errs[3] = versioned.NewForConfig(config)
	c.platform, errs[4] = platformclient.NewForConfig(config)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	c.gatehouse = set.GatehouseV1alpha1()
	return c, nil
}

// withCluster adapts a function that needs a clusterClient to cobra's RunE.
func (p *plugin) withCluster(run func(context.Context, *clusterClient, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		c, err := p.connect()
		if err != nil {
			return err
		}
		return run(command.Context(), c, args)
	}
}

// splitKind reads NAME or KIND/NAME. It returns the kind in lower case and without its group, or the empty string.
func splitKind(name string) (kind, bare string) {
	kind, bare, found := strings.Cut(strings.ToLower(name), "/")
	if !found {
		return "", name
	}
	kind, _, _ = strings.Cut(kind, ".")
	return kind, bare
}

// findInstance finds an instance by its own name, or else by that of its Gateway or of one of its Ingresses. The name may have the form KIND/NAME.
func (c *clusterClient) findInstance(ctx context.Context, name string) (*v1alpha1.GatewayInstance, error) {
	kind, bare := splitKind(name)
	instances := c.gatehouse.GatewayInstances(c.namespace)
	if slices.Contains([]string{"", "gwi", "gatewayinstance", "gatewayinstances"}, kind) {
		if instance, err := instances.Get(ctx, bare, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return instance, err
		}
	}
	if slices.Contains([]string{"", "gtw", "gateway", "gateways"}, kind) {
		all, err := instances.List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			return nil, errors.New("the Kubernetes cluster has no GatewayInstance CRD: install Gatehouse")
		}
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(all.Items, func(i v1alpha1.GatewayInstance) bool { return i.Status.Gateway == bare }); i >= 0 {
			return &all.Items[i], nil
		}
		if g, err := c.gatewayAPI.GatewayV1().Gateways(c.namespace).Get(ctx, bare, metav1.GetOptions{}); err == nil {
			detail := nodeFromConditions(g.Generation, g.Status.Conditions).Detail
			return nil, fmt.Errorf("no instance serves Gateway %s. %s", bare, detail)
		}
	}
	if slices.Contains([]string{"", "ing", "ingress", "ingresses"}, kind) {
		if found, err := c.kube.NetworkingV1().Ingresses(c.namespace).Get(ctx, bare, metav1.GetOptions{}); err == nil {
			return c.instanceOfClass(ctx, ingress.ClassOf(found))
		}
	}
	return nil, fmt.Errorf("namespace %s has no GatewayInstance or Gateway named %q, and no such Ingress", c.namespace, name)
}

// instanceOfClass takes the empty name for the default class.
func (c *clusterClient) instanceOfClass(ctx context.Context, class string) (*v1alpha1.GatewayInstance, error) {
	all, err := c.gatehouse.GatewayInstances(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) {
		return nil, errors.New("you may not list the instances that serve Ingresses. For the problems of your own, " +
			"run `kubectl describe ingress`, or `kubectl apply --dry-run=server` with a change")
	}
	if err != nil {
		return nil, fmt.Errorf("looking for the instance of the IngressClass %q: %w", class, err)
	}
	if i := slices.IndexFunc(all.Items, func(i v1alpha1.GatewayInstance) bool { return servesClass(i.Status.Ingress, class) }); i >= 0 {
		return &all.Items[i], nil
	}
	return nil, fmt.Errorf("no instance serves the IngressClass %q", class)
}

// listPods returns the instance's pods. It omits terminated pods, which can remain long after an eviction.
func (c *clusterClient) listPods(ctx context.Context, instance *v1alpha1.GatewayInstance) ([]corev1.Pod, error) {
	list, err := c.kube.CoreV1().Pods(instance.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: labels.FormatLabels(resources.Selector(instance)), FieldSelector: "status.phase!=Failed,status.phase!=Succeeded",
	})
	return list.Items, err
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
