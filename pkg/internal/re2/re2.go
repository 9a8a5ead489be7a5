// Package re2 checks regular expressions for Envoy. It is pure.
package re2

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
)

// maxRegexSize is roughly in RE2 instructions. It keeps one route from slowing every request, and is far below the limit of RE2.
const maxRegexSize = 10_000

// maxNestedRepeats is a limit of RE2.
const maxNestedRepeats = 1000

// nonASCII finds characters and escapes outside ASCII. Envoy matches bytes where Go matches characters, and rejects any above 255.
var nonASCII = regexp.MustCompile(`[^\x00-\x7f]|(^|[^\\])(\\\\)*\\([pP]|x\{|[4-7][0-7]{2})`)

// Check accepts only expressions that Envoy accepts. Go and Envoy both use RE2's syntax.
func Check(pattern string) error {
	if pattern == "" {
		return errors.New("the regular expression is empty")
	}
	if nonASCII.MatchString(pattern) {
		return fmt.Errorf(`regular expression %q is matched against bytes, so it must be ASCII, with no \p and no \x{}`, pattern)
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return err
	}
	if nestedRepeats(parsed) > maxNestedRepeats {
		return fmt.Errorf("the nested repeats of a regular expression may multiply to at most %d", maxNestedRepeats)
	}
	if size := programSize(parsed); size > maxRegexSize {
		return fmt.Errorf("a regular expression is too large: about %d instructions, and the limit is %d", size, maxRegexSize)
	}
	return nil
}

// nestedRepeats returns the largest product of counts, up to just above the limit. Go's parser does not look inside {0}, but RE2 does.
func nestedRepeats(re *syntax.Regexp) int {
	product := 1
	for _, sub := range re.Sub {
		product = max(product, nestedRepeats(sub))
	}
	if re.Op == syntax.OpRepeat {
		product *= max(re.Min, re.Max, 1)
	}
	return min(product, maxNestedRepeats+1)
}

// programSize estimates the size without compiling, which is slow for a large expression.
func programSize(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)
	for _, sub := range re.Sub {
		size += programSize(sub)
	}
	if re.Op == syntax.OpRepeat {
		size *= max(re.Min, re.Max, 1)
	}
	return size
}
