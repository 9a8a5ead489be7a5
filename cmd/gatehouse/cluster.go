package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"gatehouse.dev/gatehouse/pkg/controller/gateway"
	"gatehouse.dev/gatehouse/pkg/controller/instance"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	platformclient "gatehouse.dev/gatehouse/pkg/generated/platform/clientset/versioned"
	"gatehouse.dev/gatehouse/pkg/informers"
)

// A cluster describes the Kubernetes cluster that the operator manages.
type cluster struct {
	config *rest.Config
	// inside is true if the operator runs in a pod, where proxies can reach it.
	inside bool
	// namespace holds the Lease, the CA and the xDS Service.
	namespace string
}

func findCluster(o *options) (cluster, error) {
	c := cluster{namespace: cmp.Or(os.Getenv("POD_NAMESPACE"), "gatehouse-system")}
	err := rest.ErrNotInCluster
	if o.kubeconfig == "" && os.Getenv(clientcmd.RecommendedConfigPathEnvVar) == "" {
		c.config, err = rest.InClusterConfig()
	}
	c.inside = err == nil
	if errors.Is(err, rest.ErrNotInCluster) {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath = o.kubeconfig
		c.config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	}
	if clientcmd.IsEmptyConfig(err) {
		return c, errors.New("found no cluster: give --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if err != nil {
		return c, fmt.Errorf("finding the cluster: %w", err)
	}
	c.config.UserAgent = "gatehouse"
	c.config.QPS = float32(o.apiQPS)
	c.config.Burst = o.apiBurst
	return c, nil
}

// newClients returns clients whose requests pass through the fence, which refuses writes unless this replica leads.
func (c cluster) newClients(fence func(http.RoundTripper) http.RoundTripper) (informers.Clients, error) {
	config := rest.CopyConfig(c.config)
	config.Wrap(fence)
	var clients informers.Clients
	var errs [5]error
	clients.Kube, errs[0] = kubernetes.NewForConfig(config)
	clients.Metadata, errs[1] = metadata.NewForConfig(config)
	clients.Gatehouse, errs[2] = versioned.NewForConfig(config)
	clients.GatewayAPI, errs[3] = gateway.NewClient(config)
	clients.Platform, errs[4] = platformclient.NewForConfig(config)
	return clients, errors.Join(errs[:]...)
}

// operatorImage reads the operator's own pod, so that the agent's image follows the operator's however that is set.
func (c cluster) operatorImage(ctx context.Context, client kubernetes.Interface) (string, error) {
	if !c.inside {
		return instance.DefaultAgentImage, nil
	}
	pod, err := client.CoreV1().Pods(c.namespace).Get(ctx, os.Getenv("POD_NAME"), metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading the pod $POD_NAME for its image, since --agent-image is not given: %w", err)
	}
	for _, container := range pod.Spec.Containers {
		if container.Name == "gatehouse" {
			return container.Image, nil
		}
	}
	return "", fmt.Errorf("pod %s has no container named gatehouse: give --agent-image", pod.Name)
}
