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

// hack/update-codegen.sh makes this of our CRDs and of Gateway API's experimental channel, which is Apache-2.0 and the Kubernetes Authors'.
//
//go:embed zz_generated.schemas.jsonl
var schemaLines []byte

// A crdVersion is one version of a CRD.
type crdVersion struct {
	metav1.TypeMeta
	Namespaced bool
	Schema     json.RawMessage

	// Compiling the rules of all would take a second.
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
	var shapeErr, valuesErr error
	d.structure, shapeErr = structural.NewStructural(&schema)
	d.validator, _, valuesErr = validation.NewSchemaValidator(&schema)
	runtime.Must(errors.Join(shapeErr, valuesErr))
	d.celValidator = cel.NewValidator(d.structure, true, celconfig.PerCallLimit)
}

// admit fills in the defaults, and returns why the API server would refuse the object. It runs that server's own code.
func (d *crdVersion) admit(ctx context.Context, u *unstructured.Unstructured) (problems []string) {
	d.compile.Do(d.mustCompile)
	for _, path := range pruning.PruneWithOptions(u.Object, d.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		problems = append(problems, fmt.Sprintf("unknown field %q%s", path, d.suggest(path)))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(u.Object, d.structure)
	defaulting.Default(u.Object, d.structure)

	errs := append(validation.ValidateCustomResource(nil, u.Object, d.validator), listtype.ValidateListSetsAndMaps(nil, d.structure, u.Object)...)
	// The rules take for granted that the rest holds.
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

func (d *crdVersion) suggest(path string) string {
	names := strings.Split(indices.ReplaceAllString(path, ""), ".")
	parent := *d.structure
	for _, name := range names[:len(names)-1] {
		if parent = parent.Properties[name]; parent.Items != nil {
			parent = *parent.Items
		}
	}
	return didYouMean(names[len(names)-1], slices.Sorted(maps.Keys(parent.Properties)))
}
