package manifest

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// hack/update-codegen.sh generates this file from Gatehouse's CRDs and from Gateway API's experimental channel.
// The latter is copyright The Kubernetes Authors and licensed under Apache-2.0.
//
//go:embed zz_generated.schemas.jsonl
var schemaLines []byte

// A crdVersion is one version of a CRD.
type crdVersion struct {
	metav1.TypeMeta
	Namespaced bool
	Schema     json.RawMessage

	// Schemas are compiled on first use, because compiling all of their CEL rules takes about a second.
	compile      sync.Once
	structure    *structural.Structural
	validator    validation.SchemaValidator
	celValidator *cel.Validator
}

var crdVersions = sync.OnceValue(func() map[metav1.TypeMeta]*crdVersion {
	all := map[metav1.TypeMeta]*crdVersion{}
	for line := range bytes.Lines(schemaLines) {
		d := &crdVersion{}
		runtime.Must(json.Unmarshal(line, d))
		all[d.TypeMeta] = d
	}
	return all
})

func (d *crdVersion) mustCompile() {
	var external apiextensionsv1.JSONSchemaProps
	var schema apiextensions.JSONSchemaProps
	runtime.Must(json.Unmarshal(d.Schema, &external))
	runtime.Must(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &schema, nil))
	var structureErr, validatorErr error
	d.structure, structureErr = structural.NewStructural(&schema)
	d.validator, _, validatorErr = validation.NewSchemaValidator(&schema)
	runtime.Must(errors.Join(structureErr, validatorErr))
	d.celValidator = cel.NewValidator(d.structure, true, celconfig.PerCallLimit)
}

// admit applies the schema's defaults, and returns the reasons why the API server would reject the object.
// It uses the API server's own code.
func (d *crdVersion) admit(ctx context.Context, u *unstructured.Unstructured) (problems []string) {
	d.compile.Do(d.mustCompile)
	options := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	for _, path := range pruning.PruneWithOptions(u.Object, d.structure, true, options) {
		problems = append(problems, fmt.Sprintf("unknown field %q%s", path, d.suggest(path)))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(u.Object, d.structure)
	defaulting.Default(u.Object, d.structure)

	errs := validation.ValidateCustomResource(nil, u.Object, d.validator)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, d.structure, u.Object)...)
	// CEL rules assume that the object matches the schema.
	if len(errs)+len(problems) == 0 && d.celValidator != nil {
		errs, _ = d.celValidator.Validate(ctx, nil, d.structure, u.Object, nil, celconfig.RuntimeCELCostBudget)
	}
	for _, err := range errs {
		problems = append(problems, strings.TrimPrefix(err.Error(), "<nil>: "))
	}
	slices.Sort(problems)
	return problems
}

var indices = regexp.MustCompile(`\[\d+\]`)

// suggest returns a hint with the known field that is most similar to the unknown field at the path.
func (d *crdVersion) suggest(path string) string {
	names := strings.Split(indices.ReplaceAllString(path, ""), ".")
	parent := *d.structure
	for _, name := range names[:len(names)-1] {
		parent = parent.Properties[name]
		if parent.Items != nil {
			parent = *parent.Items
		}
	}
	return didYouMean(names[len(names)-1], slices.Sorted(maps.Keys(parent.Properties)))
}
