package plugin

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/explain"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

type explanation struct {
	explain.Answer
	// Caveats say why the proxies might do otherwise.
	Caveats []string `json:"caveats,omitempty"`
}

func (p *plugin) explainCommand() *cobra.Command {
	var method string
	var headers []string
	command := &cobra.Command{
		Use:               "explain NAME URL",
		Short:             "Say which listener, rule, policies and backend would take a request, and why others would not",
		Example:           "  kubectl gatehouse explain edge https://shop.example.com/basket -X POST -H 'X-Canary: yes'",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			request, err := parseRequest(method, args[1], headers)
			if err != nil {
				return err
			}
			instance, err := c.findInstance(ctx, args[0])
			if err != nil {
				return err
			}
			e, err := c.explain(ctx, instance, request)
			if err != nil {
				return err
			}
			return show(p, e, e.String())
		}),
	}
	command.Flags().StringVarP(&method, "request", "X", http.MethodGet, "The request's method")
	command.Flags().StringArrayVarP(&headers, "header", "H", nil, "A header, as 'Name: value'. Repeat it for more")
	return command
}

func parseRequest(method, address string, headers []string) (request explain.Request, err error) {
	request.Method, request.Header = method, http.Header{}
	for _, header := range headers {
		name, value, found := strings.Cut(header, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) {
			return request, fmt.Errorf("the header %q is not 'Name: value'", header)
		}
		request.Header.Add(name, strings.TrimSpace(value))
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address // describe curl has it
	}
	request.URL, err = url.Parse(address)
	return request, err
}

func (c *clusterClient) explain(ctx context.Context, instance *v1alpha1.GatewayInstance, request explain.Request) (e explanation, err error) {
	l, err := c.readObjects(ctx, instance)
	if err != nil {
		return e, err
	}
	gateway, outline := model.Gateway{Ports: []model.Port{model.PlainPort(80)}, Message: instance.Spec.Message}, translate.Outline{}
	if l.gateway != nil {
		result := translate.Translate(translate.Load(l.gateway, l), nil, time.Now())
		gateway.Ports, outline = result.Ports, result.Outline()
	} else if len(l.readErrors) > 0 {
		return e, fmt.Errorf("the instance serves a Gateway. %s", l.readErrors[0])
	}
	if e.Caveats = l.readErrors; len(l.readErrors) > 0 {
		e.Caveats = append(e.Caveats, "Of what cannot be read, a Secret is taken to be valid and the rest to be missing")
	}
	switch c := meta.FindStatusCondition(instance.Status.Conditions, v1alpha1.ConditionProgrammed); {
	case instance.Spec.Paused:
		e.Caveats = append(e.Caveats, "The instance is paused. This is what the objects say now, and the proxies may hold something older")
	case c == nil || c.Status != metav1.ConditionTrue || c.ObservedGeneration != instance.Generation:
		e.Caveats = append(e.Caveats, "The instance is not Programmed. This is what the objects say now, and the proxies may hold something else")
	}
	e.Answer, err = explain.Explain(gateway, outline, request)
	return e, err
}

func (e explanation) String() string {
	text := line(e.Outcome) + "\n"
	row := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				text, label = text+fmt.Sprintf("  %-12s %s\n", label, line(value)), ""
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
	row("Policies", policies...)
	row("Near misses", misses...)
	row("Caveats", e.Caveats...)
	return text
}
