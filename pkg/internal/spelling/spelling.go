// Package spelling knows the ways in which servers read a request's path, its host name and its client's address.
//
// Envoy matches the path as it is written, but a backend may first decode it or drop its parameters. Each result is a reading.
// pkg/envoy makes proxies refuse a request with a reading that belongs to a rule with other policies. Its Lua source computes
// the same readings as this package, which pkg/explain uses.
package spelling

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxReadings limits the route lookups for one request. A path with more readings is refused.
const MaxReadings = 6

// ValidHost matches a Host header that every server reads as the same name. It may be empty, as HTTP allows.
const ValidHost = `(?:[\w-]+(?:\.[\w-]+)*|\[[0-9a-fA-F.]*:[0-9a-fA-F.:]*\])(?::\d*)?|`

// PlainTarget matches a path and query in which the path has no reading but itself.
// The escapes are those of the bytes that need one, apart from the slash and the backslash.
const PlainTarget = `(?:/(?:[-\w.~!$&'()*+,=:@]|%(?:[0189A-F][0-9A-F]|2[0235]|3[CEF]|5[BDE]|60|7[BCDF]))+)*/?(?:\?(?s:.*))?`

// PlainNginxTarget is like PlainTarget for a path that Envoy has not normalized. It has no escapes and no dot segments.
const PlainNginxTarget = `(?:/\.*[-\w~!$&'()*+,=:@][-\w.~!$&'()*+,=:@]*)*/?(?:\?(?s:.*))?`

// ParentSegment matches a path with a segment that some server reads as "..".
const ParentSegment = `(?is).*(?:/|%2f|%5c)(?:\.|%2e){2}(?:(?:/|;|%2f|%5c|%3b).*)?`

var (
	// escapeOrUnsafe finds an escape, or a byte that a path may not contain.
	escapeOrUnsafe = regexp.MustCompile(`%[0-9a-fA-F]{2}|[^-\w.~!$&'()*+,;=:@/]`)
	safe           = regexp.MustCompile(`^[-\w.~!$&'()*+,;=:@]$`)
	parameters     = regexp.MustCompile(`;[^/]*`)
	slashes        = regexp.MustCompile(`//+`)
	dotSegment     = regexp.MustCompile(`/\.\.?(/|$)`)
	escapedSlashes = strings.NewReplacer("%2F", "/", "%5C", "/")
)

// Canonical escapes exactly the bytes that need it, in upper case. An escaped slash stays escaped.
func Canonical(path string) string {
	return escapeOrUnsafe.ReplaceAllStringFunc(path, func(text string) string {
		if len(text) == 3 && text[0] == '%' {
			value, _ := strconv.ParseUint(text[1:], 16, 8)
			text = string([]byte{byte(value)})
		}
		if safe.MatchString(text) {
			return text
		}
		var escaped strings.Builder
		for _, b := range []byte(text) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
		return escaped.String()
	})
}

// Readings returns the other paths that a server may take this one for. ok is false if the path must be refused outright,
// because it has too many readings or one of them has a dot segment.
func Readings(path string) (readings []string, ok bool) {
	strip := func(path string) string { return parameters.ReplaceAllLiteralString(path, "") }
	canonical := Canonical(path)
	truncated, _, _ := strings.Cut(path, ";")
	// Servers differ in whether they drop parameters before or after decoding, and in where a parameter ends.
	bases := []string{canonical, Canonical(strip(path)), strip(canonical), Canonical(truncated), strip(escapedSlashes.Replace(canonical))}
	for _, base := range bases {
		for _, decoded := range []string{base, escapedSlashes.Replace(base)} {
			for _, reading := range []string{decoded, slashes.ReplaceAllLiteralString(decoded, "/")} {
				if dotSegment.MatchString(reading) {
					return nil, false
				}
				if reading != path && !slices.Contains(readings, reading) {
					readings = append(readings, reading)
				}
			}
		}
	}
	return readings, len(readings) <= MaxReadings
}
