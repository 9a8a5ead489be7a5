// Package webhook is the admission webhook that warns of mistakes in routes, policies and Ingresses as they are applied.
//
// It translates the object with the few others that can affect it, as the operator would, and reports the status that it would get.
// It keeps no state that one request could change for another.
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	"k8s.io/utils/lru"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/translate"
)

const (
	// reviewTimeout is below the timeout in the webhook's configuration, so that the API server gets an answer.
	reviewTimeout = 1500 * time.Millisecond
	// maxConcurrentReviews bounds the memory and the CPU that admission takes from the controllers.
	maxConcurrentReviews = 4
	// maxBodyBytes has room for an object and its old version, at the API server's limit.
	maxBodyBytes = 7 << 20
	maxWarnings  = 10
)

// A Mode says what the webhook does with its findings.
type Mode string

// The modes. With Refuse, errors refuse the object and warnings stay warnings.
const (
	Warn   Mode = "warn"
	Refuse Mode = "refuse"
	Off    Mode = "off"
)

func (m *Mode) String() string { return string(*m) }

// Set implements flag.Value.
func (m *Mode) Set(value string) error {
	if !slices.Contains([]Mode{Warn, Refuse, Off}, Mode(value)) {
		return errors.New("it must be warn, refuse or off")
	}
	*m = Mode(value)
	return nil
}

// Config holds the webhook's dependencies, and the operator's settings that affect a translation.
type Config struct {
	Mode    Mode
	Kube    kubernetes.Interface
	Listers *informers.Routing
	Metrics prometheus.Registerer
	// Authority returns nil until a leader has stored a CA.
	Authority func() *pki.Authority
	// Namespace is the operator's own.
	Namespace      string
	ControllerName gatewayv1.GatewayController
	ExternalNames  translate.ExternalNames
	Ingress        ingress.Options
}

// A Webhook answers AdmissionReviews.
type Webhook struct {
	config     Config
	slots      chan struct{}
	data       *lru.Cache
	selfSigned *model.KeyPair
	duration   *prometheus.HistogramVec
}

// New returns a webhook.
func New(config Config) (*Webhook, error) {
	selfSigned, err := ingress.NewSelfSigned(time.Now())
	if err != nil {
		return nil, err
	}
	config.Ingress.ExternalNames = config.ExternalNames
	duration := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "gatehouse_webhook_duration_seconds",
		Help:    "Time to answer an admission request, by result.",
		Buckets: []float64{0.001, 0.005, 0.02, 0.1, 0.5, 2},
	}, []string{"result"})
	w := &Webhook{config: config, slots: make(chan struct{}, maxConcurrentReviews), data: lru.New(maxCachedObjects), selfSigned: selfSigned, duration: duration}
	return w, config.Metrics.Register(duration)
}

// ServeHTTP answers only the API server. Anyone else could learn about a namespace by making up objects in it.
func (w *Webhook) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	if authority := w.config.Authority(); authority == nil || !authority.AcceptsWebhookToken(strings.TrimPrefix(request.URL.Path, "/")) {
		http.Error(out, "The path lacks the webhook's token.", http.StatusForbidden)
		return
	}
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(out, request.Body, maxBodyBytes)).Decode(&review); err != nil || review.Request == nil {
		http.Error(out, "The body is not an AdmissionReview.", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(request.Context(), reviewTimeout)
	defer cancel()
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: w.answer(ctx, review.Request)})
}

func (w *Webhook) answer(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	start := time.Now()
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	found, err := w.review(ctx, request)
	result := "clean"
	switch {
	case err != nil:
		result = "unchecked"
		klog.FromContext(ctx).V(1).Info("Admitting an object without checking it", "object", klog.KRef(request.Namespace, request.Name), "cause", err)
	case w.config.Mode == Refuse && len(found.errors) > 0:
		result = "refused"
		response.Allowed = false
		response.Result = &metav1.Status{Code: http.StatusBadRequest, Reason: metav1.StatusReasonBadRequest, Message: strings.Join(shortened(found.errors), "; ")}
		response.Warnings = shortened(found.warnings)
	case len(found.errors)+len(found.warnings) > 0:
		result = "warned"
		response.Warnings = shortened(slices.Concat(found.errors, found.warnings))
	}
	w.duration.WithLabelValues(result).Observe(time.Since(start).Seconds())
	return response
}

// shortened also puts each message on one line, because the API server drops a warning with a line break.
func shortened(messages []string) (lines []string) {
	for _, message := range messages[:min(len(messages), maxWarnings)] {
		lines = append(lines, strings.Join(strings.Fields(message), " "))
	}
	if rest := len(messages) - len(lines); rest > 0 {
		lines = append(lines, fmt.Sprintf("There are %d more findings", rest))
	}
	return lines
}

func (w *Webhook) review(ctx context.Context, request *admissionv1.AdmissionRequest) (*findings, error) {
	found := &findings{}
	object, err := decode(request.Kind.Kind, request.Object.Raw)
	if err != nil {
		return nil, err
	}
	// A finalizer or a label must stay editable on an object that has a mistake.
	old, _ := decode(request.Kind.Kind, request.OldObject.Raw)
	if object.GetDeletionTimestamp() != nil || old != nil && translatesAlike(old, object) {
		return found, nil
	}
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	found.subject = translate.RefTo(object)
	if object, isIngress := object.(*networkingv1.Ingress); isIngress {
		return found, w.reviewIngress(ctx, object, found)
	}
	return found, w.reviewAttached(ctx, object, old, found)
}

// decode reads any version of a kind, since they all have the same fields.
func decode(kind string, raw []byte) (metav1.Object, error) {
	for _, object := range []metav1.Object{
		&gatewayv1.HTTPRoute{}, &gatewayv1.GRPCRoute{}, &gatewayv1.TLSRoute{}, &gatewayv1.TCPRoute{}, &gatewayv1.UDPRoute{},
		&gatewayv1.BackendTLSPolicy{}, &v1alpha1.TrafficPolicy{}, &networkingv1.Ingress{},
	} {
		if string(translate.RefTo(object).Kind) != kind {
			continue
		}
		if err := json.Unmarshal(raw, object); err != nil {
			return nil, err
		}
		return object, nil
	}
	return nil, fmt.Errorf("the kind %s is not checked", kind)
}

func translatesAlike(old, object metav1.Object) bool {
	if ingress, isIngress := object.(*networkingv1.Ingress); isIngress && !sameAnnotations(old.(*networkingv1.Ingress), ingress) {
		return false
	}
	return old.GetGeneration() == object.GetGeneration()
}
