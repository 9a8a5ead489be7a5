package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/controller/gateway"
	ingresscontroller "gatehouse.dev/gatehouse/pkg/controller/ingress"
	"gatehouse.dev/gatehouse/pkg/controller/instance"
	"gatehouse.dev/gatehouse/pkg/registry"
	"gatehouse.dev/gatehouse/pkg/webhook"
)

// options holds the values of the command-line flags.
type options struct {
	kubeconfig string
	apiQPS     float64
	apiBurst   int

	instance            instance.Config
	gateway             gateway.Config
	ingress             ingresscontroller.Config
	dns                 registry.Config
	certificateLifetime time.Duration
	webhook             webhook.Mode

	httpAddress, pprofAddress string
	logFormat                 string
	verbosity                 int
	version                   bool
}

func newFlagSet(o *options) *flag.FlagSet {
	f := flag.NewFlagSet("gatehouse", flag.ContinueOnError)
	i := &o.instance
	queue := &o.instance.Queue
	*queue = controller.Options{ShutdownGrace: 5 * time.Second}

	f.StringVar(&o.kubeconfig, "kubeconfig", "",
		"Path of a kubeconfig file. Default: $KUBECONFIG, then the pod's service account, then ~/.kube/config.")
	f.Func("namespaces", "Comma-separated `names` of the namespaces to serve. Default: all.", appendList(&i.Namespaces))
	f.Float64Var(&o.apiQPS, "kube-api-qps", 2000, "Maximum requests per second to the API server.")
	f.IntVar(&o.apiBurst, "kube-api-burst", 4000, "Maximum burst of requests to the API server.")

	f.IntVar(&queue.Workers, "workers", 8, "Number of objects that each work queue syncs concurrently.")
	f.DurationVar(&i.Resync, "resync-period", 10*time.Minute,
		"How often every instance and its DNS name are checked when nothing has changed.")
	f.DurationVar(&queue.RetryBase, "retry-base-delay", 5*time.Millisecond,
		"Delay before the first retry of a failed sync. It doubles with each failure.")
	f.DurationVar(&queue.RetryMax, "retry-max-delay", 30*time.Second, "Longest delay between retries of one instance.")
	f.Float64Var(&queue.RetryQPS, "retry-qps", 100, "Maximum retries per second, across all instances.")
	f.IntVar(&queue.RetryBurst, "retry-burst", 1000, "Maximum burst of retries, across all instances.")

	f.StringVar(&i.Images.Envoy, "envoy-image", instance.DefaultEnvoyImage, "Envoy image for new pod templates.")
	f.StringVar(&i.Images.Agent, "agent-image", "",
		"Agent image for new pod templates. Default: the operator's image, or "+instance.DefaultAgentImage+" outside the Kubernetes cluster.")
	f.Func("allowed-envoy-repositories",
		"Comma-separated `repositories` that spec.pod.envoyImage may use. Default: none.", appendList(&i.AllowedRepositories))
	f.BoolVar(&i.OmitUserID, "omit-proxy-user-id", false,
		"Leave the user and group ID out of new pod templates, for platforms that assign them, such as OpenShift.")
	f.StringVar(&i.PullSecretFile, "proxy-pull-secret-file", "",
		"File with registry credentials in the format of .dockerconfigjson. Each instance's namespace gets a copy, for its pods. Default: none.")
	f.DurationVar(&i.UpdateInterval, "proxy-update-interval", 0,
		"Roll out new default images to one instance per interval. Default: each instance takes them at its next rollout.")
	f.DurationVar(&o.certificateLifetime, "certificate-lifetime", 90*24*time.Hour,
		"Lifetime of xDS certificates. The CA is valid four times as long. Each is renewed after a third of its lifetime.")
	f.IntVar(&i.MaxSavedBytes, "max-saved-config-bytes", instance.MaxSavedBytes,
		"Largest compressed configuration that is saved in an instance's Secret.")

	g := &o.gateway
	f.StringVar((*string)(&g.ControllerName), "controller-name", gateway.DefaultControllerName,
		"Controller name of the GatewayClasses to serve. Each operator in a Kubernetes cluster needs a different name.")
	f.StringVar(&g.Class, "gateway-class", gateway.DefaultClass,
		"GatewayClass to create once Gateway API is installed. An empty value creates none.")
	f.StringVar((*string)(&g.ServiceType), "gateway-service-type", string(corev1.ServiceTypeLoadBalancer),
		"Service type of the instance that is generated for a Gateway or an IngressClass: ClusterIP, NodePort or LoadBalancer.")
	f.DurationVar(&g.ClassRolloutInterval, "class-rollout-interval", 30*time.Second,
		"Roll out a change of GatewayClassParameters that restarts pods to one instance per interval.")
	f.Func("gateway-address-ranges",
		"Comma-separated CIDR `ranges` in which a Gateway's spec.addresses may become external IPs of its Service. Default: none.",
		g.AddAddressRanges)
	f.Func("allowed-external-names",
		"Comma-separated DNS `names`, or wildcards such as *.example.com, that ExternalName backends and OpenID providers with private addresses may have. Default: none.",
		g.ExternalNames.Add)
	f.Func("memory-limit",
		"The operator's memory limit, as a `quantity` such as 2Gi. Routes that would exceed it are refused. Default: $MEMORY_LIMIT, or none.",
		g.SetMemoryLimit)

	o.ingress.Options.AddFlags(f)
	f.BoolVar(&o.ingress.WritesStatus, "ingress-status", true,
		"Write the instance's address into the status of Ingresses. Turn it off while another controller serves the same ones.")

	o.webhook = webhook.Warn
	f.Var(&o.webhook, "webhook", "The `mode` of the admission webhook: warn, refuse or off. With refuse, an error refuses the object. It is off with --namespaces.")

	f.StringVar(&o.dns.Server, "dns-server", "",
		"DNS server that accepts RFC 2136 updates, as host or host:port. Default: no registration.")
	f.StringVar(&o.dns.Zone, "dns-zone", "", "Zone in which instances are registered as NAME.NAMESPACE.ZONE.")
	f.StringVar(&o.dns.KeyFile, "dns-key-file", "", "File with the TSIG key, as tsig-keygen prints it or as ALGORITHM:NAME:SECRET.")
	f.DurationVar(&o.dns.TTL, "dns-ttl", time.Minute, "Time to live of the DNS records.")

	f.StringVar(&o.httpAddress, "http-address", "",
		"Address on which to serve /healthz, /readyz and /metrics. Default: :8080 in a pod, otherwise a free loopback port.")
	f.StringVar(&o.pprofAddress, "pprof-address", "", "Address on which to serve /debug/pprof/, without authentication. Default: off.")
	f.StringVar(&o.logFormat, "log-format", "text", "Log format: text or json.")
	f.IntVar(&o.verbosity, "v", 0, "Log verbosity. Level 2 logs each write of an instance's child object, and level 3 logs each sync.")
	f.BoolVar(&o.version, "version", false, "Print the version and exit.")
	return f
}

func parseOptions(args []string, help io.Writer) (*options, error) {
	o := &options{}
	flags := newFlagSet(o)
	flags.SetOutput(io.Discard)
	// The install sets the variable from the container's limit.
	if limit := os.Getenv("MEMORY_LIMIT"); limit != "" {
		if err := o.gateway.SetMemoryLimit(limit); err != nil {
			return nil, fmt.Errorf("invalid value %q for $MEMORY_LIMIT: %w", limit, err)
		}
	}
	if err := flags.Parse(args); err != nil {
		if errors.Is(err, flag.ErrHelp) {
			flags.SetOutput(help)
			flags.Usage()
		}
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	// A second operator must not serve the first one's Ingresses because of a default.
	namesIngressController := false
	flags.Visit(func(given *flag.Flag) {
		namesIngressController = namesIngressController || given.Name == "ingress-controller-name"
	})
	if o.gateway.ControllerName != gateway.DefaultControllerName && !namesIngressController {
		o.ingress.Options.ControllerName = ""
	}
	klogFlags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(klogFlags)
	return o, errors.Join(o.validate(), klogFlags.Set("v", strconv.Itoa(o.verbosity)))
}

func (o *options) validate() error {
	var errs []error
	require := func(ok bool, rule string) {
		if !ok {
			errs = append(errs, errors.New(rule))
		}
	}
	i := o.instance
	queue := o.instance.Queue
	dnsFlags := []string{o.dns.Server, o.dns.Zone, o.dns.KeyFile}
	require(o.apiQPS > 0 && o.apiBurst > 0, "--kube-api-qps and --kube-api-burst must be above 0")
	require(queue.Workers > 0, "--workers must be above 0")
	require(i.Resync >= time.Second, "--resync-period must be at least 1s")
	require(queue.RetryBase > 0 && queue.RetryMax >= queue.RetryBase, "--retry-base-delay must be above 0 and at most --retry-max-delay")
	require(queue.RetryQPS > 0 && queue.RetryBurst > 0, "--retry-qps and --retry-burst must be above 0")
	require(i.Images.Envoy != "", "--envoy-image must not be empty")
	require(i.UpdateInterval >= 0, "--proxy-update-interval must not be negative")
	require(o.gateway.ClassRolloutInterval >= time.Second, "--class-rollout-interval must be at least 1s")
	if i.PullSecretFile != "" {
		_, err := i.ReadPullSecret()
		errs = append(errs, err)
	}
	require(o.certificateLifetime >= 6*time.Second && o.certificateLifetime <= 10*365*24*time.Hour,
		"--certificate-lifetime must be between 6s and 10 years")
	require(i.MaxSavedBytes >= 0 && i.MaxSavedBytes <= instance.MaxSavedBytes,
		fmt.Sprintf("--max-saved-config-bytes must be between 0 and %d", instance.MaxSavedBytes))
	require(strings.Join(dnsFlags, "") == "" || !slices.Contains(dnsFlags, ""),
		"--dns-server, --dns-zone and --dns-key-file must be set together")
	errs = append(errs, o.gateway.Validate())
	require(o.logFormat == "text" || o.logFormat == "json", "--log-format must be text or json")
	for _, namespace := range i.Namespaces {
		require(len(validation.IsDNS1123Label(namespace)) == 0, fmt.Sprintf("--namespaces: %q is not a valid namespace name", namespace))
	}
	return errors.Join(errs...)
}

// appendList returns a flag parser that adds comma-separated values to list and skips duplicates.
func appendList(list *[]string) func(string) error {
	return func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			item = strings.TrimSpace(item)
			// An empty --namespaces, for example from an unset variable, must not be treated as all namespaces.
			if item == "" {
				return errors.New("an entry is empty")
			}
			if !slices.Contains(*list, item) {
				*list = append(*list, item)
			}
		}
		return nil
	}
}
