package main

import (
	"strings"
	"testing"
)

const released = `
spec:
  scope: Namespaced
  names: {kind: Thing, shortNames: [th]}
  versions:
    - name: v1
      served: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          required: [size]
          properties:
            size: {type: integer, default: 1, minimum: 0, maximum: 9, description: old}
            kinds: {type: array, items: {enum: [a, b]}}
            name: {type: string, x-kubernetes-validations: [{rule: one, message: old}]}
`

func TestCompare(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"description: old", "description: new", ""},
		{"message: old", "message: new", ""},
		{"maximum: 9", "maximum: 10", ""},
		{"minimum: 0, ", "", ""},
		{"[a, b]", "[a, b, c]", ""},
		{"required: [size]", "required: []", ""},
		{"properties:", "properties:\n            added: {type: string, maxLength: 1}", ""},
		{"required: [size]", `x-kubernetes-validations: [{rule: "!has(self.added) || self.size > 1"}]`, ""},

		{"kinds:", "renamed:", "v1.kinds was removed"},
		{"type: integer", "type: string", "v1.size: type changed"},
		{"default: 1", "default: 2", "default changed from 1 to 2"},
		{"maximum: 9", "maximum: 8", "maximum changed"},
		{"minimum: 0", "minimum: 1", "minimum changed"},
		{"[a, b]", "[a]", "v1.kinds[]: enum changed"},
		{"type: string", "type: string, maxLength: 5", "maxLength changed from none to 5"},
		{"type: string", "type: string, pattern: a", "pattern changed"},
		{"type: array", "type: array, x-kubernetes-list-type: set", "list-type changed"},
		{"rule: one", "rule: two", "validations changed"},
		{"required: [size]", `x-kubernetes-validations: [{rule: "!has(self.name) || self.size > 1"}]`, "validations changed"},
		{"required: [size]", `x-kubernetes-validations: [{rule: "!has(self.added) || a ? b : c"}]`, "validations changed"},
		{"required: [size]", "required: [size, name]", "required changed"},
		{"served: true", "served: false", "no longer served"},
		{"{status: {}}", "{}", "subresource status"},
		{"[th]", "[]", "names or scope"},
		{"Namespaced", "Cluster", "names or scope"},
	} {
		changed := strings.Replace(released, c.from, c.to, 1)
		breaks, err := compare([]byte(released), []byte(changed))
		got := strings.Join(breaks, "; ")
		if changed == released || err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q to %q: got %q (%v), want %q", c.from, c.to, got, err, c.want)
		}
	}
}

func TestARequiredListMayBecomeOneOfTwoAlternatives(t *testing.T) {
	crd := func(schema string) []byte {
		return []byte(`{spec: {versions: [{name: v1, served: true, schema: {openAPIV3Schema: {` + schema + `}}}]}}`)
	}
	const rule = `x-kubernetes-validations: [{rule: "size(self.refs) > 0 || has(self.added)"}], `
	for before, want := range map[string]int{
		`required: [refs], properties: {refs: {minItems: 1}}`: 0,
		`required: [refs], properties: {refs: {}}`:            1,
		`properties: {refs: {minItems: 1}}`:                   2,
	} {
		breaks, err := compare(crd(before), crd(rule+`properties: {refs: {default: []}, added: {}}`))
		if err != nil || len(breaks) != want {
			t.Errorf("from %s: got %q (%v), want %d breaks", before, breaks, err, want)
		}
	}
}
