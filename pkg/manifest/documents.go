package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"
)

var (
	separator = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?\r?$`)
	// decoderContext matches the parts of a decoder's error that are not shown. One of them quotes a whole document that has no
	// kind, which could be a Secret.
	decoderContext = regexp.MustCompile(`(?s) in '.*|^unable to decode "[^"]*": |^error parsing [^:]*: (error converting YAML to JSON: )?`)
)

// A reader collects objects with kubectl's decoder. It splits files into documents itself, so that an invalid document is
// reported with its line number and does not hide the others.
type reader struct {
	stdin    io.Reader
	infos    []*resource.Info
	problems []Finding
}

func (r *reader) addError(file, place string, err error) {
	for _, err := range utilerrors.Flatten(utilerrors.NewAggregate([]error{err})).Errors() {
		r.problems = append(r.problems, Finding{File: file, Object: place, Message: decoderContext.ReplaceAllString(err.Error(), "")})
	}
}

func decode(from func(*resource.Builder) *resource.Builder) ([]*resource.Info, error) {
	return from(resource.NewLocalBuilder().Unstructured().ContinueOnError()).Flatten().Do().Infos()
}

// fetch reads a URL or a kustomization.
func (r *reader) fetch(name string, options resource.FilenameOptions) {
	infos, err := decode(func(b *resource.Builder) *resource.Builder { return b.FilenameParam(false, &options) })
	r.infos = append(r.infos, infos...)
	if err != nil {
		r.addError(name, "", err)
	}
}

func (r *reader) readPath(name string, recursive bool) {
	switch {
	case name == "-":
		r.readStream("standard input", r.stdin)
		return
	case strings.HasPrefix(name, "http://"), strings.HasPrefix(name, "https://"):
		r.fetch(name, resource.FilenameOptions{Filenames: []string{name}})
		return
	}
	for _, path := range expandPattern(name) {
		r.readFiles(path, recursive)
	}
}

// expandPattern treats a name as a pattern only if no file has it, as kubectl does. A pattern without a match stays as it is.
func expandPattern(name string) []string {
	if _, err := os.Stat(name); err != nil {
		if matches, _ := filepath.Glob(name); len(matches) > 0 {
			return matches
		}
	}
	return []string{name}
}

// readFiles reads a file, or the files of a directory.
func (r *reader) readFiles(name string, recursive bool) {
	files, err := resource.ExpandPathsToFileVisitors(nil, name, recursive, resource.FileExtensions, nil)
	if err != nil {
		r.addError(name, "", err)
	}
	for _, visitor := range files {
		file := visitor.(*resource.FileVisitor).Path
		text, err := os.ReadFile(file)
		if slices.Contains([]string{"kustomization.yaml", "kustomization.yml"}, filepath.Base(file)) {
			err = errors.New("this is a kustomization: pass its directory with -k")
		}
		if err != nil {
			r.addError(file, "", err)
		} else {
			r.readStream(file, bytes.NewReader(text))
		}
	}
}

func (r *reader) readStream(file string, from io.Reader) {
	text, err := io.ReadAll(transform.NewReader(from, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		r.addError(file, "", err)
		return
	}
	linesBefore := 0
	for _, document := range separator.Split(string(text), -1) {
		infos, err := decodeDocument(file, document)
		if err != nil {
			// Decode the document again with padding, so that the error's line number refers to the file.
			// Long padding makes the decoder take JSON for YAML, in which it may find no error.
			_, paddedErr := decodeDocument(file, strings.Repeat("\n", linesBefore)+document)
			r.addError(file, fmt.Sprint("the document from line ", linesBefore+1), cmp.Or(paddedErr, err))
		}
		r.infos = append(r.infos, infos...)
		linesBefore += strings.Count(document, "\n")
	}
}

func decodeDocument(file, document string) ([]*resource.Info, error) {
	var root yaml.Node
	// Ignore a YAML error here, because the document may be a stream of JSON objects.
	if yaml.Unmarshal([]byte(document), &root) == nil {
		if err := checkDuplicateKeys(&root); err != nil {
			return nil, err
		}
	}
	return decode(func(b *resource.Builder) *resource.Builder { return b.Stream(strings.NewReader(document), file) })
}

// checkDuplicateKeys is stricter than kubectl, which silently drops the first value.
func checkDuplicateKeys(node *yaml.Node) error {
	lines := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Value != "<<" {
			if first, found := lines[child.Value]; found {
				return fmt.Errorf("lines %d and %d both have the key %q; separate objects with a --- line", first, child.Line, child.Value)
			}
			lines[child.Value] = child.Line
		}
		if err := checkDuplicateKeys(child); err != nil {
			return err
		}
	}
	return nil
}
