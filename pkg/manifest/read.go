// Package manifest reads manifests as kubectl does, and validates and defaults them as the API server does.
// It needs no Kubernetes cluster.
package manifest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	"gatehouse.dev/gatehouse/pkg/translate"
)

// A Finding is an error or a warning about a manifest.
type Finding struct {
	// File and Object are empty if the finding is not about one file or object.
	File    string `json:"file,omitempty"`
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
	// Warning marks a finding that may well be intended, and that does not fail a check.
	Warning bool `json:"warning,omitempty"`
}

// A Set holds the objects from some files that are relevant to Gatehouse.
type Set struct {
	// Objects are the valid objects, converted to their Go types and defaulted.
	Objects []metav1.Object
	// Files maps each object, valid or not, to the file that it came from.
	Files map[translate.Ref]string
	// Refusals explain why files or objects were left out of Objects.
	Refusals []Finding
	// Workloads and EndpointSlices are not validated, and are not in Files.
	Workloads      []Workload
	EndpointSlices []*discoveryv1.EndpointSlice
}

// newObjectTimestamp is the creation time of objects that have none. It is later than that of any object exported from a
// Kubernetes cluster. All new objects share it, as they usually do after one kubectl apply, so their names break ties.
var newObjectTimestamp = metav1.NewTime(time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC))

// Read reads the files. It records errors in Refusals and continues. Objects without a namespace get the given one.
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
		s.Refusals = []Finding{{Message: "the files contain no objects"}}
	}
	return s
}

func (s *Set) add(ctx context.Context, file string, u *unstructured.Unstructured, namespace string) {
	object, problems := admit(ctx, u, namespace)
	ref := translate.NewRef(translate.Kind(u.GetKind()), u)
	for _, message := range problems {
		s.Refusals = append(s.Refusals, Finding{File: file, Object: ref.String(), Message: message})
	}
	if object == nil && len(problems) == 0 {
		s.addBackendObject(u)
		return
	}
	if earlier, found := s.Files[ref]; found {
		message := "an object with the same name in " + file + " replaces this one"
		s.Refusals = append(s.Refusals, Finding{File: earlier, Object: ref.String(), Message: message})
		s.Objects = slices.DeleteFunc(s.Objects, func(o metav1.Object) bool { return translate.RefTo(o) == ref })
	}
	s.Files[ref] = file
	if len(problems) > 0 {
		return
	}
	// Keep the UID and creation time of an object that was exported from a Kubernetes cluster.
	if object.GetUID() == "" {
		object.SetUID(types.UID(fmt.Sprintf("00000000-0000-0000-0000-%012d", len(s.Files))))
	}
	if created := object.GetCreationTimestamp(); created.IsZero() {
		object.SetCreationTimestamp(newObjectTimestamp)
	}
	s.Objects = append(s.Objects, object)
}
