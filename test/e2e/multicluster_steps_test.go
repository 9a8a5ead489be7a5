//go:build e2e && multicluster

package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/wait"
)

// eastNode is an address of the test's own process that both API servers can reach.
const eastNode = "10.200.0.1"

// A stepWebhook holds each step of the hub at its first attempt, until the test has killed the hub. Then it refuses that attempt.
type stepWebhook struct {
	mu sync.Mutex
	// interrupted has the steps before which the hub has been killed.
	interrupted []string
	held        string
	killed      chan struct{}
}

// hubStepOf names a write by what a new leader would learn from it. It returns "" for the writes of others.
func hubStepOf(member string, request *admissionv1.AdmissionRequest) string {
	var source v1alpha1.MultiClusterGateway
	if request.Kind.Kind == "MultiClusterGateway" && strings.HasSuffix(request.UserInfo.Username, ":gatehouse") && json.Unmarshal(request.Object.Raw, &source) == nil {
		step := fmt.Sprintf("generation %d: store %d finalizers, DNS %v, settled generation %d",
			source.Generation, len(source.Finalizers), source.Status.DNS, source.Status.Rollout.SettledGeneration)
		for _, m := range source.Status.Members {
			step += fmt.Sprintf(", %s (shadows %t, withdrawn %t)", m.Name, m.HasShadows, m.WithdrawnTime != nil)
		}
		return step
	}
	if strings.HasSuffix(request.UserInfo.Username, ":gatehouse-hub") {
		return fmt.Sprint(request.Operation, " ", request.Kind.Kind, " in ", member)
	}
	return ""
}

func (s *stepWebhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	step := hubStepOf(strings.TrimPrefix(r.URL.Path, "/"), review.Request)
	s.mu.Lock()
	allowed := step == "" || slices.Contains(s.interrupted, step)
	if !allowed && s.held == "" {
		s.held = step
	}
	killed := s.killed
	s.mu.Unlock()
	if !allowed {
		select {
		case <-killed:
		case <-r.Context().Done():
		}
	}
	// The API server refuses a dry run with this message, which shows that the webhook is in force.
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: allowed && review.Request.Name != "probe"}
	review.Response.Result = &metav1.Status{Message: "webhook called"}
	_ = json.NewEncoder(w).Encode(review)
}

func newStepWebhook(r *regions) *stepWebhook {
	s := &stepWebhook{killed: make(chan struct{})}
	pair := certs.New("steps", certs.Options{Addresses: []net.IP{net.ParseIP(eastNode)}})
	server := httptest.NewUnstartedServer(s)
	check(r.t, server.Listener.Close())
	server.Listener = must(new(net.ListenConfig).Listen(ctx, "tcp", eastNode+":0"))(r.t)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair.TLS()}}
	server.StartTLS()
	r.t.Cleanup(server.Close)
	for member, client := range r.clients {
		configurations := client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
		must(configurations.Create(ctx, &registrationv1.ValidatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: r.name},
			Webhooks: []registrationv1.ValidatingWebhook{{
				Name:                    "steps.example.com",
				AdmissionReviewVersions: []string{"v1"},
				SideEffects:             new(registrationv1.SideEffectClassNone),
				TimeoutSeconds:          new(int32(30)),
				ClientConfig:            registrationv1.WebhookClientConfig{URL: new(server.URL + "/" + member), CABundle: pair.Certificate},
				NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: r.name}},
				Rules: []registrationv1.RuleWithOperations{{
					Operations: []registrationv1.OperationType{registrationv1.OperationAll},
					Rule: registrationv1.Rule{
						APIGroups:   []string{"*"},
						APIVersions: []string{"*"},
						Resources:   []string{"multiclustergateways", "multiclustergateways/status", "gateways", "gatewayinstances", "configmaps"},
					},
				}},
			}},
		}, metav1.CreateOptions{}))(r.t)
		r.t.Cleanup(func() { check(r.t, configurations.Delete(ctx, r.name, metav1.DeleteOptions{})) })
		wait.For(r.t, func() error {
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
			_, err := client.CoreV1().ConfigMaps(r.name).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return wait.That(strings.Contains(fmt.Sprint(err), "webhook called"), "the webhook is not in force in %s: %v", member, err)
		})
	}
	return s
}

// killHubAtEachStep returns when done has no error.
func (s *stepWebhook) killHubAtEachStep(t testing.TB, done func() error) {
	t.Helper()
	for {
		var step string
		wait.For(t, func() error {
			s.mu.Lock()
			step = s.held
			s.mu.Unlock()
			if step != "" {
				return nil
			}
			return done()
		})
		if step == "" {
			return
		}
		t.Logf("killing the hub before: %s", step)
		killHub(t)
		s.mu.Lock()
		s.interrupted = append(s.interrupted, step)
		s.held = ""
		close(s.killed)
		s.killed = make(chan struct{})
		s.mu.Unlock()
	}
}

// killHub then replaces the pod and releases its Lease, so that the test waits neither for the kubelet's backoff nor for the Lease to expire.
func killHub(t testing.TB) {
	t.Helper()
	leader, _ := leaderAndStandby(t)
	signal(t, leader, "gatehouse", syscall.SIGKILL)
	check(t, kube.CoreV1().Pods(operatorNamespace).Delete(ctx, leader.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}))
	kubectl(t, "patch", "-n", operatorNamespace, "lease/gatehouse", mergePatch, "-p", `{"spec":{"holderIdentity":""}}`)
}

func testHubKilledAtEachStep(t *testing.T, r *regions) {
	steps := newStepWebhook(r)
	readyWith := func(addresses int) func() error {
		return func() error {
			source := r.get()
			ready := meta.FindStatusCondition(source.Status.Conditions, v1alpha1.ConditionReady)
			isReady := ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == source.Generation
			isSettled := source.Status.DNS != nil && len(source.Status.DNS.Addresses) == addresses && source.Status.Rollout.SettledSpec != ""
			return wait.That(isReady && isSettled, "the status is %+v", source.Status)
		}
	}

	r.applyExample()
	steps.killHubAtEachStep(t, readyWith(2))
	r.awaitBothMembers()

	stop := r.followDNS()
	r.patch(`{"spec":{"instance":{"message":"changed"}}}`)
	steps.killHubAtEachStep(t, readyWith(2))
	for _, address := range r.addresses {
		check(t, checkMessage(address, "changed"))
	}

	// The webhook cannot hold a DNS update, so the server refuses it.
	restoreDNS := refuseDNS(t)
	r.patch(`{"spec":{"members":[{"name":"east","drain":true}]}}`)
	steps.killHubAtEachStep(t, func() error {
		return wait.That(meta.IsStatusConditionFalse(r.get().Status.Conditions, v1alpha1.ConditionRegistered), "the update of DNS has not failed")
	})
	killHub(t)
	restoreDNS()
	steps.killHubAtEachStep(t, func() error { return r.checkNoShadows("east") })
	steps.killHubAtEachStep(t, readyWith(1))
	r.awaitInDNS("west")
	stop()

	r.kubectl("delete", "mcg/global", "--wait=false")
	steps.killHubAtEachStep(t, func() error {
		left := must(r.hub.GatehouseV1alpha1().MultiClusterGateways(r.name).List(ctx, metav1.ListOptions{}))(t).Items
		return wait.That(len(left) == 0, "the source is still there: %+v", left)
	})
	for member := range r.clients {
		for _, write := range []string{"CREATE GatewayInstance", "CREATE Gateway", "UPDATE GatewayInstance", "DELETE GatewayInstance", "DELETE Gateway"} {
			if step := write + " in " + member; !slices.Contains(steps.interrupted, step) {
				t.Errorf("the hub was not killed before %s", step)
			}
		}
	}
}
