package gateway

import (
	"errors"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/record"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/generated/clientset/versioned"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// The defaults of Config.
const (
	DefaultControllerName = "gatehouse.dev/controller"
	DefaultClass          = "gatehouse"
)

// Config holds the controller's clients and settings.
type Config struct {
	Kube       kubernetes.Interface
	Gatehouse  versioned.Interface
	GatewayAPI gatewayclient.Interface
	Recorder   record.EventRecorder
	// Namespaces are those to watch. None means all.
	Namespaces []string
	Queue      controller.Options
	Resync     time.Duration

	ControllerName gatewayv1.GatewayController
	// Class is a GatewayClass to create if it is missing. It may be empty.
	Class string
	// ServiceType is that of generated instances.
	ServiceType corev1.ServiceType
	// AddressRanges hold the addresses that a Gateway may take as external IPs.
	AddressRanges []netip.Prefix
	// ExternalNames are the names that ExternalName Services may have as backends.
	ExternalNames translate.ExternalNames
	// MemoryLimit is the operator's own, in bytes. Zero means none.
	MemoryLimit int64
	// ClassRolloutInterval is the minimum time between two instances' rollouts for a change of their class's parameters.
	ClassRolloutInterval time.Duration

	// Deprecated: Only New uses Metadata.
	Metadata metadata.Interface
	// Deprecated: Only New uses Instances.
	Instances Instances
}

func (c Config) planOptions() gatewayplan.Options {
	return gatewayplan.Options{ServiceType: c.ServiceType, AddressRanges: c.AddressRanges, MemoryLimit: c.MemoryLimit}
}

// Accepts reports whether the class belongs to this controller and is valid.
func (c Config) Accepts(class *gatewayv1.GatewayClass) bool {
	return gatewayplan.AcceptsClass(class, c.ControllerName)
}

// AddAddressRanges parses a comma-separated list of CIDR ranges, as the flag gives it.
func (c *Config) AddAddressRanges(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(item))
		if err != nil {
			return err
		}
		c.AddressRanges = append(c.AddressRanges, prefix)
	}
	return nil
}

// SetMemoryLimit parses a quantity, as the flag gives it.
func (c *Config) SetMemoryLimit(text string) error {
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.Sign() < 0 || quantity.CmpInt64(math.MaxInt64) >= 0 {
		return errors.New("it must be a number of bytes, such as 2Gi, or 0 for no limit")
	}
	c.MemoryLimit = quantity.Value()
	return nil
}

// Validate checks the settings. Its error names the flag, which is the same in the operator and the plugin.
func (c Config) Validate() error {
	switch {
	case len(validation.IsDomainPrefixedPath(field.NewPath(""), string(c.ControllerName))) > 0:
		return errors.New("--controller-name must be a domain and a path, as in example.com/gateway")
	case c.Class != "" && len(validation.IsDNS1123Subdomain(c.Class)) > 0:
		return errors.New("--gateway-class must be an object's name")
	case !slices.Contains([]corev1.ServiceType{corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer}, c.ServiceType):
		return errors.New("--gateway-service-type must be ClusterIP, NodePort or LoadBalancer")
	}
	return nil
}
