package envoy

import (
	"regexp"
	"slices"
	"testing"
)

func TestAnythingBut(t *testing.T) {
	words := []string{"websocket", "web", "spdy/3.1", "a+b"}
	others := regexp.MustCompile("^(?:" + anythingBut(words) + ")$")
	for _, word := range words {
		for end := range len(word) + 1 {
			for _, text := range []string{word[:end], word[:end] + "x", word[:end] + "x" + word[end:], word[end:]} {
				if others.MatchString(text) == slices.Contains(words, text) {
					t.Errorf("%q matches: %v", text, others.MatchString(text))
				}
			}
		}
	}
}
