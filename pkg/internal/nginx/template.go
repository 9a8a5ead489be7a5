package nginx

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"gatehouse.dev/gatehouse/pkg/model"
)

// builtinVariables are those that pkg/envoy/lua/nginx_variables.lua computes.
var builtinVariables = strings.Fields(`args best_http_host connection_upgrade escaped_request_uri host http_host https is_args
	pass_access_scheme pass_port proxy_add_x_forwarded_for remote_addr request_id request_method request_uri request_uri_without_slash
	scheme server_port ssl_client_escaped_cert ssl_client_i_dn ssl_client_s_dn ssl_client_verify uri`)

// LocationVariables describe the Ingress and its path. A rule that uses one must set it.
var LocationVariables = []string{"namespace", "ingress_name", "service_name", "service_port", "location_path"}

var synonyms = map[string]string{
	"binary_remote_addr": "remote_addr", "document_uri": "uri", "full_x_forwarded_for": "proxy_add_x_forwarded_for", "pass_server_port": "server_port",
	"query_string": "args", "req_id": "request_id", "server_name": "host", "the_real_ip": "remote_addr",
}

var (
	variablePattern = regexp.MustCompile(`\$(?:([1-9])|\{(\w+)\}|(\w*))`)
	// requestVariable matches a capture, a header, a cookie or a query parameter.
	requestVariable = regexp.MustCompile(`^[1-9]$|^(http|cookie|arg)_\w+$`)
)

const maxTemplateBytes = 16 << 10

// maxTemplateVariables limits the time that one value takes in each request.
const maxTemplateVariables = 64

// parseVariable returns the usual name of a variable. defined has those that a snippet has set.
func parseVariable(name string, defined []string) (string, error) {
	name = strings.ToLower(name)
	name = cmp.Or(synonyms[name], name)
	if !isPredefined(name) && !slices.Contains(defined, name) {
		return "", fmt.Errorf("the variable $%.80s is not supported", name)
	}
	return name, nil
}

func isPredefined(name string) bool {
	return slices.Contains(builtinVariables, name) || slices.Contains(LocationVariables, name) || requestVariable.MatchString(name)
}

// parseTemplate returns nil for the empty string.
func parseTemplate(text string, defined []string) (model.Template, error) {
	if len(text) > maxTemplateBytes {
		return nil, fmt.Errorf("a value has more than %d bytes", maxTemplateBytes)
	}
	if len(variablePattern.FindAllStringIndex(text, maxTemplateVariables+1)) > maxTemplateVariables {
		return nil, fmt.Errorf("a value has more than %d variables", maxTemplateVariables)
	}
	return splitTemplate(text, defined)
}

func splitTemplate(text string, defined []string) (parsed model.Template, err error) {
	for text != "" {
		match := variablePattern.FindStringSubmatchIndex(text)
		if match == nil {
			return append(parsed, model.TemplatePart{Text: text}), nil
		}
		name, err := parseVariable(strings.Trim(text[match[0]:match[1]], "${}"), defined)
		if err != nil {
			return nil, err
		}
		if match[0] > 0 {
			parsed = append(parsed, model.TemplatePart{Text: text[:match[0]]})
		}
		parsed = append(parsed, model.TemplatePart{Variable: name})
		text = text[match[1]:]
	}
	return parsed, nil
}

func parseHeaderTemplate(text string) (model.Template, error) {
	return parseHeaderTemplateWith(text, nil)
}

func parseHeaderTemplateWith(text string, defined []string) (model.Template, error) {
	if !httpguts.ValidHeaderFieldValue(text) {
		return nil, notA(text, "one line of text")
	}
	return parseTemplate(text, defined)
}

// MustTemplate is for text whose variables are known to be valid.
func MustTemplate(text string) model.Template {
	parsed, err := splitTemplate(text, nil)
	if err != nil {
		panic(err)
	}
	return parsed
}
