package signin

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// This file treats claims as Envoy's JWT and RBAC filters do, so that a policy means the same for oidc as for jwt.

// claims are the members of a token's payload, or of an object in it.
type claims map[string]json.RawMessage

// claimsOf reads a token that has been verified.
func claimsOf(token string) (all claims) {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(encoded, "="))
	_ = json.Unmarshal(payload, &all) // a token without claims meets no requirement
	return all
}

// find returns nil if the claim is missing or null.
func (c claims) find(path []string) json.RawMessage {
	value := c[path[0]]
	if len(path) == 1 && !bytes.Equal(value, []byte("null")) {
		return value
	}
	var nested claims
	if len(path) == 1 || json.Unmarshal(value, &nested) != nil {
		return nil
	}
	return nested.find(path[1:])
}

func (c claims) meet(required proxypod.RequiredClaim) bool {
	value := c.find(required.Path)
	if len(required.Values) == 0 {
		return value != nil
	}
	var list []json.RawMessage
	if json.Unmarshal(value, &list) != nil {
		list = []json.RawMessage{value}
	}
	isAccepted := func(text string) bool { return slices.Contains(required.Values, text) }
	return slices.ContainsFunc(list, func(item json.RawMessage) bool {
		text, isString := stringIn(item)
		if isString && slices.Equal(required.Path, []string{"scope"}) {
			return slices.ContainsFunc(strings.Fields(text), isAccepted)
		}
		return (isString || text == "true" || text == "false") && isAccepted(text)
	})
}

// stringIn returns the content of a JSON string, and any other JSON as it is.
func stringIn(value json.RawMessage) (text string, isString bool) {
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text, true
	}
	return string(value), false
}

// headerValues returns no value for a claim that is missing or that a header cannot carry. A list or an object is base64-encoded.
func (c claims) headerValues(path []string) []string {
	value := c.find(path)
	text, isString := stringIn(value)
	var compact bytes.Buffer
	if !isString && strings.IndexAny(text, "[{") == 0 && json.Compact(&compact, value) == nil {
		text = base64.StdEncoding.EncodeToString(compact.Bytes())
	}
	if text == "" || !httpguts.ValidHeaderFieldValue(text) {
		return nil
	}
	return []string{text}
}
