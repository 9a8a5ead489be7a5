package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

const deprecatedFile = "deprecated.go"

// A goPackage holds what one of the module's packages depends on, outside its tests and its deprecated.go.
type goPackage struct {
	path string
	// imports are those of the module's own packages.
	imports        []reference
	deprecatedUses []reference
}

// A reference is an import path or an identifier at a place in the source.
type reference struct {
	file string
	line int
	name string
}

// A listedPackage is one object in the output of `go list -json`.
type listedPackage struct {
	ImportPath string
	Dir        string
	GoFiles    []string
	Export     string
}

// load type-checks each package of the module in dir. Only types can tell which method or field a selector refers to.
func load(dir string) ([]goPackage, error) {
	listed, err := list(dir)
	if err != nil {
		return nil, err
	}
	exportFiles := map[string]string{}
	for _, pkg := range listed {
		exportFiles[pkg.ImportPath] = pkg.Export
	}
	fileSet := token.NewFileSet()
	compiled := importer.ForCompiler(fileSet, "gc", func(importPath string) (io.ReadCloser, error) {
		return os.Open(exportFiles[importPath])
	})
	var packages []goPackage
	for _, pkg := range listed {
		if !strings.HasPrefix(pkg.ImportPath, modulePrefix) {
			continue
		}
		inspected, err := inspect(pkg, fileSet, compiled)
		if err != nil {
			return nil, err
		}
		packages = append(packages, inspected)
	}
	if len(packages) == 0 {
		return nil, errors.New("found no package of " + modulePrefix)
	}
	return packages, nil
}

func list(dir string) (listed []listedPackage, err error) {
	command := exec.CommandContext(context.Background(), "go", "list", "-tags=grpcnotrace,envoy,e2e",
		"-deps", "-export", "-json=ImportPath,Dir,GoFiles,Export", "./...")
	command.Dir = dir
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var pkg listedPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		listed = append(listed, pkg)
	}
	return listed, nil
}

func inspect(listed listedPackage, fileSet *token.FileSet, compiled types.Importer) (goPackage, error) {
	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(fileSet, filepath.Join(listed.Dir, name), nil, parser.SkipObjectResolution|parser.ParseComments)
		if err != nil {
			return goPackage{}, err
		}
		files = append(files, file)
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: compiled}
	if _, err := config.Check(listed.ImportPath, fileSet, files, info); err != nil {
		return goPackage{}, err
	}

	pkg := goPackage{path: listed.ImportPath}
	for i, file := range files {
		if listed.GoFiles[i] == deprecatedFile {
			continue
		}
		fileName := path.Join(strings.TrimPrefix(listed.ImportPath, modulePrefix), listed.GoFiles[i])
		referenceAt := func(node ast.Node, name string) reference {
			return reference{file: fileName, line: fileSet.Position(node.Pos()).Line, name: name}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.Field:
				// A deprecated field cannot move out of its struct, so it may have a deprecated type.
				return !strings.HasPrefix(node.Doc.Text(), "Deprecated:")
			case *ast.ImportSpec:
				if importPath := strings.Trim(node.Path.Value, "\"`"); strings.HasPrefix(importPath, modulePrefix) {
					pkg.imports = append(pkg.imports, referenceAt(node, importPath))
				}
			case *ast.Ident:
				if isDeprecated(info.Uses[node], fileSet) {
					pkg.deprecatedUses = append(pkg.deprecatedUses, referenceAt(node, node.Name))
				}
			}
			return true
		})
	}
	return pkg, nil
}

// isDeprecated reports whether one of the module's deprecated.go files declares the object. Libraries have such files too.
func isDeprecated(object types.Object, fileSet *token.FileSet) bool {
	if object == nil || object.Pkg() == nil || !strings.HasPrefix(object.Pkg().Path(), modulePrefix) {
		return false
	}
	return filepath.Base(fileSet.Position(object.Pos()).Filename) == deprecatedFile
}
