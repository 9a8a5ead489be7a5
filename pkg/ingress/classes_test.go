package ingress_test

import (
	"flag"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/objects"
)

func parseFlags(args ...string) (options ingress.Options, err error) {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	options.AddFlags(flags)
	err = flags.Parse(args)
	return options, err
}

func TestPlace(t *testing.T) {
	classes := translate.OfType[*networkingv1.IngressClass](objects.Parse(`
{kind: IngressClass, metadata: {name: gatehouse}, spec: {controller: gatehouse.dev/ingress}}
---
{kind: IngressClass, metadata: {name: nginx, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: k8s.io/ingress-nginx}}
---
{kind: IngressClass, metadata: {name: a.b}, spec: {controller: gatehouse.dev/ingress}}
---
{kind: IngressClass, metadata: {name: broken}, spec: {controller: gatehouse.dev/ingress, parameters: {kind: ConfigMap, name: a}}}
---
{kind: IngressClass, metadata: {name: internal}, spec: {controller: gatehouse.dev/ingress,
  parameters: {apiGroup: gatehouse.dev, kind: GatewayInstance, namespace: infra, name: inner}}}`).Objects)
	generated := types.NamespacedName{Namespace: "system", Name: "gatehouse-ingress"}
	for args, want := range map[string]string{
		"--ingress-allow-snippets":           `["gatehouse"]`,
		"--ingress-adopt-classes=nginx,gone": `["" "gatehouse" "gone" "nginx"]`,
		"--ingress-controller-name=":         `[]`,
	} {
		options, _ := parseFlags(args)
		if got := fmt.Sprintf("%q", ingress.Place(classes, options, "system").ClassesOn(generated)); got != want {
			t.Errorf("%s serves %s, want %s", args, got, want)
		}
	}
	options, _ := parseFlags()
	placements := ingress.Place(classes, options, "system")
	if placements["internal"].Instance.String() != "infra/inner" || placements["internal"].Generated || placements["broken"].Problem == "" ||
		placements["a.b"].Instance.Name != "class-2e7336dc8eba-ingress" {
		t.Errorf("got %+v", placements)
	}
}

func TestFlagsRefuseBadValues(t *testing.T) {
	for _, arg := range []string{
		"--ingress-allowed-hosts=127.0.0.1", "--ingress-allowed-hosts=169.254.169.254", "--ingress-allowed-hosts=http://a", "--ingress-adopt-classes=a/b",
		"--ingress-waived-annotations=a/b/c",
	} {
		name, _, _ := strings.Cut(arg[1:], "=")
		if _, err := parseFlags(arg); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gives %v", arg, err)
		}
	}
}

func TestStatusRecordsTheOptions(t *testing.T) {
	options, err := parseFlags("--ingress-controller-name=", "--ingress-allow-snippets", "--ingress-allow-cross-namespace-secrets",
		"--ingress-allowed-hosts=*.example.com, 10.0.0.1", "--ingress-waived-annotations=ns/server-snippet")
	status := new(ingress.Result).Source(&v1alpha1.GatewayInstance{}, []string{"", "gatehouse"}, options).Status
	if err != nil || !reflect.DeepEqual(ingress.OptionsIn(status), options) || !status.Default || len(status.Classes) != 1 {
		t.Errorf("got %+v and %v", status, err)
	}
}
