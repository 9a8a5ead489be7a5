// Command balancer is the load balancer of the local cluster. It gives each LoadBalancer Service an address, and runs an HAProxy
// that forwards its TCP ports to the nodes. Like a cloud's, it learns of changes only from slow health checks, and never retries.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/netip"
	"os"
	"os/exec"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// A frontend is the HAProxy of one Service.
type frontend struct {
	addresses map[corev1.IPFamily]netip.Addr
	config    string
	process   *exec.Cmd
	startedAt time.Time
}

type balancer struct {
	client kubernetes.Interface
	// last has the address of each family that was handed out last. None is used twice.
	last      map[corev1.IPFamily]netip.Addr
	frontends map[types.UID]*frontend
}

func main() {
	var ipv4, ipv6 netip.Addr
	flag.TextVar(&ipv4, "ipv4-base", ipv4, "Services get the IPv4 addresses after this one.")
	flag.TextVar(&ipv6, "ipv6-base", ipv6, "Services get the IPv6 addresses after this one.")
	flag.Parse()
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	if err != nil {
		log.Fatal(err)
	}
	b := &balancer{
		client:    kubernetes.NewForConfigOrDie(config),
		last:      map[corev1.IPFamily]netip.Addr{corev1.IPv4Protocol: ipv4, corev1.IPv6Protocol: ipv6},
		frontends: map[types.UID]*frontend{},
	}

	ctx := context.Background()
	factory := informers.NewSharedInformerFactory(b.client, 0)
	serviceLister := factory.Core().V1().Services().Lister()
	nodeLister := factory.Core().V1().Nodes().Lister()
	factory.StartWithContext(ctx)
	factory.WaitForCacheSyncWithContext(ctx)
	for range time.Tick(500 * time.Millisecond) {
		services, _ := serviceLister.List(labels.Everything()) // a lister's List cannot fail
		nodes, _ := nodeLister.List(labels.Everything())
		b.syncAll(ctx, services, nodes)
	}
}

func (b *balancer) syncAll(ctx context.Context, services []*corev1.Service, nodes []*corev1.Node) {
	wanted := map[types.UID]bool{}
	for _, service := range services {
		if service.Spec.Type != corev1.ServiceTypeLoadBalancer || service.Spec.LoadBalancerClass != nil {
			continue
		}
		wanted[service.UID] = true
		if err := b.sync(ctx, service, nodes); err != nil {
			log.Printf("Service %s/%s: %v", service.Namespace, service.Name, err)
		}
	}
	for uid, f := range b.frontends {
		if !wanted[uid] {
			f.stop()
			delete(b.frontends, uid)
		}
	}
}

func (b *balancer) sync(ctx context.Context, service *corev1.Service, nodes []*corev1.Node) error {
	f := b.frontends[service.UID]
	if f == nil {
		f = &frontend{addresses: map[corev1.IPFamily]netip.Addr{}}
		b.frontends[service.UID] = f
	}
	var status corev1.LoadBalancerStatus
	for _, family := range service.Spec.IPFamilies {
		if !f.addresses[family].IsValid() {
			b.last[family] = b.last[family].Next()
			f.addresses[family] = b.last[family]
		}
		// With the default mode, kube-proxy would send the nodes' own connections straight to the pods.
		status.Ingress = append(status.Ingress, corev1.LoadBalancerIngress{IP: f.addresses[family].String(), IPMode: new(corev1.LoadBalancerIPModeProxy)})
	}
	if config := haproxyConfig(service, nodes, f.addresses); config != f.config {
		return f.restart(ctx, string(service.UID)+".cfg", config)
	}
	// A new HAProxy takes every node for healthy until it has checked it.
	if time.Since(f.startedAt) < checkInterval || equality.Semantic.DeepEqual(status, service.Status.LoadBalancer) {
		return nil
	}
	changed := service.DeepCopy()
	changed.Status.LoadBalancer = status
	_, err := b.client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, changed, metav1.UpdateOptions{})
	return err
}

func (f *frontend) restart(ctx context.Context, file, config string) error {
	f.stop()
	process := exec.CommandContext(ctx, "haproxy", "-db", "-f", file)
	process.Stderr = os.Stderr
	if err := errors.Join(os.WriteFile(file, []byte(config), 0o600), process.Start()); err != nil {
		return fmt.Errorf("starting HAProxy: %w", err)
	}
	f.process = process
	f.config = config
	f.startedAt = time.Now()
	return nil
}

func (f *frontend) stop() {
	if f.process != nil && f.process.Process.Kill() == nil {
		_ = f.process.Wait() // it reports the signal
	}
	f.process = nil
}
