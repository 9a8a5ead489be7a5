package nginx

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"gatehouse.dev/gatehouse/pkg/model"
)

// A parser reads a value that is not empty. After an error, what it writes to is unchanged.
type parser func(value string) error

const (
	redirectURL = `(?:https?://|/)[-\w.~/:?&=%+@,;]*`
	maxSeconds  = 30 * 24 * 60 * 60
	maxListed   = 4096
	maxAliases  = 100
)

func notA(value, what string) error { return fmt.Errorf("the value %.80q is not %s", value, what) }

// parseInto returns a parser that stores the result of convert.
func parseInto[T any](target *T, convert func(string) (T, error)) parser {
	return func(value string) error {
		converted, err := convert(value)
		if err == nil {
			*target = converted
		}
		return err
	}
}

// listInto returns a parser of a comma-separated list.
func listInto[T any](target *[]T, limit int, convert func(string) (T, error)) parser {
	return parseInto(target, func(value string) (list []T, err error) {
		for item := range strings.SplitSeq(strings.TrimSuffix(value, ","), ",") {
			converted, err := convert(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			if len(list) == limit {
				return nil, fmt.Errorf("the list has more than %d entries", limit)
			}
			list = append(list, converted)
		}
		return list, nil
	})
}

func boolean(target *bool) parser {
	return parseInto(target, func(value string) (bool, error) {
		enabled, err := strconv.ParseBool(value)
		if err != nil {
			return false, notA(value, "true or false")
		}
		return enabled, nil
	})
}

// choice stores whether the value is the first of the choices.
func choice(target *bool, choices ...string) parser {
	return parseInto(target, func(value string) (bool, error) {
		var chosen string
		err := oneOf(&chosen, choices...)(value)
		return chosen == choices[0], err
	})
}

func oneOf(target *string, choices ...string) parser {
	return parseInto(target, func(value string) (string, error) {
		if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) }); i >= 0 {
			return choices[i], nil
		}
		return "", notA(value, strings.Join(choices, " or "))
	})
}

// lowerCaseOnly is for the values that loosen access, which ingress-nginx takes in no other spelling.
func lowerCaseOnly(parse parser) parser {
	return func(value string) error {
		if value != strings.ToLower(value) {
			return notA(value, "in lower case")
		}
		return parse(value)
	}
}

func parseNumber(value string, low, high uint32) (uint32, error) {
	parsed, err := strconv.ParseUint(value, 10, 32)
	if err != nil || uint32(parsed) < low || uint32(parsed) > high {
		return 0, notA(value, fmt.Sprintf("a number from %d to %d", low, high))
	}
	return uint32(parsed), nil
}

func number(target *uint32, low, high uint32) parser {
	return parseInto(target, func(value string) (uint32, error) { return parseNumber(value, low, high) })
}

var sizePattern = regexp.MustCompile(`^(\d{1,15})([kKmMgG]?)$`)

func size(target *uint64) parser {
	return parseInto(target, func(value string) (uint64, error) {
		match := sizePattern.FindStringSubmatch(value)
		if match == nil {
			return 0, notA(value, "a size such as 8m")
		}
		count, _ := strconv.ParseUint(match[1], 10, 64) // it has at most 15 digits
		shift := 10 * strings.Index(" kmg", strings.ToLower(match[2]))
		return min(count, 1<<(50-shift)) << shift, nil
	})
}

// matching accepts the values that the pattern matches as a whole.
func matching(target *string, pattern, what string) parser {
	return parseInto(target, func(value string) (string, error) {
		if !regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString(value) {
			return "", notA(value, what)
		}
		return value, nil
	})
}

func reference(target *string) parser {
	return matching(target, `(?:[-a-z0-9]{1,63}/)?[-a-z0-9.]{1,253}`, "NAME or NAMESPACE/NAME")
}

func template(target *model.Template) parser { return parseInto(target, parseHeaderTemplate) }

func expression(target *string) parser {
	return parseInto(target, func(value string) (string, error) { return value, checkExpression(value) })
}

// prefix reads one side of a replacement.
func prefix(target *model.Template) parser {
	return parseInto(target, func(value string) (model.Template, error) {
		switch {
		case value == "off" || value == "default":
			return nil, nil
		case strings.HasPrefix(value, "~"):
			return nil, errors.New("a regular expression is not supported here. Give a prefix")
		}
		return parseHeaderTemplate(value)
	})
}

func replacement(target **model.Replacement) parser {
	return parseInto(target, func(value string) (*model.Replacement, error) {
		fields := strings.Fields(value)
		if value == "off" {
			return nil, nil
		}
		if len(fields) != 2 {
			return nil, notA(value, "FROM TO")
		}
		parsed := &model.Replacement{}
		err := cmp.Or(prefix(&parsed.From)(strings.Trim(fields[0], `"`)), template(&parsed.To)(strings.Trim(fields[1], `"`)))
		return parsed, err
	})
}

func parseRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen()), nil
	}
	parsed, err := netip.ParsePrefix(text)
	if err != nil || parsed.Addr().Is4In6() {
		return parsed, notA(text, "an IP address or a CIDR range")
	}
	return parsed.Masked(), nil
}

func ranges(target *[]netip.Prefix) parser { return listInto(target, maxListed, parseRange) }

func statuses(target *[]uint32) parser {
	return listInto(target, 200, func(item string) (uint32, error) { return parseNumber(item, 400, 599) })
}

func headerNames(target *[]string) parser { return listInto(target, 100, parseHeaderName) }

func hostNames(target *[]string) parser {
	return listInto(target, maxAliases, func(item string) (string, error) {
		name := strings.ToLower(item)
		if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) > 0 {
			return "", notA(item, "a host name or a wildcard such as *.example.com")
		}
		return name, nil
	})
}

var envoyCiphers = regexp.MustCompile(`^(ECDHE-(ECDSA|RSA)-CHACHA20-POLY1305|(ECDHE-(ECDSA|RSA)-)?AES(128-GCM-SHA256|256-GCM-SHA384|128-SHA|256-SHA))$`)

func ciphers(target *[]string) parser {
	return parseInto(target, func(value string) (known []string, err error) {
		for name := range strings.SplitSeq(value, ":") {
			if envoyCiphers.MatchString(name) && !slices.Contains(known, name) {
				known = append(known, name)
			}
		}
		if len(known) == 0 {
			return nil, errors.New("it names no suite that Envoy has, so the default suites are used")
		}
		return known, nil
	})
}

// parseHeaderName refuses the headers that frame a message or instruct a proxy.
func parseHeaderName(text string) (string, error) {
	name := strings.ToLower(text)
	if !httpguts.ValidHeaderFieldName(name) {
		return "", notA(text, "the name of a header")
	}
	if isFraming(name) || strings.HasPrefix(name, "x-envoy-") || strings.HasPrefix(name, "x-gatehouse-") {
		return "", fmt.Errorf("the proxy manages the header %.80s itself", text)
	}
	return name, nil
}

func isFraming(header string) bool {
	return slices.Contains([]string{"connection", "content-length", "keep-alive", "te", "transfer-encoding", "upgrade"}, strings.ToLower(header))
}

// ParseHeaders reads a ConfigMap whose keys are the names of headers. Beside an error, it returns the headers that are valid.
// One whose value cannot be computed has none, and so is removed, because a backend might trust the client's own.
func ParseHeaders(data map[string]string) (headers []model.TemplateHeader, err error) {
	if len(data) > maxDirectives {
		return nil, fmt.Errorf("it has more than %d headers", maxDirectives)
	}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if isFraming(key) {
			continue
		}
		name, nameErr := parseHeaderName(key)
		value, valueErr := parseHeaderTemplate(strings.TrimSpace(data[key]))
		if valueErr != nil {
			value = nil
			valueErr = fmt.Errorf("the header %.80s: %w", key, valueErr)
		}
		err = cmp.Or(err, nameErr, valueErr)
		if nameErr == nil {
			headers = append(headers, model.TemplateHeader{Name: name, Value: value})
		}
	}
	return headers, err
}
