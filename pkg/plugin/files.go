package plugin

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/gateway"
	"gatehouse.dev/gatehouse/pkg/controller/instance"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/children"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/manifest"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// defaultMemoryLimit mirrors the operator's limit in manifests/operator/deployment.yaml.
const defaultMemoryLimit = 1 << 30

// fileFlags select the manifests, and describe the operator that would process them.
type fileFlags struct {
	files         resource.FilenameOptions
	assumeSecrets bool
	maxReplicas   int32
	gateway       gateway.Config
	instance      instance.Config
	ingress       ingress.Options
}

const (
	operatorFlag       = "The value of the operator's flag of the same name"
	assumeSecretsUsage = "Assume that referenced Secrets exist and are valid if they are not in the files"
)

func addFileFlags(flags *pflag.FlagSet, files *resource.FilenameOptions) {
	flags.StringSliceVarP(&files.Filenames, "filename", "f", nil, "Files or directories to read, or - for standard input")
	flags.StringVarP(&files.Kustomize, "kustomize", "k", "", "A kustomization directory to read")
	flags.BoolVarP(&files.Recursive, "recursive", "R", false, "Read directories recursively")
}

// namespaceOfFiles ignores the kubeconfig's namespace, so that the result is the same for every user.
func (p *plugin) namespaceOfFiles() string {
	return cmp.Or(ptr.Deref(p.kube.Namespace, ""), metav1.NamespaceDefault)
}

// withManifests adds the manifest flags to a command, and makes it call run with the plan for those manifests.
func (p *plugin) withManifests(command *cobra.Command, run func(*plan) error) *cobra.Command {
	f := &fileFlags{}
	flags := command.Flags()
	addFileFlags(flags, &f.files)
	addIngressFlags(flags, &f.ingress)
	flags.BoolVar(&f.assumeSecrets, "assume-secrets", false, assumeSecretsUsage)
	flags.Int32Var(&f.maxReplicas, "max-replicas", defaultMaxReplicas,
		"The replica limit of a namespace that is not in the files or has no limit annotation")
	flags.StringVar(&f.gateway.Class, "gateway-class", gateway.DefaultClass, operatorFlag)
	flags.StringVar((*string)(&f.gateway.ControllerName), "controller-name", gateway.DefaultControllerName, operatorFlag)
	flags.StringVar((*string)(&f.gateway.ServiceType), "gateway-service-type", string(corev1.ServiceTypeLoadBalancer), operatorFlag)
	flags.Func("gateway-address-ranges", operatorFlag, f.gateway.AddAddressRanges)
	flags.Func("allowed-external-names", operatorFlag, f.gateway.ExternalNames.Add)
	f.gateway.MemoryLimit = defaultMemoryLimit
	flags.Func("memory-limit", "The operator's memory limit, or 0 for none (default 1Gi)", f.gateway.SetMemoryLimit)
	flags.IntVar(&f.instance.MaxSavedBytes, "max-saved-config-bytes", instance.MaxSavedBytes, operatorFlag)
	flags.StringSliceVar(&f.instance.AllowedRepositories, "allowed-envoy-repositories", nil, operatorFlag)
	flags.StringVar(&f.instance.Images.Envoy, "envoy-image", instance.DefaultEnvoyImage, operatorFlag)
	flags.StringVar(&f.instance.Images.Agent, "agent-image", instance.DefaultAgentImage, operatorFlag)
	command.RunE = func(command *cobra.Command, args []string) error {
		// Accept arguments as files too, because a shell expands "-f *.yaml" to "-f a.yaml b.yaml".
		f.files.Filenames = append(f.files.Filenames, args...)
		if f.files.RequireFilenameOrKustomize() != nil {
			return errors.New("specify the files with -f or -k")
		}
		plan, err := f.plan(command.Context(), p.In, p.namespaceOfFiles())
		if err != nil {
			return err
		}
		return run(plan)
	}
	return command
}

// A plan is what the operator would do if the files were the only objects in the Kubernetes cluster.
type plan struct {
	*manifest.Set
	flags      *fileFlags
	gateways   []gatewayplan.Plan
	instances  []plannedInstance
	placements ingress.Placements
}

// A plannedInstance is an instance with the children and the configuration that it would get.
type plannedInstance struct {
	*v1alpha1.GatewayInstance
	children.Initial
	// generated is true if the operator would create the instance for a Gateway or an IngressClass.
	generated bool
	// ingresses is nil if the instance has none. ingressProblem says why it could not serve them.
	ingresses      *ingress.Result
	ingressProblem error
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
	options := gatewayplan.Options{
		ServiceType:   f.gateway.ServiceType,
		AddressRanges: f.gateway.AddressRanges,
		ExternalNames: f.gateway.ExternalNames,
		MemoryLimit:   f.gateway.MemoryLimit,
	}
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
	objects, err := objectsInFiles(p.Set, f.assumeSecrets)
	if err != nil {
		return nil, err
	}
	p.placeIngresses()
	for i, planned := range p.instances {
		source := p.addIngresses(&p.instances[i], objects, sources[planned.GatewayInstance])
		initial, err := children.BuildInitial(planned.GatewayInstance, source, f.instance.Images, f.instance.MaxSavedBytes)
		if err != nil {
			return nil, err
		}
		p.instances[i].Initial = initial
	}
	return p, nil
}
