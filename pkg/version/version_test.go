package version

import (
	"os/exec"
	"regexp"
	"runtime/debug"
	"testing"
)

func TestStringReturnsStamp(t *testing.T) {
	stamp = "v1.2.3"
	defer func() { stamp = "" }()
	if got := String(); got != "v1.2.3" {
		t.Errorf("got %q, want v1.2.3", got)
	}
}

func TestVersionWithoutStamp(t *testing.T) {
	for module, want := range map[string]string{"v1.0.0": "v1.0.0", "(devel)": "unknown", "": "unknown"} {
		if got := resolve("", &debug.BuildInfo{Main: debug.Module{Version: module}}); got != want {
			t.Errorf("module version %q: got %q, want %q", module, got, want)
		}
	}
	if got := resolve("", nil); got != "unknown" {
		t.Errorf("no build information: got %q, want unknown", got)
	}
}

func TestVersionScript(t *testing.T) {
	for _, program := range []string{"bash", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("hack/version.sh needs %s", program)
		}
	}
	command := exec.CommandContext(t.Context(), "bash", "-ec", `
		mkdir "$0/hack" && cp ../../hack/version.sh "$0/hack" && cd "$0"
		export GIT_CONFIG_GLOBAL=/dev/null
		commit() { git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty; }
		hack/version.sh
		git init -q 2>/dev/null && commit && hack/version.sh
		git tag v1.2.9-rc.1 && commit && hack/version.sh
		git tag v1.2.9 && hack/version.sh
		touch new && hack/version.sh
		commit && commit && hack/version.sh`, t.TempDir())
	out, err := command.CombinedOutput()
	want := `^v0.0.0-unknown\nv0.0.1-dev.1.g\w+\nv1.2.9-rc.1.dev.1.g\w+\nv1.2.9\nv1.2.9-dirty\nv1.2.10-dev.2.g\w+\n$`
	if err != nil || !regexp.MustCompile(want).Match(out) {
		t.Errorf("got (%v)\n%s", err, out)
	}
}
