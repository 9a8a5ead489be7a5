package budget

import (
	"regexp/syntax"
	"unicode"
)

// The weights of a regular expression in Envoy. They include the old and the new route table.
const (
	regexBytes       = 2400
	instructionBytes = 26
	// transitionBytes is one entry in the table of RE2's one-pass matcher, which has one for each state and class of bytes.
	transitionBytes = 8
)

// regexMatcherBytes is what the operator holds for an expression, besides its text.
const regexMatcherBytes = 1500

// regex returns the cost of one compiled copy of an expression. It does not compile it, which would be slow for a large one.
func regex(pattern string) Cost {
	cost := text(pattern).Plus(Cost{Operator: regexMatcherBytes})
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return cost
	}
	var classes byteClasses
	size := measure(parsed, &classes)
	cost.Proxy += regexBytes + size.instructions*instructionBytes + size.states*(classes.count()+1)*transitionBytes
	cost.Proxy += cacheBytes(parsed, size, &classes)
	return cost
}

// programSize counts RE2's instructions, and the positions at which it consumes a byte.
type programSize struct {
	instructions, states int64
}

func measure(re *syntax.Regexp, classes *byteClasses) programSize {
	var size programSize
	for _, sub := range re.Sub {
		subSize := measure(sub, classes)
		size.instructions += subSize.instructions
		size.states += subSize.states
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			classes.add(r, r)
			if re.Flags&syntax.FoldCase != 0 {
				classes.add(unicode.ToLower(r), unicode.ToLower(r))
			}
		}
		return programSize{instructions: int64(len(re.Rune)), states: int64(len(re.Rune))}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			classes.add(re.Rune[i], re.Rune[i+1])
		}
		return programSize{instructions: int64(len(re.Rune) / 2), states: 1}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		classes.add('\n', '\n')
		return programSize{instructions: 2, states: 1}
	case syntax.OpRepeat:
		copies := int64(max(re.Min, re.Max, 1))
		optional := max(copies-int64(re.Min), 1)
		return programSize{instructions: size.instructions*copies + optional, states: size.states * copies}
	case syntax.OpConcat:
		return size
	}
	size.instructions += int64(len(re.Sub)) + 1
	return size
}

// byteClasses divides the bytes into ranges that an expression never tells apart.
type byteClasses struct {
	starts, used [257]bool
}

func (c *byteClasses) add(low, high rune) {
	if low > unicode.MaxLatin1 {
		return
	}
	high = min(high, unicode.MaxLatin1)
	c.starts[low] = true
	c.starts[high+1] = true
	for b := low; b <= high; b++ {
		c.used[b] = true
	}
}

// count includes one class for all the bytes that the expression does not mention.
func (c *byteClasses) count() int64 {
	count := int64(1)
	for b, starts := range c.starts {
		if starts && c.used[b] {
			count++
		}
	}
	return count
}
