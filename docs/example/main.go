// Command example shows how to use the Gatehouse types and clientset. It creates an instance, waits until it is Ready, and prints its URL.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	client, err := versioned.NewForConfig(config)
	if err != nil {
		return err
	}
	instances := client.GatehouseV1alpha1().GatewayInstances(metav1.NamespaceDefault)
	if _, err := instances.Create(ctx, &v1alpha1.GatewayInstance{
		ObjectMeta: metav1.ObjectMeta{Name: "from-go"},
		Spec:       v1alpha1.GatewayInstanceSpec{Message: new("hello from Go\n")},
	}, metav1.CreateOptions{}); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		instance, err := instances.Get(ctx, "from-go", metav1.GetOptions{})
		if err != nil || !meta.IsStatusConditionTrue(instance.Status.Conditions, v1alpha1.ConditionReady) {
			return false, err
		}
		fmt.Println(instance.Status.URL)
		return true, nil
	})
}
