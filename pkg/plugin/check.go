package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/children"
	"gatehouse.dev/gatehouse/pkg/internal/conditions"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/manifest"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// The admission policy in manifests/cluster/replica-policy.yaml enforces the replica limit. These constants mirror it.
const (
	annotationMaxReplicas = "gatehouse.dev/max-replicas"
	defaultMaxReplicas    = 3
)

func (p *plugin) checkCommand() *cobra.Command {
	var strict bool
	command := p.withManifests(&cobra.Command{
		Use:     "check -f FILES",
		Short:   "Report what the API server or the operator would reject or warn about, without a Kubernetes cluster",
		Example: "  kubectl gatehouse check -R -f deploy/ --assume-secrets",
	}, func(plan *plan) error {
		findings := plan.findings()
		var text string
		for _, f := range findings {
			text += describeFinding(f) + "\n"
		}
		if len(findings) == 0 {
			text = fmt.Sprintf("No problems found in %s that Gatehouse reads\n", countOf(len(plan.Files), "object"))
		}
		problems := slices.DeleteFunc(slices.Clone(findings), func(f manifest.Finding) bool { return f.Warning && !strict })
		if err := show(p, findings, text); err != nil || len(problems) == 0 {
			return err
		}
		return fmt.Errorf("problems found: %d", len(problems))
	})
	command.Flags().BoolVar(&strict, "strict", false, "Fail for warnings too")
	return command
}

func describeFinding(f manifest.Finding) string {
	if f.Warning {
		f.Message = "warning: " + f.Message
	}
	parts := slices.DeleteFunc([]string{f.File, f.Object, f.Message}, func(part string) bool { return part == "" })
	return singleLine(strings.Join(parts, ": "))
}

// A checker collects the findings about a plan.
type checker struct {
	*plan
	inventory *translate.Inventory
	findings  []manifest.Finding
}

func (p *plan) findings() []manifest.Finding {
	c := &checker{plan: p, inventory: translate.NewInventory(p.Objects), findings: append([]manifest.Finding{}, p.Refusals...)}
	for _, g := range p.gateways {
		c.checkGateway(g)
	}
	for _, i := range p.instances {
		c.checkInstance(i)
	}
	for _, object := range p.Objects {
		c.checkTargets(object)
	}
	slices.SortFunc(c.findings, func(a, b manifest.Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), strings.Compare(a.Object, b.Object), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(c.findings)
}

func (c *checker) report(ref translate.Ref, format string, args ...any) {
	c.findings = append(c.findings, manifest.Finding{File: c.Files[ref], Object: ref.String(), Message: fmt.Sprintf(format, args...)})
}

func (c *checker) warn(ref translate.Ref, message string) {
	c.findings = append(c.findings, manifest.Finding{File: c.Files[ref], Object: ref.String(), Message: message, Warning: true})
}

func (c *checker) reportConditions(ref translate.Ref, prefix string, all []metav1.Condition) {
	for _, condition := range all {
		message := prefix + condition.Reason + ": " + condition.Message
		if conditions.IsError(condition) {
			c.report(ref, "%s", message)
		} else if conditions.IsWarning(condition) {
			c.warn(ref, message)
		}
	}
}

func (c *checker) checkGateway(g gatewayplan.Plan) {
	programmed := metav1.Condition{Type: string(gatewayv1.GatewayConditionProgrammed), Status: metav1.ConditionTrue}
	ref := translate.RefTo(g.Gateway)
	if g.Problem != nil {
		c.report(ref, "InvalidParameters: %v", g.Problem)
	}
	status := g.Translation.GatewayStatus(programmed)
	c.reportConditions(ref, "", status.Conditions)
	for _, listener := range status.Listeners {
		c.reportConditions(ref, "listener "+string(listener.Name)+": ", listener.Conditions)
	}
	for _, set := range g.Translation.ListenerSets() {
		status := g.Translation.ListenerSetStatus(set, programmed)
		c.reportConditions(set, "", status.Conditions)
		for _, listener := range status.Listeners {
			c.reportConditions(set, "listener "+string(listener.Name)+": ", listener.Conditions)
		}
	}
	for attached, status := range g.Translation.Verdicts {
		for _, parent := range status.Parents {
			c.reportConditions(attached, "", parent.Conditions)
		}
		for _, port := range status.Backends {
			c.checkBackend(attached, port)
		}
	}
}

func (c *checker) checkInstance(i plannedInstance) {
	ref := translate.RefTo(i.GatewayInstance)
	if i.generated && len(i.OwnerReferences) > 0 {
		ref.Kind = translate.KindGateway
		ref.Name = i.OwnerReferences[0].Name
	}
	c.checkIngresses(i)
	if err := children.CheckImage(i.GatewayInstance, c.flags.instance.AllowedRepositories); err != nil {
		c.report(ref, "%s: %v", v1alpha1.ReasonImageNotAllowed, err)
	}
	if i.SaveError != nil {
		c.report(ref, "%s: No proxy could start without the operator, because %v", v1alpha1.ReasonTooLarge, i.SaveError)
	}
	for _, child := range i.Objects {
		if other := c.inventory.Get(translate.RefTo(child)); other != nil && !metav1.IsControlledBy(other, i) {
			c.report(ref, "%s: %s is in the files, and the instance needs that name", v1alpha1.ReasonNameConflict, translate.RefTo(child))
		}
	}
	limit := int64(c.flags.maxReplicas)
	for _, namespace := range translate.OfType[*corev1.Namespace](c.Objects) {
		annotated, err := strconv.ParseUint(namespace.Annotations[annotationMaxReplicas], 10, 31)
		if err == nil && namespace.Name == i.Namespace {
			limit = int64(annotated)
		}
	}
	if replicas := resources.Replicas(i.GatewayInstance); int64(replicas) > limit {
		c.report(ref, "spec.replicas is %d, and namespace %s allows at most %d; if its annotation %s allows more, use --max-replicas",
			replicas, i.Namespace, limit, annotationMaxReplicas)
	}
}

// checkTargets reports an object that is part of no Gateway's translation. It would otherwise pass without having been checked.
func (c *checker) checkTargets(object metav1.Object) {
	ref := translate.RefTo(object)
	before := len(c.findings)
	for _, target := range translate.TargetsOf(object) {
		// A kind from another API group, such as a service mesh's parent, belongs to another controller.
		if c.Files[target] == "" && !strings.Contains(string(target.Kind), ".") {
			c.report(ref, "%s is not in the files", target)
		}
	}
	if why := translate.WhyWithoutParent(object); why != "" {
		c.warn(ref, why)
	}
	switch o := object.(type) {
	case *v1alpha1.TrafficPolicy:
		for _, i := range translate.UnusedSelectors(o, c.objectsOfKind) {
			c.report(ref, "targetSelectors[%d] selects no %s in the files", i, o.Spec.TargetSelectors[i].Kind)
		}
		attached := slices.ContainsFunc(c.gateways, func(g gatewayplan.Plan) bool {
			return len(g.Translation.Verdicts[ref].Parents) > 0
		})
		if !attached && len(c.findings) == before && len(c.Refusals) == 0 {
			c.report(ref, "the policy has no effect, because none of its targets belongs to a Gateway that Gatehouse manages")
		}
	case *networkingv1.Ingress:
		c.checkIngressClass(o)
	case *gatewayv1.GatewayClass:
		if o.Spec.ControllerName == c.flags.gateway.ControllerName && !c.flags.gateway.Accepts(o) {
			c.report(ref, "%s: %v", gatewayv1.GatewayClassReasonInvalidParameters, gatewayplan.ErrForeignParameters)
		}
	case *gatewayv1.Gateway:
		class := translate.Ref{Kind: translate.KindGatewayClass}
		class.Name = string(o.Spec.GatewayClassName)
		if c.Files[class] == "" && !slices.ContainsFunc(c.gateways, func(g gatewayplan.Plan) bool { return g.Gateway == o }) {
			c.report(ref, "its class %q is not in the files: add the GatewayClass, or use --gateway-class if it is Gatehouse's", class.Name)
		}
	}
}

func (c *checker) objectsOfKind(ref translate.Ref) []metav1.Object {
	return slices.DeleteFunc(slices.Clone(c.Objects), func(o metav1.Object) bool { return translate.RefTo(o).Kind != ref.Kind })
}
