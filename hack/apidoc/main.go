// Command apidoc prints the API reference of the CRDs in the given files, as Markdown.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const header = `<!-- Generated from pkg/apis by hack/update-codegen.sh. Do not edit. -->

# API reference

In a field's name, ` + "`[]`" + ` stands for each item of a list. A required field must be set whenever its parent is set.
The Kubernetes API reference describes the fields of Kubernetes' own types, such as tolerations and conditions.
`

type crd struct {
	Spec struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Name   string
			Schema struct{ OpenAPIV3Schema schema }
		}
	}
}

type schema struct {
	Type, Description    string
	Default              json.RawMessage
	Enum                 []string
	Minimum, Maximum     *int64
	MaxItems             *int64
	Required             []string
	Properties           map[string]schema
	Items                *schema
	AdditionalProperties *schema
}

// kubernetesFields have Kubernetes' own types. They are listed, but the fields inside them are not.
var kubernetesFields = []string{"affinity", "conditions", "imagePullSecrets", "tolerations", "topologySpreadConstraints"}

// repeatedFields have the same fields inside as another kind, so those are not listed again.
var repeatedFields = []string{"instance.pod", "instance.service", "policy"}

// embeddedSpecs are the fields of a MultiClusterGateway that hold the whole spec of another kind.
var embeddedSpecs = []string{"gateway", "instance"}

func main() {
	fmt.Print(header)
	for _, path := range os.Args[1:] {
		text, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		reference, err := render(text)
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
		fmt.Print(reference)
	}
}

// render returns the reference of one CRD, with a table each for the spec and the status of every version.
func render(crdYAML []byte) (string, error) {
	var c crd
	if err := yaml.Unmarshal(crdYAML, &c); err != nil {
		return "", err
	}
	if len(c.Spec.Versions) == 0 {
		return "", errors.New("the file is not a CRD with at least one version")
	}
	var out strings.Builder
	for _, version := range c.Spec.Versions {
		root := version.Schema.OpenAPIV3Schema
		fmt.Fprintf(&out, "\n## %s\n\n`%s/%s`. %s\n", c.Spec.Names.Kind, c.Spec.Group, version.Name, root.Description)
		for _, part := range []string{"spec", "status"} {
			if _, found := root.Properties[part]; !found {
				continue
			}
			fmt.Fprintf(&out, "\n### %s %s\n\n| Field | Type | Description |\n|---|---|---|\n", c.Spec.Names.Kind, part)
			if c.Spec.Names.Kind == "MultiClusterGateway" && part == "spec" {
				for _, name := range embeddedSpecs {
					field := root.Properties[part].Properties[name]
					field.Properties = nil
					root.Properties[part].Properties[name] = field
				}
			}
			writeFields(&out, "", root.Properties[part])
		}
	}
	return out.String(), nil
}

// writeFields writes a row for each field of parent, followed by the rows of the fields inside it.
func writeFields(out *strings.Builder, prefix string, parent schema) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[name]
		path := prefix + name
		fmt.Fprintf(out, "| `%s` | %s | %s |\n", path, typeOf(field), describe(field, slices.Contains(parent.Required, name)))
		if slices.Contains(kubernetesFields, name) || slices.Contains(repeatedFields, path) {
			continue
		}
		for field.Items != nil {
			path += "[]"
			field = *field.Items
		}
		writeFields(out, path+".", field)
	}
}

// describe returns a field's description as the text of one table cell.
func describe(field schema, required bool) string {
	text := strings.Join(strings.Fields(field.Description), " ")
	if required {
		text += " Required."
	}
	if field.Default != nil {
		text += fmt.Sprintf(" Default: `%s`.", field.Default)
	}
	return strings.ReplaceAll(text, "|", `\|`)
}

// typeOf omits the bounds of int32 itself, which the CRDs set on every int32 field.
func typeOf(s schema) string {
	switch {
	case s.Items != nil && s.MaxItems != nil:
		return fmt.Sprintf("list (at most %d) of %s", *s.MaxItems, typeOf(*s.Items))
	case s.Items != nil:
		return "list of " + typeOf(*s.Items)
	case s.AdditionalProperties != nil:
		return "map of " + typeOf(*s.AdditionalProperties)
	case s.Enum != nil:
		return "`" + strings.Join(s.Enum, "`, `") + "`"
	case s.Minimum != nil && s.Maximum != nil && *s.Maximum != math.MaxInt32:
		return fmt.Sprintf("%s, %d to %d", s.Type, *s.Minimum, *s.Maximum)
	case s.Minimum != nil && *s.Minimum != math.MinInt32:
		return fmt.Sprintf("%s, at least %d", s.Type, *s.Minimum)
	}
	// Only a quantity, which is an integer or a string, has no type in the schema.
	return cmp.Or(s.Type, "quantity")
}
