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

// A format is the value of --output. Empty is for people.
type format string

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("it must be json or yaml")
	}
	*f = format(value)
	return nil
}

// encode prints YAML unless JSON is asked for.
func encode[T any](p *plugin, value T) error {
	if p.output == "json" {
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

// show prints the value where a format is asked for, and the text otherwise.
func show[T any](p *plugin, value T, text string) error {
	if p.output != "" {
		return encode(p, value)
	}
	_, err := io.WriteString(p.Out, text)
	return err
}

// tell is for what is no part of the result.
func (p *plugin) tell(format string, args ...any) {
	_, _ = fmt.Fprintln(p.ErrOut, line(fmt.Sprintf(format, args...)))
}

// line makes one line of text that others wrote, with nothing in it that a terminal would obey.
func line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// A palette colours only for a terminal, and there not with NO_COLOR.
type palette bool

func (p *plugin) palette() palette { return palette(printers.AllowsColorOutput(p.Out)) }

func (on palette) paint(h health, text string) string {
	if !on {
		return text
	}
	return "\x1b[" + map[health]string{healthGood: "32", healthWaiting: "33", healthBad: "31"}[h] + "m" + text + "\x1b[0m"
}
