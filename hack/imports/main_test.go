package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// In these tests ' stands for a backquote, and @ for the import path of pkg/.
const table = `
| 'pkg/apis' | Types | |
| 'pkg/model' | Values, unlike 'envoy' | |
| 'pkg/envoy' | Resources | 'model', 'apis' |
| 'pkg/controller' | The shared queue | |
| 'pkg/controller/a' | A controller | 'controller', 'controller/a/parts', 'controller/b', 'controller/b/parts' |
| 'pkg/controller/a/parts' | Its parts | 'controller/b' |
| 'pkg/controller/b' | Another controller | |
| 'pkg/controller/b/parts' | Its parts | |
`

var baseFiles = map[string]string{
	"go.mod":                          "module gatehouse.dev/gatehouse\ngo 1.26\n",
	"pkg/apis/gatehouse/v1/types.go":  `package v1`,
	"pkg/controller/queue.go":         `package controller`,
	"pkg/controller/a/parts/parts.go": `package parts`,
	"pkg/controller/b/b.go":           `package b`,
	"pkg/controller/b/parts/parts.go": `package parts`,
	"pkg/model/model.go":              `package model; type Route struct{}; func (Route) Name() {}; type Port struct{}; func (Port) OldName() {}`,
	"pkg/model/deprecated.go":         `package model; type OldRoute = Route; func (Route) OldName() {}; func helper() {}`,
	"test/wait/wait.go":               `package wait`,
}

func TestCheck(t *testing.T) {
	tests := []struct {
		name  string
		files map[string]string
		want  []string
	}{
		{
			name: "allowed imports and current identifiers",
			files: map[string]string{
				"pkg/envoy/envoy.go":    `package envoy; import ("@model"; _ "@apis/gatehouse/v1"); var _, _ = model.Route.Name, model.Port.OldName`,
				"pkg/controller/a/a.go": `package a; import (_ "@controller"; _ "@controller/a/parts")`,
				"cmd/x/main.go":         `package main; import (_ "@controller/a"; _ "@controller/b"); func main() {}`,
			},
		},
		{
			name: "imports that the table lacks",
			files: map[string]string{
				"pkg/envoy/envoy.go": `package envoy`,
				"pkg/model/wrong.go": `package model; import (_ "@envoy"; _ "gatehouse.dev/gatehouse/test/wait")`,
				"pkg/new/new.go":     `package new`,
			},
			want: []string{
				"pkg/model/wrong.go:1: docs/architecture.md does not let pkg/model import pkg/envoy",
				"pkg/model/wrong.go:1: docs/architecture.md does not let pkg/model import test/wait",
				"pkg/new has no row in docs/architecture.md",
			},
		},
		{
			name: "a controller imports another, though the table allows it",
			files: map[string]string{
				"pkg/controller/a/a.go":           "package a\nimport _ \"@controller/b\"\nimport _ \"@controller/b/parts\"",
				"pkg/controller/a/parts/parts.go": `package parts; import _ "@controller/b"`,
			},
			want: []string{
				"pkg/controller/a/a.go:2: the a controller may not import the b controller",
				"pkg/controller/a/a.go:3: the a controller may not import the b controller",
				"pkg/controller/a/parts/parts.go:1: the a controller may not import the b controller",
			},
		},
		{
			name: "deprecated.go, deprecated fields and tests are exempt",
			files: map[string]string{
				"pkg/controller/a/deprecated.go": `package a; import ("@model"; _ "@controller/b"); var _ model.OldRoute`,
				"pkg/model/deprecated_test.go":   `package model; var _ OldRoute`,
				"pkg/model/config.go":            "package model\ntype Config struct {\n// Deprecated: Do not use.\nOld OldRoute\n}",
			},
		},
		{
			name: "uses of deprecated identifiers",
			files: map[string]string{
				"cmd/x/main.go":      `package main; import "@model"; func main() { var _ model.OldRoute }`,
				"pkg/envoy/envoy.go": `package envoy; import "@model"; func f(r model.Route) { r.OldName() }`,
				"pkg/model/use.go":   `package model; var _ = helper`,
			},
			want: []string{
				"cmd/x/main.go:1: OldRoute is declared in a deprecated.go, which no other code may use",
				"pkg/envoy/envoy.go:1: OldName is declared in a deprecated.go, which no other code may use",
				"pkg/model/use.go:1: helper is declared in a deprecated.go, which no other code may use",
			},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			writeFiles(t, dir, baseFiles)
			writeFiles(t, dir, test.files)
			packages, err := load(dir)
			if err != nil {
				t.Fatal(err)
			}
			got := check(strings.ReplaceAll(table, "'", "`"), packages)
			slices.Sort(got)
			if !slices.Equal(got, test.want) {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(test.want, "\n"))
			}
		})
	}
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(strings.ReplaceAll(content, "@", pkgPrefix)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
