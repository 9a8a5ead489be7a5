package ingress

import (
	"flag"
	"fmt"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/internal/dnscache"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// The defaults of Options.
const (
	DefaultControllerName = "gatehouse.dev/ingress"
	DefaultClass          = "gatehouse"
)

// Options are what the platform team decides with the operator's flags.
type Options struct {
	// ControllerName is that of the IngressClasses to serve.
	ControllerName string
	// AdoptedClasses belong to another controller, and are served as if they were DefaultClass.
	AdoptedClasses []string

	AllowSnippets, AllowCrossNamespaceSecrets bool
	// AllowedHosts are the names, wildcards and IPv4 addresses outside the Kubernetes cluster that annotations may send requests to.
	AllowedHosts []string
	// WaivedAnnotations have the form NAME or NAMESPACE/NAME.
	WaivedAnnotations []string
	ExternalNames     translate.ExternalNames
}

// AddFlags adds the flags that the operator and the plugin have in common. ExternalNames is left to the caller.
func (o *Options) AddFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.ControllerName, "ingress-controller-name", DefaultControllerName,
		"Controller name of the IngressClasses to serve. An empty value serves no Ingress.")
	flags.Func("ingress-adopt-classes",
		"Comma-separated `names` of other controllers' IngressClasses, such as nginx, to serve on the instance of the class "+DefaultClass+". Default: none.",
		appendEach(&o.AdoptedClasses, checkClass))
	flags.BoolVar(&o.AllowSnippets, "ingress-allow-snippets", false, "Apply the snippet annotations of Ingresses. Otherwise they close their paths.")
	flags.BoolVar(&o.AllowCrossNamespaceSecrets, "ingress-allow-cross-namespace-secrets", false,
		"Let the annotations of an Ingress name Secrets and ConfigMaps of other namespaces.")
	flags.Func("ingress-allowed-hosts",
		"Comma-separated `hosts` outside the cluster that auth-url and mirror-target may reach: DNS names, wildcards and IPv4 addresses. Default: none.",
		appendEach(&o.AllowedHosts, checkHost))
	flags.Func("ingress-waived-annotations",
		"Comma-separated `annotations`, as NAME or NAMESPACE/NAME, that are ignored if they cannot be applied, although they may restrict access. Default: none.",
		appendEach(&o.WaivedAnnotations, checkWaiver))
}

func appendEach(list *[]string, check func(string) error) func(string) error {
	return func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			item = strings.ToLower(strings.TrimSpace(item))
			if err := check(item); err != nil {
				return err
			}
			*list = append(*list, item)
		}
		return nil
	}
}

func checkClass(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q is not the name of an IngressClass", name)
	}
	return nil
}

func checkHost(host string) error {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return new(translate.ExternalNames).Add(host)
	}
	if !address.Is4() || !dnscache.MayDial(address) {
		return fmt.Errorf("%s is not an IPv4 address that proxies may dial", host)
	}
	return nil
}

func checkWaiver(waiver string) error {
	namespace, name, qualified := strings.Cut(waiver, "/")
	if !qualified {
		name = namespace
	}
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q is not NAME or NAMESPACE/NAME, with the name of an annotation without its prefix", waiver)
	}
	return nil
}

// waivedIn returns the annotations that are waived in a namespace.
func (o *Options) waivedIn(namespace string) (names []string) {
	for _, waiver := range o.WaivedAnnotations {
		if name := strings.TrimPrefix(waiver, namespace+"/"); !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names
}

// OptionsIn returns the options under which an instance's Ingresses were last translated.
func OptionsIn(status *v1alpha1.IngressStatus) Options {
	return Options{
		AllowSnippets:              status.AllowSnippets,
		AllowCrossNamespaceSecrets: status.AllowCrossNamespaceSecrets,
		AllowedHosts:               status.AllowedHosts,
		ExternalNames:              status.AllowedExternalNames,
		WaivedAnnotations:          status.WaivedAnnotations,
	}
}
