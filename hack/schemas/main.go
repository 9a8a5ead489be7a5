// Command schemas prints, for pkg/manifest, a line of JSON for each served version of the CRDs in the given files.
// Descriptions and status are left out.
package main

import (
	"encoding/json"
	"log"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type line struct {
	APIVersion string                           `json:"apiVersion"`
	Kind       string                           `json:"kind"`
	Namespaced bool                             `json:"namespaced"`
	Schema     *apiextensionsv1.JSONSchemaProps `json:"schema"`
}

func main() {
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	for _, path := range os.Args[1:] {
		text, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			schema := version.Schema.OpenAPIV3Schema
			delete(schema.Properties, "status")
			strip(schema)
			entry := line{
				APIVersion: crd.Spec.Group + "/" + version.Name,
				Kind:       crd.Spec.Names.Kind,
				Namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
				Schema:     schema,
			}
			if err := out.Encode(entry); err != nil {
				log.Fatal(err)
			}
		}
	}
}

func strip(schema *apiextensionsv1.JSONSchemaProps) {
	if schema == nil {
		return
	}
	schema.Description = ""
	for name, field := range schema.Properties {
		strip(&field)
		schema.Properties[name] = field
	}
	if schema.Items != nil {
		strip(schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil {
		strip(schema.AdditionalProperties.Schema)
	}
}
