package plugin

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/gateway"
	"gatehouse.dev/gatehouse/pkg/controller/instance"
	"gatehouse.dev/gatehouse/pkg/internal/children"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/manifest"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// fileFlags name some files, and the operator that would get them.
type fileFlags struct {
	files         resource.FilenameOptions
	assumeSecrets bool
	maxReplicas   int32
	gateway       gateway.Config
	instance      instance.Config
}

// withManifests gives a command the flags, and has it run on what they name.
func (p *plugin) withManifests(command *cobra.Command, run func(*plan) error) *cobra.Command {
	f := &fileFlags{}
	flags := command.Flags()
	flags.StringSliceVarP(&f.files.Filenames, "filename", "f", nil, "Files or directories, or - for standard input")
	flags.StringVarP(&f.files.Kustomize, "kustomize", "k", "", "A kustomization's directory")
	flags.BoolVarP(&f.files.Recursive, "recursive", "R", false, "Read directories within directories too")
	flags.BoolVar(&f.assumeSecrets, "assume-secrets", false, "Take the Secrets that are referred to, and are not in the files, to exist and be valid")
	flags.Int32Var(&f.maxReplicas, "max-replicas", 3, "The replica limit of a namespace that is not in the files, or has no annotation")
	flags.StringVar(&f.gateway.Class, "gateway-class", gateway.DefaultClass, "As the operator's flag")
	flags.StringVar((*string)(&f.gateway.ControllerName), "controller-name", gateway.DefaultControllerName, "As the operator's flag")
	flags.StringVar((*string)(&f.gateway.ServiceType), "gateway-service-type", string(corev1.ServiceTypeLoadBalancer), "As the operator's flag")
	flags.Func("gateway-address-ranges", "As the operator's flag", f.gateway.AddAddressRanges)
	flags.IntVar(&f.instance.MaxSavedBytes, "max-saved-config-bytes", instance.MaxSavedBytes, "As the operator's flag")
	flags.StringSliceVar(&f.instance.AllowedRepositories, "allowed-envoy-repositories", nil, "As the operator's flag")
	flags.StringVar(&f.instance.Images.Envoy, "envoy-image", instance.DefaultEnvoyImage, "As the operator's flag")
	flags.StringVar(&f.instance.Images.Agent, "agent-image", instance.DefaultAgentImage, "As the operator's flag")
	command.RunE = func(command *cobra.Command, args []string) error {
		// A shell makes -f a.yaml b.yaml of -f *.yaml.
		if f.files.Filenames = append(f.files.Filenames, args...); f.files.RequireFilenameOrKustomize() != nil {
			return errors.New("give the files with -f or -k")
		}
		// Never the kubeconfig's, so that the result is the same for everyone.
		namespace := ptr.Deref(p.kube.Namespace, "")
		if namespace == "" {
			namespace = metav1.NamespaceDefault
		}
		plan, err := f.plan(command.Context(), p.In, namespace)
		if err != nil {
			return err
		}
		return run(plan)
	}
	return command
}

// A plan is what the operator would make of some files, were they all that the cluster holds.
type plan struct {
	*manifest.Set
	flags     *fileFlags
	gateways  []gatewayplan.Plan
	instances []plannedInstance
}

// A plannedInstance is an instance with the children and the configuration that it would get.
type plannedInstance struct {
	*v1alpha1.GatewayInstance
	children.Initial
	// generated is true if the operator would create the instance for a Gateway.
	generated bool
}

func (f *fileFlags) plan(ctx context.Context, stdin io.Reader, namespace string) (*plan, error) {
	if err := f.gateway.Validate(); err != nil {
		return nil, err
	}
	p := &plan{Set: manifest.Read(ctx, f.files, stdin, namespace), flags: f}
	if f.assumeSecrets {
		if err := p.AssumeSecrets(); err != nil {
			return nil, err
		}
	}
	options := gatewayplan.Options{ServiceType: f.gateway.ServiceType, AddressRanges: f.gateway.AddressRanges}
	p.gateways = gatewayplan.ForObjects(p.Objects, f.gateway.ControllerName, f.gateway.Class, options, time.Now())

	for _, given := range translate.OfType[*v1alpha1.GatewayInstance](p.Objects) {
		p.instances = append(p.instances, plannedInstance{GatewayInstance: given})
	}
	sources := map[*v1alpha1.GatewayInstance]*proxyconfig.GatewaySource{}
	for _, gatewayPlan := range p.gateways {
		sources[gatewayPlan.Instance] = gatewayPlan.Source
		if gatewayPlan.Create {
			p.instances = append(p.instances, plannedInstance{GatewayInstance: gatewayPlan.Instance, generated: true})
		}
	}
	for i, planned := range p.instances {
		initial, err := children.BuildInitial(planned.GatewayInstance, sources[planned.GatewayInstance], f.instance.Images, f.instance.MaxSavedBytes)
		if err != nil {
			return nil, err
		}
		p.instances[i].Initial = initial
	}
	return p, nil
}
