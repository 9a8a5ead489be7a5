package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"runtime/debug"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/controller/authority"
	"gatehouse.dev/gatehouse/pkg/controller/instance"
	"gatehouse.dev/gatehouse/pkg/controller/multicluster"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned/scheme"
	"gatehouse.dev/gatehouse/pkg/manager"
	"gatehouse.dev/gatehouse/pkg/registry"
	"gatehouse.dev/gatehouse/pkg/version"
	"gatehouse.dev/gatehouse/pkg/webhook"
	"gatehouse.dev/gatehouse/pkg/xds"
)

const xdsPort = 18000

// run wires the operator together, and runs it until the context ends or a component fails.
func run(ctx context.Context, o *options) error {
	// By default the garbage collector lets the heap grow to twice what is in use, whatever the container's limit.
	if limit := o.gateway.MemoryLimit; limit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit / 10 * 9)
	}
	metrics := manager.NewRegistry()
	cluster, err := findCluster(o)
	if err != nil {
		return err
	}
	// This client may write without leading. It makes the checks at start, and then serves only the election.
	electionConfig := rest.CopyConfig(cluster.config)
	electionConfig.Timeout = 4 * time.Second
	electionClient, err := kubernetes.NewForConfig(electionConfig)
	if err != nil {
		return err
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	identity := hostname + "_" + string(uuid.NewUUID())
	election := manager.NewElection(electionClient.CoordinationV1(), cluster.namespace, manager.LeaseName, identity, metrics)

	instanceConfig := o.instance
	instanceConfig.Queue.Metrics = metrics
	instanceConfig.XDS = &xds.Server{}
	hubConfig := multicluster.Config{Namespace: cluster.namespace, Queue: instanceConfig.Queue, Resync: instanceConfig.Resync, TTL: o.dns.TTL, Fence: election.FenceWrites}
	if o.dns.Server != "" {
		o.dns.Fence = election.Fence
		zone, err := registry.NewZone(o.dns)
		if err != nil {
			return err
		}
		instanceConfig.Registry = zone
		hubConfig.Registry = zone
	}
	if err := preflight(ctx, electionClient, cluster.namespace, instanceConfig.Namespaces, o.gateway.Class); err != nil {
		return err
	}
	if instanceConfig.Images.Agent == "" {
		instanceConfig.Images.Agent, err = cluster.operatorImage(ctx, electionClient)
		if err != nil {
			return err
		}
	}
	httpAddress := "127.0.0.1:0"
	if cluster.inside {
		instanceConfig.XDSAddress = fmt.Sprintf("gatehouse-xds.%s.svc:%d", cluster.namespace, xdsPort)
		httpAddress = ":8080"
	}

	clients, err := cluster.newClients(election.FenceWrites)
	if err != nil {
		return err
	}
	events := record.NewBroadcaster()
	defer events.Shutdown()
	events.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: clients.Kube.CoreV1().Events("")})
	instanceConfig.Recorder = events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "gatehouse"})

	authorityConfig := authority.Config{Client: clients.Kube, Namespace: cluster.namespace, Lifetime: o.certificateLifetime, Queue: instanceConfig.Queue}
	c, err := newControllers(clients, instanceConfig, o.gateway, o.ingress, authorityConfig)
	if err != nil {
		return err
	}
	var webhookEverywhere, webhookOnLeader []manager.Component
	if cluster.inside && o.webhook != webhook.Off && len(instanceConfig.Namespaces) == 0 {
		webhookEverywhere, webhookOnLeader, err = webhookComponents(webhook.Config{
			Mode:           o.webhook,
			Kube:           clients.Kube,
			Listers:        c.routing,
			Metrics:        metrics,
			Namespace:      cluster.namespace,
			ControllerName: o.gateway.ControllerName,
			ExternalNames:  o.gateway.ExternalNames,
			Ingress:        o.ingress.Options,
		}, authorityConfig)
		if err != nil {
			return err
		}
	}

	var probes manager.Probes
	components := []manager.Component{probes.Server(cmp.Or(o.httpAddress, httpAddress), metrics)}
	if o.pprofAddress != "" {
		components = append(components, manager.Profiler(o.pprofAddress))
	}
	components = append(components,
		manager.Component{Name: "caches", Run: c.factories.Run},
		manager.Component{Name: "Gateway API's caches", Run: c.routing.Run},
	)
	components = append(components, webhookEverywhere...)
	components = append(components,
		probes.Ready(),
		election.Component(), // the components after this one run only on the leader
		authorityComponent(c.authority, c.instances),
	)
	// xDS stops after the instance controller, which would otherwise report every proxy as disconnected.
	if cluster.inside {
		components = append(components, xdsComponent(instanceConfig.XDS, c.authority))
	}
	// The instance controller starts first, because it gives the store the saved configurations that a translation may need.
	components = append(components,
		manager.Component{Name: "instances", Run: c.instances.Run},
		manager.Component{Name: "gateways", Run: c.gateways.Run},
		manager.Component{Name: "ingresses", Run: c.ingresses.Run},
	)
	components = append(components, webhookOnLeader...)
	if len(instanceConfig.Namespaces) == 0 {
		hubConfig.Kube = clients.Kube
		hubConfig.Platform = clients.Platform
		components = append(components, manager.Component{Name: "multicluster", Run: multicluster.NewController(hubConfig).Run})
	}

	klog.FromContext(ctx).Info("Starting", "version", version.String(), "insideCluster", cluster.inside,
		"envoyImage", instanceConfig.Images.Envoy, "agentImage", instanceConfig.Images.Agent, "memoryLimit", o.gateway.MemoryLimit)
	return manager.Run(ctx, components...)
}

// authorityComponent counts as started once there is a CA. Each later CA must reach every instance's Secret.
func authorityComponent(ca *authority.Controller, instances *instance.Controller) manager.Component {
	return manager.Component{Name: "authority", Run: func(ctx context.Context, started func()) error {
		return ca.Run(ctx, func() {
			started()
			instances.EnqueueAll()
		})
	}}
}

// xdsComponent listens only while it runs, so a standby refuses a connection at once and the agent dials again.
func xdsComponent(server *xds.Server, ca *authority.Controller) manager.Component {
	return manager.Component{Name: "xds", Run: func(ctx context.Context, started func()) error {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf(":%d", xdsPort))
		if err != nil {
			return err
		}
		started()
		return server.Serve(ctx, listener, ca.Current)
	}}
}
