package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// operatorWait is how long an adoption waits for the operator to notice one step. Without an operator, the order does not matter.
const operatorWait = 10 * time.Second

// An adoption gives one object a new controller.
type adoption struct {
	Object string `json:"object"`
	Owner  string `json:"owner"`
	// Problem says why the object cannot be adopted.
	Problem string `json:"problem,omitempty"`
	Adopted bool   `json:"adopted"`

	kind  string
	apply func(context.Context) error
	// noticed reports whether the operator has acted on the adoption. It is nil if no later step depends on that.
	noticed wait.ConditionWithContextFunc
}

func (p *plugin) adoptCommand() *cobra.Command {
	var confirmed bool
	command := &cobra.Command{
		Use:   "adopt NAME [--yes]",
		Short: "Link restored or orphaned objects to their instance and Gateway again",
		Long: "Shows the objects that were made for an earlier instance or Gateway of this name, and with --yes gives them their new owner. " +
			"It changes only owner references, so the Service keeps its address and the instance its spec.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			return p.adopt(ctx, c, args[0], confirmed)
		}),
	}
	command.Flags().BoolVar(&confirmed, "yes", false, "Adopt the objects, instead of only showing them")
	return command
}

func (p *plugin) adopt(ctx context.Context, c *clusterClient, name string, confirmed bool) error {
	instance, err := c.instanceToAdoptFor(ctx, name)
	if err != nil {
		return err
	}
	adoptions, err := c.planAdoptions(ctx, instance)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(adoptions, func(a adoption) bool { return a.Problem != "" }) {
		err = errors.New("nothing was adopted, because not every object can be")
	} else if confirmed {
		err = applyAdoptions(ctx, adoptions)
	}

	var text strings.Builder
	for _, a := range adoptions {
		switch {
		case a.Problem != "":
			fmt.Fprintf(&text, "%s cannot be adopted: %s\n", a.Object, singleLine(a.Problem))
		case a.Adopted:
			fmt.Fprintf(&text, "%s now belongs to %s\n", a.Object, a.Owner)
		default:
			fmt.Fprintf(&text, "%s would belong to %s\n", a.Object, a.Owner)
		}
	}
	switch {
	case len(adoptions) == 0 && instance.Status.Generated && gatewayplan.OwningGateway(instance) == nil:
		fmt.Fprintf(&text, "GatewayInstance %s has lost its Gateway. Create that again first\n", instance.Name)
	case len(adoptions) == 0:
		fmt.Fprintf(&text, "GatewayInstance %s has nothing to adopt\n", instance.Name)
	case err == nil && !confirmed:
		if slices.ContainsFunc(adoptions, func(a adoption) bool { return a.kind == "Deployment" }) {
			text.WriteString("The pods will follow the instance's present spec. If that has lost settings, such as a memory limit, restore them first.\n")
		}
		text.WriteString("Nothing was changed. Run the command again with --yes to adopt them.\n")
	}
	return errors.Join(show(p, adoptions, text.String()), err)
}

func applyAdoptions(ctx context.Context, adoptions []adoption) error {
	for i, a := range adoptions {
		if err := a.apply(ctx); err != nil {
			return fmt.Errorf("adopting %s: %w", a.Object, err)
		}
		adoptions[i].Adopted = true
		if a.noticed == nil {
			continue
		}
		if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, operatorWait, true, a.noticed); err != nil && !wait.Interrupted(err) {
			return err
		}
	}
	return nil
}

// instanceToAdoptFor also finds the generated instance of a Gateway that has lost its link to it.
func (c *clusterClient) instanceToAdoptFor(ctx context.Context, name string) (*v1alpha1.GatewayInstance, error) {
	instance, err := c.findInstance(ctx, name)
	if err == nil {
		return instance, nil
	}
	_, bare := splitKind(name)
	generated := gatewayplan.Candidates(&gatewayv1.Gateway{ObjectMeta: metav1.ObjectMeta{Name: bare}})[0]
	if instance, generatedErr := c.gatehouse.GatewayInstances(c.namespace).Get(ctx, generated.Name, metav1.GetOptions{}); generatedErr == nil {
		return instance, nil
	}
	return nil, err
}

// planAdoptions orders the steps so that the running proxies lose neither their routes nor their place behind the Service.
func (c *clusterClient) planAdoptions(ctx context.Context, instance *v1alpha1.GatewayInstance) ([]adoption, error) {
	toGateway, err := c.planGatewayAdoption(ctx, instance)
	planner := &childAdoptions{instance: instance, adoptions: append([]adoption{}, toGateway...), err: err}
	namespace := instance.Namespace
	name := instance.Name

	if planChild(ctx, planner, "Deployment", name, c.kube.AppsV1().Deployments(namespace)) {
		// Until the operator knows the Deployment's selector, it would give the Service another one.
		planner.adoptions[len(planner.adoptions)-1].noticed = func(ctx context.Context) (bool, error) {
			current, err := c.gatehouse.GatewayInstances(namespace).Get(ctx, name, metav1.GetOptions{})
			return err == nil && current.Status.AdoptedUID != instance.Status.AdoptedUID, nil
		}
	}
	if planChild(ctx, planner, "Service", name, c.kube.CoreV1().Services(namespace)) {
		step := &planner.adoptions[len(planner.adoptions)-1]
		step.Problem = cmp.Or(step.Problem, c.whyGatewayIsMissing(ctx, instance))
	}
	planChild(ctx, planner, "PodDisruptionBudget", name, c.kube.PolicyV1().PodDisruptionBudgets(namespace))
	// The parts come before the Secret that names them. One failed read is enough to report.
	for i := 0; i < proxypod.SavedParts && planner.err == nil; i++ {
		planChild(ctx, planner, "Secret", resources.PartSecretName(name, i), c.kube.CoreV1().Secrets(namespace))
	}
	planChild(ctx, planner, "Secret", resources.SecretName(name), c.kube.CoreV1().Secrets(namespace))
	// Only some operators make this one, so somebody else's Secret of that name need not be in the way.
	if planChild(ctx, planner, "Secret", resources.PullSecretName(name), c.kube.CoreV1().Secrets(namespace)) {
		if last := len(planner.adoptions) - 1; planner.adoptions[last].Problem != "" {
			planner.adoptions = planner.adoptions[:last]
		}
	}
	return planner.adoptions, planner.err
}

// planGatewayAdoption returns at most one step, which links an instance to the Gateway that would generate one of its name.
func (c *clusterClient) planGatewayAdoption(ctx context.Context, instance *v1alpha1.GatewayInstance) ([]adoption, error) {
	client := c.gatewayAPI.GatewayV1().Gateways(instance.Namespace)
	list, err := client.List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing Gateways: %w", err)
	}
	for _, gateway := range list.Items {
		candidates := gatewayplan.Candidates(&gateway)
		if len(candidates) > 1 || candidates[0].Name != instance.Name || metav1.IsControlledBy(instance, &gateway) || gateway.DeletionTimestamp != nil {
			continue
		}
		owner := metav1.NewControllerRef(&gateway, schema.GroupVersion(gatewayv1.GroupVersion).WithKind(string(translate.KindGateway)))
		step := newAdoption(string(translate.KindGatewayInstance), instance, owner, c.gatehouse.GatewayInstances(instance.Namespace))
		// Until the instance has its routes, the operator would remove them from the adopted children.
		step.noticed = func(ctx context.Context) (bool, error) {
			current, err := client.Get(ctx, gateway.Name, metav1.GetOptions{})
			return err == nil && meta.IsStatusConditionTrue(current.Status.Conditions, string(gatewayv1.GatewayConditionAccepted)), nil
		}
		return []adoption{step}, nil
	}
	return nil, nil
}

// whyGatewayIsMissing keeps the proxies of a Gateway from being adopted before it is restored, which would remove their routes.
func (c *clusterClient) whyGatewayIsMissing(ctx context.Context, instance *v1alpha1.GatewayInstance) string {
	service, err := c.kube.CoreV1().Services(instance.Namespace).Get(ctx, instance.Name, metav1.GetOptions{})
	if err != nil || service.Labels[gatewayv1.GatewayNameLabelKey] == "" {
		return ""
	}
	list, err := c.gatewayAPI.GatewayV1().Gateways(instance.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Sprint("it served a Gateway, and Gateways cannot be listed: ", err)
	}
	for _, gateway := range list.Items {
		if !slices.Contains(gatewayplan.Candidates(&gateway), translate.RefTo(instance).NamespacedName) {
			continue
		}
		class := string(gateway.Spec.GatewayClassName)
		if _, err := c.gatewayAPI.GatewayV1().GatewayClasses().Get(ctx, class, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return fmt.Sprintf("it served Gateway %s, whose GatewayClass %s does not exist. Restore that first", gateway.Name, class)
		}
		return ""
	}
	return fmt.Sprintf("it served Gateway %s, which does not exist. Restore that first, or remove the Service's label %s",
		service.Labels[gatewayv1.GatewayNameLabelKey], gatewayv1.GatewayNameLabelKey)
}

type objectClient[T metav1.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Patch(ctx context.Context, name string, patchType types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (T, error)
}

type childAdoptions struct {
	instance  *v1alpha1.GatewayInstance
	adoptions []adoption
	err       error
}

// planChild adds a step, and reports true, if the object exists and is not the instance's.
func planChild[T metav1.Object](ctx context.Context, planner *childAdoptions, kind, name string, client objectClient[T]) bool {
	child, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		planner.err = errors.Join(planner.err, fmt.Errorf("reading %s %s: %w", kind, name, err))
	}
	if err != nil || metav1.IsControlledBy(child, planner.instance) {
		return false
	}
	owner := metav1.NewControllerRef(planner.instance, v1alpha1.SchemeGroupVersion.WithKind(string(translate.KindGatewayInstance)))
	step := newAdoption(kind, child, owner, client)
	if !resources.WasMadeFor(child, planner.instance.Name) {
		step.Problem = "it lacks the labels of an instance named " + planner.instance.Name
	}
	planner.adoptions = append(planner.adoptions, step)
	return true
}

// newAdoption takes an object only from an earlier owner of the same kind and name.
func newAdoption[T metav1.Object](kind string, object T, owner *metav1.OwnerReference, client objectClient[T]) adoption {
	a := adoption{Object: kind + " " + object.GetName(), Owner: owner.Kind + " " + owner.Name, kind: kind}
	if current := metav1.GetControllerOfNoCopy(object); current != nil && (current.Kind != owner.Kind || current.Name != owner.Name) {
		a.Problem = fmt.Sprintf("it belongs to %s %s", current.Kind, current.Name)
	}
	isEarlierOwner := func(ref metav1.OwnerReference) bool { return ref.Kind == owner.Kind && ref.Name == owner.Name }
	var patch struct {
		Metadata struct {
			// The patch must fail if the object has been replaced since it was shown.
			UID             types.UID               `json:"uid"`
			OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
		} `json:"metadata"`
	}
	patch.Metadata.UID = object.GetUID()
	// Setting blockOwnerDeletion would need a permission that the admin role lacks.
	ref := *owner
	ref.BlockOwnerDeletion = nil
	patch.Metadata.OwnerReferences = append(slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), isEarlierOwner), ref)
	a.apply = func(ctx context.Context) error {
		encoded, err := json.Marshal(patch)
		if err == nil {
			_, err = client.Patch(ctx, object.GetName(), types.MergePatchType, encoded, metav1.PatchOptions{})
		}
		return err
	}
	return a
}
