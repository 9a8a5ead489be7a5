// Package manifest reads files as kubectl does, and makes of them what an API server would, with no cluster.
package manifest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	"gatehouse.dev/gatehouse/pkg/translate"
)

// A Finding is something that would be refused or warned of.
type Finding struct {
	// File and Object are empty where the message alone tells.
	File    string `json:"file,omitempty"`
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
}

// A Set is the objects of some files, as far as they concern Gatehouse.
type Set struct {
	// Objects are typed, and have their defaults.
	Objects []metav1.Object
	// Files tells where each is from, the refused ones too.
	Files map[translate.Ref]string
	// Refusals are about what is not among the objects.
	Refusals []Finding
}

// What one apply creates is as a rule of one second, and so goes by name. It is newer than all that came from a cluster.
var newObjectTimestamp = metav1.NewTime(time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC))

// Read goes on past whatever it cannot read. Objects that name no namespace are in the given one.
func Read(ctx context.Context, files resource.FilenameOptions, stdin io.Reader, namespace string) *Set {
	r := &reader{stdin: stdin}
	for _, name := range files.Filenames {
		r.readPath(name, files.Recursive)
	}
	if files.Kustomize != "" {
		r.fetch(files.Kustomize, resource.FilenameOptions{Kustomize: files.Kustomize})
	}
	s := &Set{Files: map[translate.Ref]string{}, Refusals: r.problems}
	for _, info := range r.infos {
		s.add(ctx, info.Source, info.Object.(*unstructured.Unstructured), namespace)
	}
	if len(r.infos)+len(r.problems) == 0 {
		s.Refusals = []Finding{{Message: "the files hold no object"}}
	}
	return s
}

func (s *Set) add(ctx context.Context, file string, u *unstructured.Unstructured, namespace string) {
	object, problems := admit(ctx, u, namespace)
	ref := translate.NewRef(translate.Kind(u.GetKind()), u)
	for _, message := range problems {
		s.Refusals = append(s.Refusals, Finding{file, ref.String(), message})
	}
	if object == nil && len(problems) == 0 {
		return
	}
	if earlier, found := s.Files[ref]; found {
		s.Refusals = append(s.Refusals, Finding{earlier, ref.String(), "it is replaced by another of its name in " + file})
		s.Objects = slices.DeleteFunc(s.Objects, func(o metav1.Object) bool { return translate.RefTo(o) == ref })
	}
	s.Files[ref] = file
	if len(problems) > 0 {
		return
	}
	// What the files have of these came from a cluster, and holds.
	if object.GetUID() == "" {
		object.SetUID(types.UID(fmt.Sprintf("00000000-0000-0000-0000-%012d", len(s.Files))))
	}
	if created := object.GetCreationTimestamp(); created.IsZero() {
		object.SetCreationTimestamp(newObjectTimestamp)
	}
	s.Objects = append(s.Objects, object)
}
