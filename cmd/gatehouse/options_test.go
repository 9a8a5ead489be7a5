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
		"--dns-server=ns.test":             "must be set together",
		"--log-format=xml":                 "text or json",
		"--certificate-lifetime=1s":        "--certificate-lifetime",
		"--max-saved-config-bytes=2000000": "--max-saved-config-bytes",
		"--resync-period=0":                "--resync-period",
		"--memory-limit=much":              "number of bytes",
		"stray":                            `unexpected argument "stray"`,
	} {
		if _, err := parseOptions([]string{args}, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, have %v", args, want, err)
		}
	}
}

func TestNamespacesAreMergedAndDeduplicated(t *testing.T) {
	o, err := parseOptions([]string{"--namespaces=a, b", "--namespaces=a,c"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"a", "b", "c"}; !slices.Equal(o.instance.Namespaces, want) {
		t.Errorf("got namespaces %v, want %v", o.instance.Namespaces, want)
	}
}

func TestMemoryLimitFlagOverridesTheEnvironment(t *testing.T) {
	t.Setenv("MEMORY_LIMIT", "1073741824")
	for args, want := range map[string]int64{"-v=0": 1 << 30, "--memory-limit=2Gi": 2 << 30, "--memory-limit=0": 0} {
		if o, err := parseOptions([]string{args}, io.Discard); err != nil || o.gateway.MemoryLimit != want {
			t.Errorf("%s: got %+v and %v, want the limit %d", args, o, err, want)
		}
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
