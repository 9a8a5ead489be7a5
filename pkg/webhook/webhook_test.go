package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/pki"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/fakeapi"
	"gatehouse.dev/gatehouse/test/objects"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func route(name, parent, spec string) string {
	return `{kind: HTTPRoute, metadata: {name: ` + name + `, labels: {app: shop}}, spec: {parentRefs: [` + parent + `], ` + spec + `}}`
}

const toWeb = `rules: [{backendRefs: [{name: web, port: 80}]}]`

var stored = []string{
	`{kind: GatewayClass, metadata: {name: ours}, spec: {controllerName: gatehouse.dev/controller}}`,
	`{kind: GatewayClass, metadata: {name: foreign}, spec: {controllerName: example.com/other}}`,
	`{kind: IngressClass, metadata: {name: gatehouse}, spec: {controller: ` + ingress.DefaultControllerName + `}}`,
	`{kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: ours, allowedListeners: {namespaces: {from: Same}},
		listeners: [{name: http, port: 80, protocol: HTTP}]}}`,
	`{kind: ListenerSet, metadata: {name: secure}, spec: {parentRef: {name: edge},
		listeners: [{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}]}}`,
	`{kind: Gateway, metadata: {name: other}, spec: {gatewayClassName: foreign, listeners: [{name: http, port: 80, protocol: HTTP}]}}`,
	`{kind: Service, metadata: {name: web}, spec: {clusterIP: 10.96.0.1, ports: [{port: 80, protocol: TCP}]}}`,
	`{kind: Service, metadata: {name: empty}, spec: {clusterIP: 10.96.0.2, ports: [{port: 80, protocol: TCP}]}}`,
	`{kind: Service, metadata: {name: private, namespace: other}, spec: {clusterIP: 10.96.0.3, ports: [{port: 80, protocol: TCP}]}}`,
	`{kind: EndpointSlice, metadata: {name: web, labels: {kubernetes.io/service-name: web}},
		addressType: IPv4, ports: [{port: 8080}], endpoints: [{addresses: [10.0.0.1]}]}`,
	route("old", "{name: edge}", "hostnames: [old.test], "+toWeb),

	`{kind: Gateway, metadata: {name: shared, namespace: infra}, spec: {gatewayClassName: ours,
		listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}}`,
	`{kind: TrafficPolicy, metadata: {name: p, namespace: infra}, spec: {targetRefs: [{kind: Gateway, name: shared}], exclusiveHostnames: true}}`,
	onShared("other", "'*.shop.test'"),
}

const allowList = "nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8"

// onClosedHost returns an Ingress on the host of the Ingress "huge", which has too many paths.
func onClosedHost(name, annotations string, paths int) string {
	path := `{path: /` + name + `, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}},`
	return `{kind: Ingress, metadata: {name: ` + name + `, annotations: {` + annotations + `}},
		spec: {ingressClassName: gatehouse, rules: [{host: closed.test, http: {paths: [` + strings.Repeat(path, paths) + `]}}]}}`
}

func TestAnIngressThatAnotherClosesStaysEditable(t *testing.T) {
	withWebhook(t, Refuse, func(t *testing.T, w *Webhook) {
		response := admit(w, onClosedHost("open", "", 1), 1)
		if !response.Allowed || !strings.Contains(strings.Join(response.Warnings, " "), "Ingress ns/huge") {
			t.Errorf("the closed Ingress gets %v", response)
		}
		if response = admit(w, onClosedHost("huge", allowList, 1), 1); !response.Allowed {
			t.Errorf("the repair gets %v", response)
		}
	}, onClosedHost("huge", allowList, 2001))
}

func onShared(namespace, host string) string {
	const parent = "{name: shared, namespace: infra}"
	return `{kind: HTTPRoute, metadata: {name: r, namespace: ` + namespace + `}, spec: {parentRefs: [` + parent + `], hostnames: [` + host + `]},
		status: {parents: [{parentRef: ` + parent + `, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}]}}`
}

func TestTheOwnerOfAHostNameMayEditItsRoute(t *testing.T) {
	withWebhook(t, Refuse, func(t *testing.T, w *Webhook) {
		owner := onShared("ns", "a.shop.test")
		if response := admit(w, owner, 1); !response.Allowed {
			t.Error(response.Result.Message)
		}
		if admit(w, owner, 0).Allowed {
			t.Error("a new route has taken a name beneath another namespace's wildcard")
		}
	})
}

// withWebhook runs a test in a synctest bubble, with caches that hold the stored objects.
func withWebhook(t *testing.T, mode Mode, test func(*testing.T, *Webhook), alsoStored ...string) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(slices.Concat(stored, alsoStored)...)
		api.Put(certs.New("a", certs.Options{}, "a.test").Secret("ns", "cert"))
		listers := must(informers.NewRouting(informers.Clients{Kube: api.Kube, Metadata: api.Metadata, Gatehouse: api.Gatehouse, GatewayAPI: api.GatewayAPI}, nil, nil))
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() { _ = listers.Run(ctx, func() {}) })
		time.Sleep(time.Minute)
		authority := must(pki.NewAuthority(time.Hour, time.Now()))
		test(t, must(New(Config{
			Mode: mode, Kube: api.Kube, Listers: listers, Metrics: prometheus.NewRegistry(), Authority: func() *pki.Authority { return authority },
			Namespace: "system", ControllerName: "gatehouse.dev/controller", Ingress: ingress.Options{ControllerName: ingress.DefaultControllerName},
		})))
	})
}

// admit sends a creation, or an update if the old generation is not 0. The object has the generation 2.
func admit(w *Webhook, text string, oldGeneration int64) *admissionv1.AdmissionResponse {
	object := objects.Parse(text).Objects[0]
	object.SetCreationTimestamp(metav1.NewTime(time.Now().AddDate(100, 0, 0)))
	request := &admissionv1.AdmissionRequest{Kind: metav1.GroupVersionKind{Kind: string(translate.RefTo(object).Kind)}}
	if object.SetGeneration(oldGeneration); oldGeneration != 0 {
		request.OldObject.Raw = must(json.Marshal(object))
	}
	object.SetGeneration(2)
	request.Object.Raw = must(json.Marshal(object))
	recorder := httptest.NewRecorder()
	body := bytes.NewReader(must(json.Marshal(admissionv1.AdmissionReview{Request: request})))
	w.ServeHTTP(recorder, httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/"+w.config.Authority().WebhookToken(), body))
	var review admissionv1.AdmissionReview
	must(0, json.Unmarshal(recorder.Body.Bytes(), &review))
	return review.Response
}

func TestFindings(t *testing.T) {
	policy := func(spec string) string { return `{kind: TrafficPolicy, metadata: {name: p}, spec: {` + spec + `}}` }
	anIngress := func(class, annotations string) string {
		return `{kind: Ingress, metadata: {name: i, annotations: {` + annotations + `}}, spec: {ingressClassName: ` + class + `,
			rules: [{host: i.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}`
	}
	const password = "basicAuth: {secretRef: {name: none}}"
	withWebhook(t, Refuse, func(t *testing.T, w *Webhook) {
		for object, want := range map[string]string{
			route("r", "{name: edge}", toWeb):                                                                  "",
			route("old", "{name: edge}", "hostnames: [old.test], "+toWeb):                                      "",
			route("r", "{name: other}", "rules: [{backendRefs: [{name: none, port: 80}]}]"):                    "",
			route("r", "{kind: ListenerSet, name: secure}", "hostnames: [a.test], "+toWeb):                     "",
			route("r", "{kind: ListenerSet, name: secure}", "hostnames: [b.test], "+toWeb):                     "warning HTTPRoute ns/r: HostnameNotCovered",
			route("r", "{name: egde}", toWeb):                                                                  "warning HTTPRoute ns/r: Gateway ns/egde does not exist",
			route("r", "{name: edge}", "hostnames: [old.test], "+toWeb):                                        "warning HTTPRoute ns/r: Shadowed",
			route("r", "{name: edge}", "rules: [{backendRefs: [{name: empty, port: 80}]}]"):                    "warning HTTPRoute ns/r: NoReadyEndpoint",
			route("r", "{name: edge}", "rules: [{backendRefs: [{name: none, port: 80}]}]"):                     "refused HTTPRoute ns/r: BackendNotFound",
			route("r", "{name: edge, sectionName: none}", toWeb):                                               "refused HTTPRoute ns/r: NoMatchingParent",
			route("r", "{name: edge}", "rules: [{backendRefs: [{name: private, namespace: other, port: 1}]}]"): "refused HTTPRoute ns/r: RefNotPermitted",
			route("r", "{name: edge}", "rules: [{backendRefs: [{name: none, namespace: other, port: 1}]}]"):    "refused HTTPRoute ns/r: RefNotPermitted",

			route("r", "{kind: Service, namespace: other, name: none}", toWeb): "",
			route("r", "", toWeb): "warning HTTPRoute ns/r: The route has no parentRefs",
			policy("targetSelectors: [{kind: HTTPRoute, matchLabels: {app: shpo}}], " + password): "warning TrafficPolicy ns/p: targetSelectors[0] selects no",

			policy("targetRefs: [{kind: HTTPRoute, name: old}], maxRequestBytes: 5"):              "",
			policy("targetRefs: [{kind: Gateway, name: edge}], maxRequestBytes: 5"):               "",
			policy("targetRefs: [{kind: HTTPRoute, name: none}], maxRequestBytes: 5"):             "warning TrafficPolicy ns/p: HTTPRoute ns/none does not exist",
			policy("targetRefs: [{kind: Gateway, name: edge}], " + password):                      "refused TrafficPolicy ns/p: Invalid: basicAuth: Secret ns/none does not exist",
			policy("targetSelectors: [{kind: HTTPRoute, matchLabels: {app: shop}}], " + password): "refused TrafficPolicy ns/p: Invalid",
			`{kind: BackendTLSPolicy, metadata: {name: p}, spec: {options: {a: b}, targetRefs: [{group: "", kind: Service, name: web}],
				validation: {hostname: a.test, wellKnownCACertificates: System}}}`: "warning BackendTLSPolicy ns/p: FieldIgnored",

			strings.Replace(anIngress("gatehouse", ""), "name: web", "name: empty", 1): "warning Ingress ns/i: NoReadyEndpoint",
			anIngress("gatehouse", ""): "",
			anIngress("nginx", "nginx.ingress.kubernetes.io/enable-modsecurity: 'true'"):     "",
			anIngress("gatehouse", "nginx.ingress.kubernetes.io/enable-modsecurity: 'true'"): "refused Ingress ns/i: enable-modsecurity",
			anIngress("gatehouse", "nginx.ingress.kubernetes.io/no-such-key: 'true'"):        "warning Ingress ns/i: no-such-key",
		} {
			var got string
			if response := admit(w, object, 0); !response.Allowed {
				got = "refused " + response.Result.Message
			} else if len(response.Warnings) > 0 {
				got = "warning " + strings.Join(response.Warnings, "\n")
			}
			if !strings.HasPrefix(got, want) || want == "" && got != "" || strings.Contains(got, "\n") {
				t.Errorf("%s\ngives %q, want %q", object, got, want)
			}
		}
	})
}

func TestAnErrorRefusesOnlyAChangedSpecAndOnlyIfAskedTo(t *testing.T) {
	broken := route("r", "{name: edge}", "rules: [{backendRefs: [{name: none, port: 80}]}]")
	withWebhook(t, Warn, func(t *testing.T, w *Webhook) {
		if response := admit(w, broken, 0); !response.Allowed || len(response.Warnings) != 1 {
			t.Errorf("got %v", response)
		}
	})
	withWebhook(t, Refuse, func(t *testing.T, w *Webhook) {
		if admit(w, broken, 1).Allowed || !admit(w, broken, 2).Allowed {
			t.Error("an update must be refused exactly if it changes the spec")
		}
		for range maxConcurrentReviews {
			w.slots <- struct{}{}
		}
		if !admit(w, broken, 0).Allowed {
			t.Error("a busy webhook has refused an object")
		}
	})
}

func TestOnlyTheAPIServerIsAnsweredEvenWhileTheReplicaStops(t *testing.T) {
	authority := must(pki.NewAuthority(time.Hour, time.Now()))
	w := must(New(Config{Metrics: prometheus.NewRegistry(), Namespace: "system", Authority: func() *pki.Authority { return authority }}))
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- w.Serve(ctx, listener) }()

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority.Bundle())
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "gatehouse-webhook.system.svc"}}}
	post := func(path, body string) string {
		response, err := client.Do(must(http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+listener.Addr().String()+"/"+path, strings.NewReader(body))))
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		return fmt.Sprint(response.StatusCode, response.Close)
	}
	const review = `{"request": {"kind": {"kind": "Pod"}}}`
	token := authority.WebhookToken()
	got := []string{post("", review), post("guess", review), post(token, "{}"), post(token, review)}
	stop()
	got = append(got, post(token, review))
	if want := "[403 false 403 false 400 false 200 false 200 true]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestTheRegistrarFollowsTheCAAndLeavesAnotherOperatorsWebhook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		webhookIn := func(namespace string) admissionregistrationv1.ValidatingWebhook {
			return admissionregistrationv1.ValidatingWebhook{
				Name: namespace, ClientConfig: admissionregistrationv1.WebhookClientConfig{Service: &admissionregistrationv1.ServiceReference{Namespace: namespace}},
			}
		}
		client := fake.NewClientset(&admissionregistrationv1.ValidatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: configurationName},
			Webhooks:   []admissionregistrationv1.ValidatingWebhook{webhookIn("system"), webhookIn("other")},
		})
		first := must(pki.NewAuthority(time.Hour, time.Now()))
		authority := first
		queue := controller.Options{RetryBase: time.Second, RetryMax: time.Second, RetryQPS: 10, RetryBurst: 10}
		registrar := NewRegistrar(client, "system", func() *pki.Authority { return authority }, queue)
		go func() { _ = registrar.Run(t.Context(), func() {}) }()
		for range 2 {
			time.Sleep(time.Minute)
			synctest.Wait()
			webhooks := must(client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(t.Context(), configurationName, metav1.GetOptions{})).Webhooks
			ours := webhooks[0].ClientConfig
			if !bytes.Equal(ours.CABundle, authority.Bundle()) || webhooks[1].ClientConfig.CABundle != nil {
				t.Errorf("the webhooks are %v", webhooks)
			}
			if !first.AcceptsWebhookToken(strings.TrimPrefix(*ours.Service.Path, "/")) {
				t.Error("a replica that has not seen the renewal would refuse the token")
			}
			authority = must(authority.Renew(authority.RenewAt()))
			registrar.Enqueue()
		}
	})
}
