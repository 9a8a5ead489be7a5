package plugin

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
)

type explanation struct {
	explain.Answer
	// Caveats list the reasons why the proxies might behave differently.
	Caveats []string `json:"caveats,omitempty"`
	// Uncertain is true if the user may not read enough for an answer.
	Uncertain bool `json:"uncertain,omitempty"`
}

func (e *explanation) warn(message string) {
	if !slices.Contains(e.Warnings, message) && !strings.Contains(e.Outcome, message) {
		e.Warnings = append(e.Warnings, message)
	}
}

func (e *explanation) setUncertain(cause, known string) {
	e.Uncertain = true
	e.Status = 0
	e.Outcome = fmt.Sprintf("Cannot tell what answers the request, because %s. %s", cause, known)
}

// limitToWhatIsKnown replaces the outcome with a statement that holds whatever the unreadable objects are.
func (e *explanation) limitToWhatIsKnown(cause string) {
	known := "No rule that you can read takes it"
	if e.Rule != "" {
		known = "Of the rules that you can read, " + e.Rule + " takes it"
	}
	var backends []string
	for _, backend := range e.Backends {
		if backend.Name != "" {
			backends = append(backends, backend.Name)
		}
	}
	if len(backends) > 0 {
		known += ", for " + strings.Join(backends, " and ")
	}
	e.setUncertain(cause, known)
	for _, backend := range e.Backends {
		if backend.Problem != "" {
			e.warn(backend.Problem)
		}
	}
}

func (p *plugin) explainCommand() *cobra.Command {
	var method string
	var headers []string
	command := &cobra.Command{
		Use:   "explain NAME URL",
		Short: "Show which listener, rule, policies and backend would handle a request, and why other rules would not",
		Example: "  kubectl gatehouse explain edge https://shop.example.com/basket -X POST -H 'X-Canary: yes'\n  kubectl gatehouse explain edge udp://edge:53\n" +
			"  kubectl gatehouse explain httproute/shop https://shop.example.com/basket",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			request, err := parseRequest(method, args[1], headers)
			if err != nil {
				return err
			}
			e, err := c.explainNamed(ctx, args[0], request)
			if err != nil {
				return err
			}
			return show(p, e, e.String())
		}),
	}
	command.Flags().StringVarP(&method, "request", "X", http.MethodGet, "The request's HTTP method")
	command.Flags().StringArrayVarP(&headers, "header", "H", nil, "A request header, as 'Name: value'. The flag can be repeated")
	return command
}

func parseRequest(method, address string, headers []string) (request explain.Request, err error) {
	request.Method = method
	request.Header = http.Header{}
	for _, header := range headers {
		name, value, found := strings.Cut(header, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) {
			return request, fmt.Errorf("the header %q must have the form 'Name: value'", header)
		}
		request.Header.Add(name, strings.TrimSpace(value))
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address // This is curl's default too.
	}
	request.URL, err = url.Parse(address)
	return request, err
}

func (c *clusterClient) explainNamed(ctx context.Context, name string, request explain.Request) (explanation, error) {
	if route, isRoute := c.routeNamed(name); isRoute {
		return c.explainFromRoute(ctx, route, request)
	}
	instance, err := c.findInstance(ctx, name)
	if apierrors.IsForbidden(err) {
		return explanation{}, fmt.Errorf("%w. To start from a route of your own, name it as httproute/NAME", err)
	}
	if err != nil {
		return explanation{}, err
	}
	return c.explain(ctx, instance, request)
}

func (c *clusterClient) explain(ctx context.Context, instance *v1alpha1.GatewayInstance, request explain.Request) (e explanation, err error) {
	l, err := c.readObjects(ctx, instance)
	if err != nil {
		return e, err
	}
	config := model.Instance{Ports: []model.Port{model.PlainPort(80)}, Message: instance.Spec.Message}
	var outline translate.Outline
	var source *proxyconfig.GatewaySource
	if l.gateway != nil {
		result := l.translate(time.Now())
		source = &proxyconfig.GatewaySource{Gateway: l.gateway.Name, Ports: result.Ports}
		outline = result.Outline()
	} else if instance.Status.Gateway != "" && len(l.readErrors) > 0 {
		return e, fmt.Errorf("the instance serves a Gateway that cannot be read. %s", l.readErrors[0])
	}
	ingresses, err := l.translateIngresses()
	if err == nil && ingresses != nil {
		source, err = withIngresses(source, ingresses, instance, l.hostsOfGateway)
	}
	if err != nil {
		return e, err
	}
	if source != nil {
		config.Ports = source.Ports
	}
	if e.Answer, err = explain.Explain(config, outline, request); err != nil {
		return e, err
	}
	e.CheckBackends(l.endpointProblem)
	if l.gateway != nil {
		e.LeadWith(l.routesWithOtherParents(explain.HostOf(request), outline, e.Rule != ""))
	}
	e.Caveats = slices.Compact(l.readErrors)
	if len(l.readErrors) > 0 {
		e.Caveats = append(e.Caveats, "Unreadable Secrets are assumed to be valid, and other unreadable objects are assumed to be missing")
	}
	if l.isIncomplete() {
		if e.Status == http.StatusInternalServerError {
			e.Caveats = append(e.Caveats, "On that assumption, the answer is "+e.Outcome)
		}
		e.limitToWhatIsKnown("you may not read all the objects that decide it")
	}
	if closed := l.closedCondition(e.Rule); closed != nil && e.Status != http.StatusInternalServerError {
		e.Caveats = append(e.Caveats, "The route's status says that it is closed, so expect a failure instead: "+closed.Message)
	}
	programmed := meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionProgrammed)
	switch {
	case instance.Spec.Paused:
		e.Caveats = append(e.Caveats, "The instance is paused, so its proxies may have an older configuration than this")
	case programmed == nil || programmed.Status != metav1.ConditionTrue || programmed.ObservedGeneration != instance.Generation:
		e.Caveats = append(e.Caveats, "The instance is not Programmed, so its proxies may have a different configuration from this")
	}
	return e, nil
}

// closedCondition returns the stored condition by which the rule's route is closed on this Gateway, or nil.
// The operator closes a route for causes that a translation cannot show, such as a rollback.
func (l *liveObjects) closedCondition(rule string) *metav1.Condition {
	for _, route := range l.routes {
		ref := translate.RefTo(route)
		if !translate.HasRuleOf([]string{rule + "/"}, ref) { // the rule of a TLSRoute has only its route's name
			continue
		}
		for _, parent := range translate.RouteStatusOf(route).Parents {
			target := translate.Parent(ref.Namespace, parent.ParentRef)
			isOurs := target.Kind == translate.KindListenerSet || l.gateway != nil && target == translate.RefTo(l.gateway)
			if isOurs && meta.IsStatusConditionTrue(parent.Conditions, v1alpha1.ConditionClosed) {
				return meta.FindStatusCondition(parent.Conditions, v1alpha1.ConditionClosed)
			}
		}
	}
	return nil
}

func (e explanation) String() string {
	text := singleLine(e.Outcome) + "\n"
	row := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				text += fmt.Sprintf("  %-12s %s\n", label, singleLine(value))
				label = ""
			}
		}
	}
	var policies, misses []string
	for _, policy := range e.Policies {
		policies = append(policies, policy.Section+" of "+policy.Name)
	}
	for _, miss := range e.NearMisses {
		misses = append(misses, miss.Rule+": "+miss.Why)
	}
	row("Listener", e.Listener)
	row("Path", e.Path)
	row("Rule", e.Rule, e.Match)
	for _, backend := range e.Backends {
		if backend.TLS != "" {
			row("Backend TLS", backend.Name+": "+backend.TLS)
		}
	}
	row("Policies", policies...)
	row("Warnings", e.Warnings...)
	row("Near misses", misses...)
	row("Caveats", e.Caveats...)
	return text
}
