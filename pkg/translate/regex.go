package translate

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
)

// In instructions of RE2, roughly. It keeps one route from slowing every request, and is far below what RE2 can compile.
const maxRegexSize = 10_000

// Envoy matches bytes where Go matches characters, and rejects what names one above 255.
var nonASCII = regexp.MustCompile(`[^\x00-\x7f]|(^|[^\\])(\\\\)*\\([pP]|x\{|[4-7][0-7]{2})`)

// checkRegex passes only what Envoy will take. Go's syntax is RE2's.
func checkRegex(pattern string) error {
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
	if size := programSize(parsed); size > maxRegexSize {
		return fmt.Errorf("a regular expression is too large: about %d instructions, and the limit is %d", size, maxRegexSize)
	}
	return nil
}

// programSize estimates without compiling, which for a large expression would take long. The parser bounds nested repeats.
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
