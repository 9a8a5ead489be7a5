// Command coverage fails if a package under pkg/ has too few of its hand-written statements covered by its own tests.
// Run it in the module's root, with the profiles that `go test -coverprofile` wrote as arguments.
package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	modulePrefix   = "gatehouse.dev/gatehouse/"
	minimumPercent = 80
)

// A count holds the number of statements in a file or a package, and how many of them ran.
type count struct {
	covered, total int
}

func main() {
	log.SetFlags(0)
	var profiles strings.Builder
	for _, name := range os.Args[1:] {
		profile, err := os.ReadFile(name)
		if err != nil {
			log.Fatal(err)
		}
		profiles.Write(profile)
	}
	if err := check(os.DirFS("."), profiles.String()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("ok: each package under pkg/ has at least %d%% of its statements covered\n", minimumPercent)
}

// check returns an error that names each package below the minimum.
func check(module fs.FS, profile string) error {
	byFile, err := parseProfile(profile)
	if err != nil {
		return err
	}
	files, err := handWrittenFiles(module)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return errors.New("found no Go code under pkg/")
	}
	// A package with no tests is absent from the profile, and ends up with a total of zero.
	byPackage := map[string]count{}
	for _, file := range files {
		sum := byPackage[path.Dir(file)]
		sum.covered += byFile[file].covered
		sum.total += byFile[file].total
		byPackage[path.Dir(file)] = sum
	}
	var failures []string
	for _, name := range slices.Sorted(maps.Keys(byPackage)) {
		sum := byPackage[name]
		switch {
		case sum.total == 0:
			failures = append(failures, fmt.Sprintf("  %s: 0%% (no tests)", name))
		case sum.covered*100 < sum.total*minimumPercent:
			// Rounded down, so that 79.99% is not shown as 80.0%.
			percent := float64(sum.covered*1000/sum.total) / 10
			failures = append(failures, fmt.Sprintf("  %s: %.1f%% (%d of %d)", name, percent, sum.covered, sum.total))
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("less than %d%% of the statements are covered in:\n%s", minimumPercent, strings.Join(failures, "\n"))
	}
	return nil
}

// parseProfile sums lines of the form "FILE:RANGE STATEMENTS RUNS" for each file.
func parseProfile(profile string) (map[string]count, error) {
	byFile := map[string]count{}
	for line := range strings.Lines(profile) {
		if strings.HasPrefix(line, "mode:") {
			continue
		}
		file, rest, _ := strings.Cut(strings.TrimPrefix(line, modulePrefix), ":")
		var span string
		var statements, runs int
		if _, err := fmt.Sscan(rest, &span, &statements, &runs); err != nil {
			return nil, fmt.Errorf("reading the profile line %q: %w", line, err)
		}
		sum := byFile[file]
		sum.total += statements
		if runs > 0 {
			sum.covered += statements
		}
		byFile[file] = sum
	}
	return byFile, nil
}

// handWrittenFiles lists the files under pkg/ that have statements, and are neither tests nor generated.
func handWrittenFiles(module fs.FS) (files []string, err error) {
	err = fs.WalkDir(module, "pkg", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "pkg/generated" || entry.Name() == "testdata"):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		if !ast.IsGenerated(file) && hasStatements(file) {
			files = append(files, name)
		}
		return nil
	})
	return files, err
}

func hasStatements(file *ast.File) bool {
	for node := range ast.Preorder(file) {
		if block, ok := node.(*ast.BlockStmt); ok && len(block.List) > 0 {
			return true
		}
	}
	return false
}
