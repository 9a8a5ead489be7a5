package webhook

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// reviewIngress checks an Ingress of one of this operator's classes, together with those that have one of its hosts.
func (w *Webhook) reviewIngress(ctx context.Context, subject *networkingv1.Ingress, found *findings) error {
	listers := w.config.Listers
	placements := ingress.Place(listers.IngressClasses.List(), w.config.Ingress, w.config.Namespace)
	placement, served := placements[ingress.ClassOf(subject)]
	if !served || !listers.Services.HasSynced() {
		return nil
	}
	if placement.Problem != "" {
		found.add(false, placement.Problem)
		return nil
	}
	input := ingress.Input{Instance: listers.Instances.Get(placement.Instance), Options: w.config.Ingress}
	if input.Instance == nil {
		input.Instance = ingress.GeneratedInstance(placement.Instance, corev1.ServiceTypeClusterIP)
	}
	hosts := sets.New[string]()
	for _, rule := range subject.Spec.Rules {
		hosts.Insert(rule.Host)
	}
	neighbours := slices.DeleteFunc(listers.IngressesOf(placements.ClassesOn(placement.Instance)...), func(other *networkingv1.Ingress) bool {
		return !hasOneOf(other, hosts) || other.Namespace == subject.Namespace && other.Name == subject.Name
	})
	input.Ingresses = append(oldest(neighbours, maxNeighbours), subject)

	objects := ingressObjects{Reader: dependencies.NewReader(listers, nil)}
	var err error
	if name := input.Instance.Spec.Ingress.ConfigMap; name != "" {
		ref := translate.Ref{Kind: translate.KindConfigMap, NamespacedName: types.NamespacedName{Namespace: input.Instance.Namespace, Name: string(name)}}
		objects.data, err = w.fetch(ctx, []translate.Ref{ref})
		if input.ConfigMap = objects.ConfigMap(ref.NamespacedName); input.ConfigMap == nil {
			return err
		}
	}
	parsed := ingress.Parse(input, nil)
	if objects.data, err = w.fetch(ctx, parsed.DataRefs()); err != nil {
		return err
	}
	result := ingress.Translate(parsed, ingress.Environment{Objects: objects, SelfSigned: w.selfSigned, Limits: limitsFor(input.Instance), Now: time.Now()}, nil)
	for _, report := range result.Reports {
		if report.Ingress != subject {
			continue
		}
		for _, finding := range report.Findings {
			if ingress.FailsRequests(finding) || finding.NeedsAttention() {
				// No edit of this Ingress can correct another one, and the edit may be what makes room for it.
				isError := ingress.FailsRequests(finding) && finding.Key != nginx.NeighbourKey
				found.add(isError, finding.Key+": "+finding.Message)
			}
		}
		w.checkEndpoints(report.Backends, found)
	}
	return checkMemory(result.Memory)
}

func hasOneOf(object *networkingv1.Ingress, hosts sets.Set[string]) bool {
	return slices.ContainsFunc(object.Spec.Rules, func(rule networkingv1.IngressRule) bool { return hosts.Has(rule.Host) })
}

// sameAnnotations compares those that Gatehouse reads.
func sameAnnotations(a, b *networkingv1.Ingress) bool {
	own := func(object *networkingv1.Ingress) map[string]string {
		annotations := maps.Clone(object.Annotations)
		maps.DeleteFunc(annotations, func(key, _ string) bool { return !nginx.IsAnnotation(key) })
		return annotations
	}
	return ingress.ClassOf(a) == ingress.ClassOf(b) && maps.Equal(own(a), own(b))
}

// ingressObjects implements ingress.Objects.
type ingressObjects struct {
	dependencies.Reader
	data dependencies.Data
}

func (o ingressObjects) Secret(name types.NamespacedName) *corev1.Secret { return o.data.Secret(name) }

func (o ingressObjects) ConfigMap(name types.NamespacedName) *corev1.ConfigMap {
	return o.data.ConfigMap(name)
}

func (ingressObjects) ServedKeyPair(types.NamespacedName) *model.KeyPair { return nil }
