package proxypod

import "regexp"

var sensitiveValue = regexp.MustCompile(`("` + regexp.QuoteMeta(SensitiveField) + `":\s*)"(?:[^"\\]|\\.)*"`)

// Redact replaces the value of each SensitiveField in JSON, or in one line of indented JSON. Envoy does not know these fields.
func Redact(text []byte) []byte { return sensitiveValue.ReplaceAll(text, []byte(`$1"[redacted]"`)) }
