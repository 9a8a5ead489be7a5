package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// These mirror manifests/member/role.yaml.
const (
	hubAccount   = "gatehouse-hub"
	hubReadRole  = "gatehouse-hub-read"
	hubWriteRole = "gatehouse-hub-write"
)

// tokenWait is how long the member's controller manager may take to issue the token.
const tokenWait = 30 * time.Second

var applyOptions = metav1.ApplyOptions{FieldManager: "kubectl-gatehouse", Force: true}

// A joining makes one Kubernetes cluster a member of a hub.
type joining struct {
	name, server                  string
	hubNamespace, memberNamespace string
	namespaces                    []string
	labels                        map[string]string
}

func (p *plugin) joinCommand() *cobra.Command {
	var j joining
	memberFlags := genericclioptions.NewConfigFlags(false)
	command := &cobra.Command{
		Use:     "join NAME --member-context CONTEXT --namespaces NAMES",
		Short:   "Make a Kubernetes cluster a member of the hub that the current context names",
		Example: "  kubectl gatehouse join west --member-context west --namespaces shop,blog --labels region=us",
		Args:    cobra.ExactArgs(1),
		RunE: p.withCluster(func(ctx context.Context, hub *clusterClient, args []string) error {
			j.name = args[0]
			// Taking it for the operator's would put the member's token in a tenant's namespace.
			if ptr.Deref(p.kube.Namespace, "") != "" {
				return errors.New("join takes no --namespace. List the tenants' with --namespaces, and name the operator's with --operator-namespace")
			}
			if *memberFlags.Context == "" && *memberFlags.KubeConfig == "" {
				return errors.New("name the member with --member-context or --member-kubeconfig")
			}
			*memberFlags.KubeConfig = cmp.Or(*memberFlags.KubeConfig, ptr.Deref(p.kube.KubeConfig, ""))
			config, err := memberFlags.ToRESTConfig()
			if err != nil {
				return err
			}
			member, err := kubernetes.NewForConfig(config)
			if err == nil {
				err = j.join(ctx, hub.kube, member, config)
			}
			if err == nil {
				p.printNotice("Member %s may be used by the namespaces %s.", j.name, strings.Join(j.namespaces, ", "))
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(memberFlags.Context, "member-context", "", "The kubeconfig context of the member")
	flags.StringVar(memberFlags.KubeConfig, "member-kubeconfig", "", "The kubeconfig file of the member")
	flags.StringVar(&j.server, "member-server", "", "The URL at which the hub's operator reaches the member's API server. The default is the kubeconfig's")
	flags.StringVar(&j.memberNamespace, "member-namespace", operatorNamespace, "The member's namespace for the hub's service account")
	flags.StringVar(&j.hubNamespace, "operator-namespace", operatorNamespace, "The namespace of the hub's operator, which gets the member's Secret")
	flags.StringSliceVar(&j.namespaces, "namespaces", nil, "The namespaces that may use the member, or * for all. They must exist in the member")
	flags.StringToStringVar(&j.labels, "labels", nil, "Labels by which a memberSelector can select the member. Without this flag, a member keeps those it has")
	return command
}

func (j joining) join(ctx context.Context, hub, member kubernetes.Interface, config *rest.Config) error {
	if problems := validation.IsDNS1123Label(j.name); len(problems) > 0 {
		return fmt.Errorf("the name %q is not valid: %s", j.name, problems[0])
	}
	if len(j.namespaces) == 0 {
		return errors.New("say with --namespaces which namespaces may use the member")
	}
	secrets := hub.CoreV1().Secrets(j.hubNamespace)
	existing, err := secrets.Get(ctx, j.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("reading the member's Secret in the hub: %w", err)
	case existing.Labels[v1alpha1.LabelMember] == "":
		return fmt.Errorf("the hub's namespace %s has a Secret %s that is no member", j.hubNamespace, j.name)
	case j.labels == nil:
		j.labels = existing.Labels // Dropping a label would drain the member.
	}
	if err := j.grant(ctx, member); err != nil {
		return fmt.Errorf("granting the hub its role in the member: %w", err)
	}
	kubeconfig, err := j.kubeconfig(ctx, member, config)
	if err != nil {
		return fmt.Errorf("getting a token from the member: %w", err)
	}
	secret := coreapply.Secret(j.name, j.hubNamespace).WithLabels(j.labels).WithLabels(map[string]string{v1alpha1.LabelMember: "true"}).
		WithAnnotations(map[string]string{v1alpha1.AnnotationMemberNamespaces: strings.Join(j.namespaces, ",")}).
		WithData(map[string][]byte{v1alpha1.MemberKubeconfigKey: kubeconfig})
	if _, err := secrets.Apply(ctx, secret, applyOptions); err != nil {
		return fmt.Errorf("storing the member's Secret in the hub: %w", err)
	}
	return nil
}

func hubRole(name string, verbs ...string) *rbacapply.ClusterRoleApplyConfiguration {
	return rbacapply.ClusterRole(name).WithRules(
		rbacapply.PolicyRule().WithAPIGroups(gatewayv1.GroupName).WithResources("gateways").WithVerbs(verbs...),
		rbacapply.PolicyRule().WithAPIGroups(v1alpha1.SchemeGroupVersion.Group).WithResources("gatewayinstances").WithVerbs(verbs...))
}

// grant removes no earlier binding, because the hub needs it to delete the shadows of a namespace that is no longer listed.
func (j joining) grant(ctx context.Context, member kubernetes.Interface) error {
	if _, err := member.CoreV1().ServiceAccounts(j.memberNamespace).Apply(ctx, coreapply.ServiceAccount(hubAccount, j.memberNamespace), applyOptions); err != nil {
		return err
	}
	rbac := member.RbacV1()
	var errs []error
	record := func(_ metav1.Object, err error) { errs = append(errs, err) }
	record(rbac.ClusterRoles().Apply(ctx, hubRole(hubReadRole, "get", "list", "watch"), applyOptions))
	record(rbac.ClusterRoles().Apply(ctx, hubRole(hubWriteRole, "create", "update", "delete"), applyOptions))

	subject := rbacapply.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(j.memberNamespace).WithName(hubAccount)
	roleRef := func(name string) *rbacapply.RoleRefApplyConfiguration {
		return rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(name)
	}
	bindEverywhere := func(role string) {
		record(rbac.ClusterRoleBindings().Apply(ctx, rbacapply.ClusterRoleBinding(role).WithRoleRef(roleRef(role)).WithSubjects(subject), applyOptions))
	}
	bindEverywhere(hubReadRole)
	if slices.Contains(j.namespaces, "*") {
		bindEverywhere(hubWriteRole)
		return errors.Join(errs...)
	}
	for _, namespace := range j.namespaces {
		binding := rbacapply.RoleBinding(hubWriteRole, namespace).WithRoleRef(roleRef(hubWriteRole)).WithSubjects(subject)
		record(rbac.RoleBindings(namespace).Apply(ctx, binding, applyOptions))
	}
	return errors.Join(errs...)
}

// kubeconfig returns one with the service account's token, and never the user's own credentials.
func (j joining) kubeconfig(ctx context.Context, member kubernetes.Interface, config *rest.Config) ([]byte, error) {
	secrets := member.CoreV1().Secrets(j.memberNamespace)
	secret, err := secrets.Apply(ctx, coreapply.Secret(hubAccount, j.memberNamespace).WithType(corev1.SecretTypeServiceAccountToken).
		WithAnnotations(map[string]string{corev1.ServiceAccountNameKey: hubAccount}), applyOptions)
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, tokenWait, true, func(ctx context.Context) (bool, error) {
		secret, err = secrets.Get(ctx, hubAccount, metav1.GetOptions{})
		return err == nil && len(secret.Data[corev1.ServiceAccountTokenKey]) > 0, err
	})
	if err != nil {
		return nil, err
	}
	cluster := &clientcmdapi.Cluster{Server: j.server, CertificateAuthorityData: secret.Data[corev1.ServiceAccountRootCAKey]}
	if j.server == "" {
		if err := rest.LoadTLSFiles(config); err != nil {
			return nil, err
		}
		cluster = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName}
	}
	return clientcmd.Write(clientcmdapi.Config{
		CurrentContext: j.name,
		Contexts:       map[string]*clientcmdapi.Context{j.name: {Cluster: j.name, AuthInfo: hubAccount}},
		Clusters:       map[string]*clientcmdapi.Cluster{j.name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{hubAccount: {Token: string(secret.Data[corev1.ServiceAccountTokenKey])}},
	})
}
