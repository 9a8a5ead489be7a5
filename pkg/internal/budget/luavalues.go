package budget

import (
	"bytes"
	"encoding/json"

	"gatehouse.dev/gatehouse/pkg/model"
)

// scriptInput is what the scripts for Ingresses read from metadata.
type scriptInput interface {
	model.NginxSettings | model.NginxHost | model.NginxRule | model.ResponseEdit | model.TemplateHeader
}

// luaValues counts the values of a struct by the punctuation of its JSON.
func luaValues[T scriptInput](value *T) Cost { return sizeOfJSON(*value).cost() }

// A jsonSize is not rounded, so the sizes of a document's parts add up to its own.
type jsonSize struct {
	keysAndObjects, commas, length int
}

func sizeOfJSON[T scriptInput](value T) *jsonSize {
	encoded, _ := json.Marshal(&value) // the model's types can always be encoded
	return &jsonSize{
		keysAndObjects: bytes.Count(encoded, []byte(`":`)) + bytes.Count(encoded, []byte(`{`)),
		commas:         bytes.Count(encoded, []byte(`,`)),
		length:         len(encoded),
	}
}

func (s *jsonSize) cost() Cost {
	return luaValueWeight.Times(s.keysAndObjects + s.commas/2).Plus(textByte.Times(s.length))
}

// addElement adds the element at an index of a list. A comma precedes all but the first.
func (s *jsonSize) addElement(index int, element *jsonSize) {
	comma := min(index, 1)
	s.keysAndObjects += element.keysAndObjects
	s.commas += element.commas + comma
	s.length += element.length + comma
}

// A headerKey identifies a ResponseEdit, or a TemplateHeader if it has no kind.
type headerKey struct {
	kind     model.EditKind
	name     string
	value    sliceKey[model.TemplatePart]
	hasValue bool
}

func keyOfHeader(kind model.EditKind, header model.TemplateHeader) headerKey {
	return headerKey{kind: kind, name: header.Name, value: keyOf(header.Value), hasValue: header.Value != nil}
}

// sizeOfRule encodes only once the headers that can come from a ConfigMap, because each path may have a megabyte of them.
func (c *NginxCosts) sizeOfRule(rule model.NginxRule) *jsonSize {
	edits := rule.ResponseEdits
	rule.ResponseEdits = edits[:0]
	var headers []model.TemplateHeader
	if rule.Subrequest != nil {
		headers = rule.Subrequest.Headers
		rule.Subrequest = new(*rule.Subrequest)
		rule.Subrequest.Headers = headers[:0]
	}
	size := sizeOfJSON(rule)
	for i, edit := range edits {
		size.addElement(i, getOrAdd(c.headers, keyOfHeader(edit.Kind, edit.TemplateHeader), func() *jsonSize { return sizeOfJSON(edit) }))
	}
	for i, header := range headers {
		size.addElement(i, getOrAdd(c.headers, keyOfHeader("", header), func() *jsonSize { return sizeOfJSON(header) }))
	}
	return size
}
