package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

type crd struct {
	Spec struct {
		Group, Scope string
		Names        struct {
			Kind, Plural string
			ShortNames   []string
		}
		Versions []version
	}
}

type version struct {
	Name         string
	Served       bool
	Subresources schema
	Schema       struct{ OpenAPIV3Schema schema }
}

// A schema maps each keyword to its raw value, so that a change to a keyword that this program does not know is refused too.
type schema map[string]json.RawMessage

// compare lists the changes that are not known to be safe.
func compare(beforeYAML, afterYAML []byte) ([]string, error) {
	var before, after crd
	if err := errors.Join(yaml.Unmarshal(beforeYAML, &before), yaml.Unmarshal(afterYAML, &after)); err != nil {
		return nil, err
	}
	var c comparison
	b := before.Spec
	a := after.Spec
	c.require(b.Group == a.Group && b.Scope == a.Scope && b.Names.Kind == a.Names.Kind && b.Names.Plural == a.Names.Plural &&
		sets.New(a.Names.ShortNames...).HasAll(b.Names.ShortNames...), "its names or scope changed")
	for _, old := range b.Versions {
		i := slices.IndexFunc(a.Versions, func(v version) bool { return v.Name == old.Name && v.Served })
		if !c.require(i >= 0, "version %s is no longer served", old.Name) {
			continue
		}
		for name, subresource := range old.Subresources {
			c.require(bytes.Equal(subresource, a.Versions[i].Subresources[name]), "subresource %s changed", name)
		}
		c.schemas(old.Name, old.Schema.OpenAPIV3Schema, a.Versions[i].Schema.OpenAPIV3Schema)
	}
	return c.breaks, c.err
}

type comparison struct {
	breaks []string
	err    error
}

func (c *comparison) require(ok bool, format string, args ...any) bool {
	if !ok {
		c.breaks = append(c.breaks, fmt.Sprintf(format, args...))
	}
	return ok
}

func decode[T any](c *comparison, raw json.RawMessage) (value T) {
	if raw != nil {
		c.err = errors.Join(c.err, json.Unmarshal(raw, &value))
	}
	return value
}

func (c *comparison) schemas(path string, before, after schema) {
	for _, keyword := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		b := before[keyword]
		a := after[keyword]
		if bytes.Equal(b, a) || keyword == validations && c.addsOnlyRulesOnNewFields(before, after) {
			continue
		}
		if keyword == "properties" {
			b = c.withDefaultsOfRequiredFields(before, after)
		}
		c.require(c.loosens(path, keyword, b, a), "%s: %s changed from %.200s to %.200s", path, keyword, orNone(b), orNone(a))
	}
}

// withDefaultsOfRequiredFields returns the old properties, with the new default of each field that was required.
// No old object lacks such a field, so its default changes none.
func (c *comparison) withDefaultsOfRequiredFields(before, after schema) json.RawMessage {
	oldFields := decode[map[string]schema](c, before["properties"])
	newFields := decode[map[string]schema](c, after["properties"])
	for _, name := range decode[[]string](c, before["required"]) {
		if old := oldFields[name]; old != nil && old["default"] == nil && newFields[name]["default"] != nil {
			old["default"] = newFields[name]["default"]
		}
	}
	encoded, err := json.Marshal(oldFields)
	c.err = errors.Join(c.err, err)
	return encoded
}

const validations = "x-kubernetes-validations"

// guardedRule matches a CEL rule that holds for every object without a certain field. Only ?: binds more loosely than ||.
var guardedRule = regexp.MustCompile(`^!has\(self\.(\w+)\) \|\| [^?]*$`)

// nonEmptyRule matches a CEL rule that holds for every object in which a certain list has an item.
var nonEmptyRule = regexp.MustCompile(`^size\(self\.(\w+)\) > 0 \|\| [^?]*$`)

// wasImplied reports whether the rule asks at most for an item in a list that the old schema required to have one.
func (c *comparison) wasImplied(rule string, before schema) bool {
	list := nonEmptyRule.FindStringSubmatch(rule)
	if list == nil || !slices.Contains(decode[[]string](c, before["required"]), list[1]) {
		return false
	}
	return decode[int](c, decode[map[string]schema](c, before["properties"])[list[1]]["minItems"]) > 0
}

// addsOnlyRulesOnNewFields reports whether each CEL rule is either an old one, or holds for objects without any new field.
func (c *comparison) addsOnlyRulesOnNewFields(before, after schema) bool {
	type rule struct{ Rule string }
	oldRules := decode[[]rule](c, before[validations])
	oldFields := decode[map[string]schema](c, before["properties"])
	for _, r := range decode[[]rule](c, after[validations]) {
		guard := guardedRule.FindStringSubmatch(r.Rule)
		if !slices.Contains(oldRules, r) && !c.wasImplied(r.Rule, before) && (guard == nil || oldFields[guard[1]] != nil) {
			return false
		}
	}
	return true
}

// loosens reports whether every value that the old keyword accepted is still accepted, with the same meaning.
func (c *comparison) loosens(path, keyword string, before, after json.RawMessage) bool {
	switch keyword {
	case "description":
		return true
	case "properties":
		b := decode[map[string]schema](c, before)
		a := decode[map[string]schema](c, after)
		for _, name := range slices.Sorted(maps.Keys(b)) {
			if c.require(a[name] != nil, "%s.%s was removed", path, name) {
				c.schemas(path+"."+name, b[name], a[name])
			}
		}
		return true
	case "items", "additionalProperties":
		c.schemas(path+"[]", decode[schema](c, before), decode[schema](c, after))
		return true
	case "required":
		return sets.New(decode[[]string](c, before)...).HasAll(decode[[]string](c, after)...)
	case "enum":
		return after == nil || before != nil && sets.New(decode[[]string](c, after)...).HasAll(decode[[]string](c, before)...)
	case "maximum", "maxLength", "maxItems", "maxProperties":
		return after == nil || before != nil && decode[float64](c, after) > decode[float64](c, before)
	case "minimum", "minLength", "minItems", "minProperties":
		return after == nil || before != nil && decode[float64](c, after) < decode[float64](c, before)
	case "pattern":
		return after == nil
	}
	return false
}

func orNone(raw json.RawMessage) []byte {
	if raw == nil {
		return []byte("none")
	}
	return raw
}
