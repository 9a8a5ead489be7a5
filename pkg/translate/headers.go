package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/internal/spelling"
	"gatehouse.dev/gatehouse/pkg/model"
)

// maxHeaderValueBytes is Envoy's limit. Each % counts twice, because it must be escaped.
const maxHeaderValueBytes = 16 << 10

// framingHeaders cannot be edited. A wrong value would corrupt the next message on a connection that other routes share.
var framingHeaders = []string{"content-length", "transfer-encoding"}

func applyHeaderFilter(changes *model.HeaderChanges, f gatewayv1.HTTPRouteFilter) error {
	switch {
	case f.RequestHeaderModifier != nil:
		return editHeaders(&changes.Request, f.RequestHeaderModifier)
	case f.ResponseHeaderModifier != nil:
		return editHeaders(&changes.Response, f.ResponseHeaderModifier)
	}
	return fmt.Errorf("a filter of type %s is not supported in this position", f.Type)
}

func editHeaders(edit *model.HeaderEdit, spec *gatewayv1.HTTPHeaderFilter) (err error) {
	for _, header := range spec.Set {
		err = cmp.Or(err, addHeader(&edit.Set, header))
	}
	for _, header := range spec.Add {
		err = cmp.Or(err, addHeader(&edit.Add, header))
	}
	for _, name := range spec.Remove {
		edit.Remove = append(edit.Remove, strings.ToLower(name))
		err = cmp.Or(err, checkEditable(name))
	}
	return err
}

// addHeader ignores a duplicate name, as Gateway API requires.
func addHeader(headers *[]model.Header, spec gatewayv1.HTTPHeader) error {
	header := model.Header{Name: strings.ToLower(string(spec.Name)), Value: spec.Value}
	if !httpguts.ValidHeaderFieldValue(header.Value) || len(header.Value)+strings.Count(header.Value, "%") > maxHeaderValueBytes {
		return fmt.Errorf("the value of header %s has a control character, or is too long", spec.Name)
	}
	if header.Name == spelling.MaxRetriesHeader {
		// Envoy ignores a value that is not a number.
		if retries, _ := strconv.Atoi(strings.TrimSpace(header.Value)); retries > maxRetries {
			return fmt.Errorf("the value of header %s must be at most %d, like retry.attempts", spec.Name, maxRetries)
		}
	}
	if !slices.ContainsFunc(*headers, func(other model.Header) bool { return other.Name == header.Name }) {
		*headers = append(*headers, header)
	}
	return checkEditable(header.Name)
}

func checkEditable(name string) error {
	name = strings.ToLower(name)
	switch {
	case name == "host":
		return fmt.Errorf("a header filter cannot change Host: use a filter of type %s", gatewayv1.HTTPRouteFilterURLRewrite)
	case slices.Contains(framingHeaders, name):
		return fmt.Errorf("a header filter cannot change %s", name)
	}
	return checkHeaderName(name)
}

func checkHeaderName(name string) error {
	if !httpguts.ValidHeaderFieldName(name) || len(name) > 256 {
		return fmt.Errorf("%q is not a valid header or query parameter name", name)
	}
	return nil
}
