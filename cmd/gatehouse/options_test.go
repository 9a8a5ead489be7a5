package main

import (
	"flag"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestInvalidFlagsAreNamedInTheError(t *testing.T) {
	for args, want := range map[string]string{
		"--workers=0":                      "--workers",
		"--retry-base-delay=1h":            "--retry-max-delay",
		"--namespaces=":                    "an entry is empty",
		"--namespaces=a,B":                 `"B" is not`,
		"--dns-server=ns.test":             "go together",
		"--log-format=xml":                 "text or json",
		"--certificate-lifetime=1s":        "--certificate-lifetime",
		"--max-saved-config-bytes=2000000": "--max-saved-config-bytes",
		"--resync-period=0":                "--resync-period",
		"stray":                            `unexpected argument "stray"`,
	} {
		if _, err := parseOptions([]string{args}, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, have %v", args, want, err)
		}
	}
	if o, err := parseOptions([]string{"--namespaces=a, b", "--namespaces=a,c"}, io.Discard); err != nil || !slices.Equal(o.instance.Namespaces, []string{"a", "b", "c"}) {
		t.Errorf("namespaces: %+v, %v", o, err)
	}
}

func TestEveryFlagIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/operations.md")
	if err != nil {
		t.Fatal(err)
	}
	newFlagSet(&options{}).VisitAll(func(f *flag.Flag) {
		if !strings.Contains(string(manual), "-"+f.Name+"`") {
			t.Errorf("docs/operations.md lacks --%s", f.Name)
		}
	})
}
