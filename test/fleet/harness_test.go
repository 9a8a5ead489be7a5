//go:build e2e

// Package fleet_test measures the operator against an API server with no nodes and no other controllers.
// hack/bench.sh gives each benchmark a fresh one.
package fleet_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	"gatehouse.dev/gatehouse/test/figures"
	"gatehouse.dev/gatehouse/test/wait"
)

const namespace = "default"

var (
	ctx         = context.Background()
	services    = schema.GroupVersionResource{Version: "v1", Resource: "services"}
	deployments = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type cluster struct {
	b         *testing.B
	config    *rest.Config
	kube      kubernetes.Interface
	gatehouse versioned.Interface
	metadata  metadata.Interface
	operators int
}

func connect(b *testing.B) *cluster {
	if os.Getenv("GATEHOUSE_AUDIT_LOG") == "" {
		b.Fatal("run this with make bench")
	}
	b.ReportMetric(0, "ns/op")
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	config.QPS = -1
	return &cluster{b: b, config: config, kube: kubernetes.NewForConfigOrDie(config), gatehouse: versioned.NewForConfigOrDie(config),
		metadata: metadata.NewForConfigOrDie(config)}
}

type operator struct {
	b       *testing.B
	pid     int
	address string
	stop    func()
}

// start runs an operator with its own ports and the given flags, and returns once its caches have synced.
func (c *cluster) start(flags ...string) *operator {
	c.operators++
	o := &operator{b: c.b, address: fmt.Sprint("127.0.0.1:", 18080+c.operators)}
	command := exec.CommandContext(ctx, filepath.Join(os.Getenv("GATEHOUSE_CACHE"), "bin", "gatehouse"), append(flags, "--http-address="+o.address)...)
	if err := command.Start(); err != nil {
		c.b.Fatal(err)
	}
	o.pid = command.Process.Pid
	o.stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
	c.b.Cleanup(o.stop)
	wait.For(c.b, func() error { return wait.That(o.get("/readyz") != nil, "the operator is not ready") })
	return o
}

func (o *operator) get(path string) []byte {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+o.address+path, nil)))
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil
	}
	return must(io.ReadAll(response.Body))
}

func (o *operator) metric(series string) float64 {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)`).FindSubmatch(o.get("/metrics"))
	if match == nil {
		return -1
	}
	return must(strconv.ParseFloat(string(match[1]), 64))
}

// awaitIdle waits until the operator is the leader, has done at least that many syncs, and has an empty queue.
func (o *operator) awaitIdle(syncs int) {
	wait.Within(o.b, 5*time.Minute, func() error {
		done := o.metric(`gatehouse_syncs_total{controller="instance",result="success"}`)
		waiting := o.metric(`workqueue_depth{name="instance"}`)
		return wait.That(o.metric("gatehouse_leader") == 1 && done >= float64(syncs) && waiting <= 0, "%v syncs are done and %v wait", done, waiting)
	})
}

// writes counts the write requests of all operators so far, including failed ones. The audit log omits Leases.
func (c *cluster) writes() (n int) {
	for _, file := range must(filepath.Glob(filepath.Dir(os.Getenv("GATEHOUSE_AUDIT_LOG")) + "/*")) {
		n += bytes.Count(must(os.ReadFile(file)), []byte(`"userAgent":"gatehouse"`))
	}
	return n
}

// watchCreations sends the name of each object that is created from now on.
func (c *cluster) watchCreations(resource schema.GroupVersionResource) <-chan string {
	client := c.metadata.Resource(resource).Namespace(namespace)
	now := must(client.List(ctx, metav1.ListOptions{Limit: 1})).ResourceVersion
	events := must(client.Watch(c.b.Context(), metav1.ListOptions{ResourceVersion: now}))
	names := make(chan string, 100_000)
	go func() {
		defer close(names)
		for event := range events.ResultChan() {
			if event.Type == watch.Added {
				names <- event.Object.(metav1.Object).GetName()
			}
		}
	}()
	return names
}

func (c *cluster) next(names <-chan string) string {
	select {
	case name, open := <-names:
		if open {
			return name
		}
	case <-time.After(time.Minute):
	}
	c.b.Fatal("the watch ended, or nothing was created for a minute")
	return ""
}

func (c *cluster) createInstance(name string) error {
	_, err := c.gatehouse.GatehouseV1alpha1().GatewayInstances(namespace).Create(ctx, &v1alpha1.GatewayInstance{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.GatewayInstanceSpec{Message: &name},
	}, metav1.CreateOptions{})
	return err
}

// provision creates n instances, and returns the time until each has its Deployment and Service.
func (c *cluster) provision(prefix string, n int) time.Duration {
	watches := []<-chan string{c.watchCreations(services), c.watchCreations(deployments)}
	start := time.Now()
	figures.InParallel(c.b, n, func(i int) error { return c.createInstance(fmt.Sprint(prefix, i)) })
	for _, names := range watches {
		for range n {
			c.next(names)
		}
	}
	return time.Since(start)
}
