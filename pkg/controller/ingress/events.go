package ingress

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	translator "gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// maxWarnings stays below the burst of events that client-go lets through for one object.
const maxWarnings = 20

// A warningLog remembers the warnings that each object currently has, so that each is recorded once.
type warningLog struct {
	mu       sync.Mutex
	recorded map[translate.Ref]recordedWarnings
}

type recordedWarnings struct {
	uid      types.UID
	findings []nginx.Finding
}

// replace returns the findings that the object did not have before.
func (l *warningLog) replace(ref translate.Ref, now recordedWarnings) (added []nginx.Finding) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.recorded[ref]
	for _, finding := range now.findings {
		if before.uid != now.uid || !slices.Contains(before.findings, finding) {
			added = append(added, finding)
		}
	}
	if l.recorded == nil {
		l.recorded = map[translate.Ref]recordedWarnings{}
	}
	l.recorded[ref] = now
	if len(now.findings) == 0 {
		delete(l.recorded, ref)
	}
	return added
}

func (l *warningLog) forget(ref translate.Ref) { l.replace(ref, recordedWarnings{}) }

// warn records an event for each new finding that needs attention. Those that break something come first.
func (c *Controller) warn(object metav1.Object, kind translate.Kind, findings []nginx.Finding) {
	var breaking, others []nginx.Finding
	for _, finding := range findings {
		if finding.Verdict.Breaks() || finding.Verdict == verdictHeld {
			breaking = append(breaking, finding)
		} else if finding.NeedsAttention() {
			others = append(others, finding)
		}
	}
	findings = slices.Concat(breaking, others)
	involved := &corev1.ObjectReference{
		APIVersion: networkingv1.SchemeGroupVersion.String(),
		Kind:       string(kind),
		Namespace:  object.GetNamespace(),
		Name:       object.GetName(),
		UID:        object.GetUID(),
	}
	if kind != translator.KindIngress {
		involved.APIVersion = v1alpha1.SchemeGroupVersion.String()
	}
	now := recordedWarnings{uid: object.GetUID(), findings: findings[:min(len(findings), maxWarnings)]}
	for _, finding := range c.warnings.replace(translate.NewRef(kind, object), now) {
		c.config.Recorder.Eventf(involved, corev1.EventTypeWarning, string(finding.Verdict), "%s: %s", finding.Key, finding.Message)
	}
}

func (c *Controller) warnAboutSettings(instance *v1alpha1.GatewayInstance, result *syncResult) {
	if result.translation != nil && !result.held() {
		c.warn(instance, translate.KindGatewayInstance, result.translation.Settings)
	}
}
