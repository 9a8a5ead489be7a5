// Command imports checks the dependencies between the module's packages. Run it in the module's root. The rules are:
//
//   - A package under pkg/ imports only what its row of the table in docs/architecture.md allows.
//   - No controller imports another, whatever the table says.
//   - No code uses an identifier that a deprecated.go declares.
//
// Tests and files named deprecated.go are exempt from these rules.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
)

const (
	modulePrefix = "gatehouse.dev/gatehouse/"
	pkgPrefix    = modulePrefix + "pkg/"
)

var (
	tableRow    = regexp.MustCompile("(?m)^\\| `pkg/([a-z0-9/]+)` \\|.*\\|(.*)\\|$")
	packageName = regexp.MustCompile("`([a-z0-9/]+)`")
)

func main() {
	log.SetFlags(0)
	table, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		log.Fatal(err)
	}
	packages, err := load(".")
	if err != nil {
		log.Fatal(err)
	}
	if problems := check(string(table), packages); len(problems) > 0 {
		log.Fatal(strings.Join(problems, "\n"))
	}
}

// check returns one line for each broken rule.
func check(table string, packages []goPackage) (problems []string) {
	allowed := parseTable(table)
	for _, pkg := range packages {
		if strings.HasPrefix(pkg.path, pkgPrefix) {
			problems = append(problems, checkImports(pkg, allowed)...)
		}
		for _, use := range pkg.deprecatedUses {
			problems = append(problems, fmt.Sprintf("%s:%d: %s is declared in a deprecated.go, which no other code may use", use.file, use.line, use.name))
		}
	}
	return problems
}

func checkImports(pkg goPackage, allowed map[string][]string) (problems []string) {
	row := rowName(pkg.path)
	if allowed[row] == nil {
		problems = append(problems, fmt.Sprintf("pkg/%s has no row in docs/architecture.md", row))
	}
	for _, imported := range pkg.imports {
		from := controllerName(pkg.path)
		to := controllerName(imported.name)
		switch {
		case from != "" && to != "" && from != to:
			problems = append(problems, fmt.Sprintf("%s:%d: the %s controller may not import the %s controller", imported.file, imported.line, from, to))
		case !slices.Contains(allowed[row], rowName(imported.name)):
			problems = append(problems, fmt.Sprintf("%s:%d: docs/architecture.md does not let pkg/%s import %s",
				imported.file, imported.line, row, strings.TrimPrefix(imported.name, modulePrefix)))
		}
	}
	return problems
}

// parseTable maps each row's name to the rows that it may import, which include itself.
func parseTable(table string) map[string][]string {
	allowed := map[string][]string{}
	for _, cells := range tableRow.FindAllStringSubmatch(table, -1) {
		row := cells[1]
		allowed[row] = []string{row}
		for _, other := range packageName.FindAllStringSubmatch(cells[2], -1) {
			allowed[row] = append(allowed[row], other[1])
		}
	}
	return allowed
}

// rowName returns a package's name in the table. All of pkg/apis shares one row, and so does all of pkg/generated.
func rowName(importPath string) string {
	name := strings.TrimPrefix(importPath, pkgPrefix)
	if top, _, _ := strings.Cut(name, "/"); top == "apis" || top == "generated" {
		return top
	}
	return name
}

// controllerName returns NAME for pkg/controller/NAME and the packages below it, and "" for any other package.
func controllerName(importPath string) string {
	rest, found := strings.CutPrefix(importPath, pkgPrefix+"controller/")
	if !found {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}
