package plugin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"
)

// A format is a value of --output.
type format string

const (
	formatText format = ""
	formatJSON format = "json"
	formatYAML format = "yaml"
)

// separators go between the results of a command that prints several.
var separators = map[format]string{formatText: "\n", formatYAML: "---\n"}

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	if format(value) != formatJSON && format(value) != formatYAML {
		return errors.New("the format must be json or yaml")
	}
	*f = format(value)
	return nil
}

// encode prints the value as JSON if --output asks for it, and as YAML otherwise.
func encode[T any](p *plugin, value T) error {
	if p.output == formatJSON {
		out := json.NewEncoder(p.Out)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		return out.Encode(value)
	}
	text, err := yaml.Marshal(value)
	if err == nil {
		_, err = p.Out.Write(text)
	}
	return err
}

// show prints the value if --output is set, and the text otherwise.
func show[T any](p *plugin, value T, text string) error {
	if p.output != formatText {
		return encode(p, value)
	}
	_, err := io.WriteString(p.Out, text)
	return err
}

// printNotice prints a line to standard error, so that standard output contains only the result.
func (p *plugin) printNotice(format string, args ...any) {
	_, _ = fmt.Fprintln(p.ErrOut, singleLine(fmt.Sprintf(format, args...)))
}

// singleLine replaces control characters with spaces, so that text from the API server cannot contain line breaks or terminal
// escapes.
func singleLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// countOf returns a count with its noun, such as "1 object" or "2 objects".
func countOf(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// A palette is true if output is coloured, which requires a terminal and that NO_COLOR is not set.
type palette bool

func (p *plugin) palette() palette { return palette(printers.AllowsColorOutput(p.Out)) }

func (on palette) paint(h health, text string) string {
	if !on {
		return text
	}
	return "\x1b[" + map[health]string{healthGood: "32", healthWaiting: "33", healthBad: "31"}[h] + "m" + text + "\x1b[0m"
}
