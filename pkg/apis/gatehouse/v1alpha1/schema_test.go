package v1alpha1

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type jsonSchema struct {
	Format, Description  string
	Minimum, Maximum     *int64
	IntOrString          bool                    `json:"x-kubernetes-int-or-string"`
	Rules                []struct{ Rule string } `json:"x-kubernetes-validations"`
	Properties           map[string]jsonSchema
	Items                *jsonSchema
	AdditionalProperties *jsonSchema
}

func (s jsonSchema) walk(path string, visit func(string, jsonSchema)) {
	for name, field := range s.Properties {
		visit(path+"."+name, field)
		field.walk(path+"."+name, visit)
	}
	for _, element := range []*jsonSchema{s.Items, s.AdditionalProperties} {
		if element != nil {
			visit(path+"[]", *element)
			element.walk(path+"[]", visit)
		}
	}
}

// One stored value that Go cannot decode would stall the informer for every tenant.
func TestEveryFieldIsDocumentedAndDecodable(t *testing.T) {
	for _, plural := range []string{"gatewayinstances", "trafficpolicies"} {
		t.Run(plural, func(t *testing.T) { checkSchema(t, "../../../../manifests/crds/gatehouse.dev_"+plural+".yaml") })
	}
}

func checkSchema(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema jsonSchema }
			}
		}
	}
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatal(err)
	}
	fields := 0
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.walk("", func(path string, s jsonSchema) {
		fields++
		switch {
		case s.Description == "" && path != ".metadata" && !strings.HasSuffix(path, "[]"):
			t.Errorf("%s has no description", path)
		case s.Format == "int32" && (s.Minimum == nil || s.Maximum == nil):
			t.Errorf("%s is an int32 without bounds", path)
		case s.IntOrString && len(s.Rules) == 0:
			t.Errorf("%s is a quantity without a validation rule, so it accepts values that Go cannot decode", path)
		case s.Format != "" && s.Format != "int32" && s.Format != "int64" && !strings.HasSuffix(path, ".conditions[].lastTransitionTime"):
			t.Errorf("%s has the format %s: add a rule that accepts only values that Go can decode", path, s.Format)
		}
	})
	if fields < 50 {
		t.Errorf("saw only %d fields", fields)
	}
}
