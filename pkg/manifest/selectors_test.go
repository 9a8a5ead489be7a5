package manifest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The CRD limits the kinds of a section's targets twice: for targetRefs and for targetSelectors.
func TestEverySectionThatLimitsTargetRefsLimitsTargetSelectors(t *testing.T) {
	var schema apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(crdVersions()[metav1.TypeMeta{APIVersion: gatehouseAPI, Kind: "TrafficPolicy"}].Schema, &schema); err != nil {
		t.Fatal(err)
	}
	limited := func(list string) (sections []string) {
		for _, rule := range schema.Properties["spec"].XValidations {
			kinds := regexp.MustCompile(list + `\.all\(t, (t\.kind == 'Gateway')?`).FindStringSubmatch(rule.Rule)
			for _, section := range regexp.MustCompile(`has\(self\.(\w+)\)`).FindAllStringSubmatch(rule.Rule, -1) {
				if kinds != nil && section[1] != list {
					sections = append(sections, fmt.Sprintf("%s (only Gateways: %t)", section[1], kinds[1] != ""))
				}
			}
		}
		return sections
	}
	byName := limited("targetRefs")
	byLabel := limited("targetSelectors")
	if len(byName) == 0 {
		t.Fatal("found no rules")
	}
	for _, section := range byName {
		if !slices.Contains(byLabel, section) {
			t.Errorf("%s is missing from the rules on targetSelectors", section)
		}
	}
}
