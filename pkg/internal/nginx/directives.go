package nginx

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// These limit one snippet.
const (
	maxSnippetBytes = 32 << 10
	maxDirectives   = 256
	maxNesting      = 4
)

// A directive is a name with arguments, followed by a semicolon or a block.
type directive struct {
	name     string
	args     []string
	hasBlock bool
	block    []directive
}

// A lexer reads nginx's configuration syntax.
type lexer struct {
	rest  string
	count int
}

func parseDirectives(text string) ([]directive, error) {
	if len(text) > maxSnippetBytes {
		return nil, fmt.Errorf("it has more than %d bytes", maxSnippetBytes)
	}
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return nil, errors.New("it is not text")
	}
	return (&lexer{rest: text}).block(0)
}

func (l *lexer) block(depth int) (directives []directive, err error) {
	var words []string
	for {
		l.skipSpace()
		if l.rest == "" || l.rest[0] == '}' {
			if len(words) > 0 {
				return nil, fmt.Errorf("the directive %.80s has no semicolon", words[0])
			}
			if (l.rest == "") != (depth == 0) {
				return nil, errors.New("its braces do not match")
			}
			l.rest = strings.TrimPrefix(l.rest, "}")
			return directives, nil
		}
		end := l.rest[0]
		if end != ';' && end != '{' {
			word, err := l.word()
			if err != nil {
				return nil, err
			}
			words = append(words, word)
			continue
		}

		l.rest = l.rest[1:]
		l.count++
		switch {
		case len(words) == 0:
			return nil, fmt.Errorf("it has an unexpected %q", end)
		case l.count > maxDirectives:
			return nil, fmt.Errorf("it has more than %d directives", maxDirectives)
		case end == '{' && depth == maxNesting:
			return nil, fmt.Errorf("it has more than %d nested blocks", maxNesting)
		}
		d := directive{name: words[0], args: words[1:], hasBlock: end == '{'}
		if d.hasBlock {
			if d.block, err = l.block(depth + 1); err != nil {
				return nil, err
			}
		}
		directives = append(directives, d)
		words = nil
	}
}

const whitespace = " \t\r\n"

func (l *lexer) skipSpace() {
	l.rest = strings.TrimLeft(l.rest, whitespace)
	for strings.HasPrefix(l.rest, "#") {
		_, l.rest, _ = strings.Cut(l.rest, "\n")
		l.rest = strings.TrimLeft(l.rest, whitespace)
	}
}

var unescaper = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\r`, "\r", `\n`, "\n")

func (l *lexer) word() (string, error) {
	text := l.rest
	quote := text[0]
	quoted := quote == '"' || quote == '\''
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' || !quoted && strings.HasPrefix(text[i:], "${"):
			i++
		case quoted && i > 0 && text[i] == quote:
			l.rest = text[i+1:]
			if l.rest != "" && !strings.ContainsAny(l.rest[:1], whitespace+";{)") {
				return "", errors.New("it has text right after a closing quote")
			}
			return unescaper.Replace(text[1:i]), nil
		case !quoted && strings.ContainsAny(text[i:i+1], whitespace+";{"):
			l.rest = text[i:]
			return unescaper.Replace(text[:i]), nil
		}
	}
	if quoted {
		return "", errors.New("it has a quote that is not closed")
	}
	l.rest = ""
	return text, nil
}
