package budget

import (
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode"
)

// RE2 builds the states of a DFA as requests need them, and keeps them. A short expression such as .*a.{20} has millions of
// states, so its clients decide how much memory it takes. This file bounds that.
const (
	// maxCacheBytes is where RE2 empties the cache of one expression.
	maxCacheBytes = 3 * miB
	// stateBytes is a state without its transitions.
	stateBytes = 108

	// Beyond these limits, counting states would be slow, so the cache is taken to fill up.
	maxPositions   = 256
	maxTransitions = 16_384
)

// cacheBytes returns the size that the expression's DFA can grow to.
func cacheBytes(re *syntax.Regexp, size programSize, classes *byteClasses) int64 {
	states := size.states + 1
	if !isDeterministic(re, bitSet{}) {
		counted, complete := countStates(re, size, classes)
		if !complete {
			return maxCacheBytes
		}
		states = counted
	}
	return min(states*(stateBytes+(classes.count()+1)*transitionBytes), maxCacheBytes)
}

// A bitSet holds bytes, or positions of a program.
type bitSet [4]uint64

func (s bitSet) with(n int) bitSet {
	s[n/64] |= 1 << (n % 64)
	return s
}

func (s bitSet) union(other bitSet) bitSet {
	return bitSet{s[0] | other[0], s[1] | other[1], s[2] | other[2], s[3] | other[3]}
}

func (s bitSet) intersection(other bitSet) bitSet {
	return bitSet{s[0] & other[0], s[1] & other[1], s[2] & other[2], s[3] & other[3]}
}

func (s bitSet) overlaps(other bitSet) bool { return s.intersection(other) != bitSet{} }

// firstBytes returns the bytes that a match can start with, and whether it can be empty.
func firstBytes(re *syntax.Regexp) (first bitSet, mayBeEmpty bool) {
	addRange := func(low, high rune) {
		for b := low; b <= min(high, unicode.MaxLatin1); b++ {
			first = first.with(int(b))
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		addRange(re.Rune[0], re.Rune[0])
		if re.Flags&syntax.FoldCase != 0 {
			addRange(unicode.ToLower(re.Rune[0]), unicode.ToLower(re.Rune[0]))
		}
		return first, false
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			addRange(re.Rune[i], re.Rune[i+1])
		}
		return first, false
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		addRange(0, unicode.MaxLatin1)
		return first, false
	}
	for _, sub := range re.Sub {
		subFirst, subMayBeEmpty := firstBytes(sub)
		first = first.union(subFirst)
		if re.Op == syntax.OpConcat && !subMayBeEmpty {
			return first, false
		}
		mayBeEmpty = mayBeEmpty || subMayBeEmpty
	}
	isOptional := re.Op == syntax.OpStar || re.Op == syntax.OpQuest || re.Op == syntax.OpRepeat && re.Min == 0
	return first, mayBeEmpty || isOptional || len(re.Sub) == 0
}

// isDeterministic reports whether the next byte always decides how a match goes on. The DFA then has one state for each position.
// follow has the bytes that can come after the expression.
func isDeterministic(re *syntax.Regexp, follow bitSet) bool {
	switch re.Op {
	case syntax.OpConcat:
		for _, sub := range slices.Backward(re.Sub) {
			if !isDeterministic(sub, follow) {
				return false
			}
			first, mayBeEmpty := firstBytes(sub)
			if !mayBeEmpty {
				follow = bitSet{}
			}
			follow = follow.union(first)
		}
	case syntax.OpAlternate:
		var taken bitSet
		for _, sub := range re.Sub {
			first, mayBeEmpty := firstBytes(sub)
			if mayBeEmpty {
				first = first.union(follow)
			}
			if first.overlaps(taken) || !isDeterministic(sub, follow) {
				return false
			}
			taken = taken.union(first)
		}
	case syntax.OpCapture:
		return isDeterministic(re.Sub[0], follow)
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		first, mayBeEmpty := firstBytes(re.Sub[0])
		isFixed := re.Op == syntax.OpRepeat && re.Min == re.Max
		if mayBeEmpty || !isFixed && first.overlaps(follow) {
			return false
		}
		if re.Op != syntax.OpQuest {
			follow = follow.union(first)
		}
		return isDeterministic(re.Sub[0], follow)
	}
	return true
}

// countStates builds the DFA by subset construction. A state is the set of positions that can take the next byte.
func countStates(re *syntax.Regexp, size programSize, classes *byteClasses) (states int64, complete bool) {
	if size.states > maxPositions {
		return 0, false
	}
	program, err := syntax.Compile(re.Simplify())
	if err != nil {
		return 0, false
	}
	nfa, fits := newAutomaton(program)
	if !fits {
		return 0, false
	}
	takers := nfa.takersByClass(classes)
	queue := []bitSet{nfa.start}
	seen := map[bitSet]bool{nfa.start: true}
	for i := 0; i < len(queue); i++ {
		if len(queue)*len(takers) > maxTransitions {
			return 0, false
		}
		for _, positions := range takers {
			if next := nfa.after(queue[i].intersection(positions)); !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	// RE2 also tells states apart by whether they match, and by the order of their positions.
	return 2 * int64(len(queue)), true
}

// An automaton has a position for each instruction that takes a byte.
type automaton struct {
	positions []*syntax.Inst
	start     bitSet
	// follow has, for each position, those that can take the byte after it.
	follow []bitSet
}

func newAutomaton(program *syntax.Prog) (a automaton, fits bool) {
	positionOf := map[uint32]int{}
	for pc := range program.Inst {
		if inst := &program.Inst[pc]; len(inst.Rune) > 0 {
			positionOf[uint32(pc)] = len(a.positions)
			a.positions = append(a.positions, inst)
		}
	}
	if len(a.positions) > maxPositions {
		return a, false
	}
	visited := make([]bool, len(program.Inst))
	var reach func(pc uint32) bitSet
	reach = func(pc uint32) (reached bitSet) {
		inst := &program.Inst[pc]
		if visited[pc] || inst.Op == syntax.InstMatch || inst.Op == syntax.InstFail {
			return reached
		}
		visited[pc] = true
		switch {
		case len(inst.Rune) > 0:
			return reached.with(positionOf[pc])
		case inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch:
			return reach(inst.Out).union(reach(inst.Arg))
		}
		return reach(inst.Out)
	}
	a.start = reach(uint32(program.Start))
	for _, inst := range a.positions {
		clear(visited)
		a.follow = append(a.follow, reach(inst.Out))
	}
	return a, true
}

// takersByClass returns, for each class of bytes, the positions that take it. Classes with the same positions count once.
func (a *automaton) takersByClass(classes *byteClasses) (takers []bitSet) {
	for b := range unicode.MaxLatin1 + 1 {
		if b > 0 && !classes.starts[b] {
			continue
		}
		var positions bitSet
		for i, inst := range a.positions {
			if inst.MatchRune(b) {
				positions = positions.with(i)
			}
		}
		if !slices.Contains(takers, positions) {
			takers = append(takers, positions)
		}
	}
	return takers
}

func (a *automaton) after(positions bitSet) (next bitSet) {
	for i, word := range positions {
		for ; word != 0; word &= word - 1 {
			next = next.union(a.follow[i*64+bits.TrailingZeros64(word)])
		}
	}
	return next
}
