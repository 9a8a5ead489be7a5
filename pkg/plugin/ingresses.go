package plugin

import (
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/budget"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

func addIngressFlags(flags *pflag.FlagSet, options *ingress.Options) {
	shared := flag.NewFlagSet("ingress", flag.ContinueOnError)
	options.AddFlags(shared)
	flags.AddGoFlagSet(shared)
}

// servesClass takes the empty name for the default class. The status may be nil.
func servesClass(status *v1alpha1.IngressStatus, class string) bool {
	return status != nil && (slices.Contains(status.Classes, class) || class == "" && status.Default)
}

// translateIngresses translates as the operator does, within the memory limit of the instance's proxies.
func translateIngresses(
	instance *v1alpha1.GatewayInstance, ingresses []*networkingv1.Ingress, options ingress.Options, objects ingress.Objects,
) (*ingress.Result, error) {
	input := ingress.Input{Instance: instance, Ingresses: ingresses, Options: options}
	if settings := instance.Spec.Ingress.ConfigMap; settings != "" {
		name := types.NamespacedName{Namespace: instance.Namespace, Name: string(settings)}
		if input.ConfigMap = objects.ConfigMap(name); input.ConfigMap == nil {
			return nil, fmt.Errorf("the ConfigMap %s, which has the settings for Ingresses, is missing or cannot be read", name)
		}
	}
	now := time.Now()
	selfSigned, err := ingress.NewSelfSigned(now)
	if err != nil {
		return nil, err
	}
	environment := ingress.Environment{Objects: objects, SelfSigned: selfSigned, Limits: budget.Limits{Proxy: gatewayplan.ProxyMemoryLimit(instance)}, Now: now}
	return ingress.Translate(ingress.Parse(input, nil), environment, nil), nil
}

// withIngresses returns the source of an instance with Ingresses. The gateway may be nil.
func withIngresses(
	gateway *proxyconfig.GatewaySource, ingresses *ingress.Result, instance *v1alpha1.GatewayInstance, hostsOfGateway func() sets.Set[string],
) (*proxyconfig.GatewaySource, error) {
	if gateway == nil {
		return &proxyconfig.GatewaySource{Ports: ingresses.Ports, Agents: ingresses.Agents}, nil
	}
	if !instance.Spec.Ingress.ShareWithGateway {
		return nil, fmt.Errorf("both Gateway %s and Ingresses run on the instance, which needs spec.ingress.shareWithGateway", gateway.Gateway)
	}
	shared, err := proxyconfig.Share(gateway, ingresses.Source(instance, nil, ingress.Options{}), hostsOfGateway)
	if err != nil {
		return nil, err
	}
	return shared.Source, nil
}
