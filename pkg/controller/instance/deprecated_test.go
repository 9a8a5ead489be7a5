//nolint:staticcheck // These tests are for the deprecated API.
package instance

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/gateway"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// A foreignRouting is a Routing that knows nothing of the store.
type foreignRouting struct {
	binding   *gateway.Binding
	withdrawn bool
	reported  gateway.Report
	asked     cache.ObjectName
}

func (r *foreignRouting) BindingOf(*v1alpha1.GatewayInstance) *gateway.Binding { return r.binding }
func (r *foreignRouting) Report(_ cache.ObjectName, report gateway.Report)     { r.reported = report }

func (r *foreignRouting) Permits(instance cache.ObjectName, _ model.Grant) bool {
	r.asked = instance
	return !r.withdrawn
}

func (f *fixture) newDeprecatedController() *Controller {
	f.config.XDS = &xds.Server{}
	c := must(New(f.config))
	f.t.Cleanup(func() { shutDown(c.queue, c.registrar.queue) })
	return c
}

func (f *fixture) fillCaches(c *Controller) {
	ctx, stop := context.WithCancel(f.t.Context())
	if err := c.RunCaches(ctx, stop); err != nil {
		f.t.Fatal(err)
	}
}

func TestServeWithAForeignRouting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newInstance())
		routing := &foreignRouting{}
		start := func() *Controller {
			c := f.newDeprecatedController()
			c.Serve(routing)
			f.fillCaches(c)
			return c
		}
		expect := func(want string) {
			t.Helper()
			if got, err := f.syncWith(start()); got != want || err != nil {
				t.Fatalf("wrote %q (%v), want %q", got, err, want)
			}
		}
		expect(createAll)
		if routing.reported.Service != nil || routing.reported.Programmed.Status != "" {
			t.Errorf("an instance without a Gateway reported %+v", routing.reported)
		}

		routing.binding = (*gateway.Binding)(sourceWithKey().Gateway)
		expect("update services, update secrets, " + writeStatus)
		report := routing.reported
		if report.Binding != routing.binding || report.Service == nil ||
			report.Programmed.Status != metav1.ConditionFalse || !strings.Contains(report.Programmed.Message, "No proxy is ready") {
			t.Errorf("the report is %+v", report)
		}
		if pair := start().ServedKeyPair(f.key, "other/cert"); pair == nil || pair.Key != "key" {
			t.Errorf("the saved configuration has %v", pair)
		}
		if pair := start().ServedKeyPair(cache.NewObjectName("ns", "missing"), "other/cert"); pair != nil {
			t.Errorf("a missing instance has %v", pair)
		}

		f.setPaused(true)
		routing.withdrawn = true
		expect("update secrets, " + writeStatus)
		if pair := start().ServedKeyPair(f.key, "other/cert"); pair != nil || routing.asked != f.key {
			t.Errorf("the saved configuration has %v, and the grant was checked for %q", pair, routing.asked)
		}
	})
}

// This test cannot use a bubble, because it has no way to stop the queues of the Gateway controller.
func TestServeSharesTheStoreWithGatewayNew(t *testing.T) {
	f := newFixture(t, newInstance())
	c := f.newDeprecatedController()
	gateways := must(gateway.New(gateway.Config{Kube: f.kube, Gatehouse: f.gatehouse, Instances: c}))
	c.Serve(gateways)
	f.fillCaches(c)
	if writes, err := f.syncWith(c); writes != "" || err != nil {
		t.Errorf("wrote %q (%v) before the Gateway controller had set a source", writes, err)
	}

	gateways.Store().SetSource(f.id, sourceWithRoutes("a"))
	if writes, err := f.syncWith(c); writes != createAll || err != nil || f.instance().Status.Gateway != "edge" {
		t.Errorf("wrote %q (%v), and the status is %+v", writes, err, f.instance().Status)
	}
}

func TestNewPreview(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixtureWithSource(t, sourceWithRoutes("a"))
		preview := must(NewPreview(f.config, newInstance(), (*gateway.Binding)(f.source.Gateway)))
		if preview.Configuration.Version() != f.instance().Status.ConfigVersion || len(preview.Children) != 3 ||
			preview.Refused != nil || preview.Unsaved != nil {
			t.Errorf("the preview is %+v", preview)
		}

		instance := newInstance()
		instance.Spec.Pod.EnvoyImage = "own:1"
		f.config.MaxSavedBytes = 1
		if preview := must(NewPreview(f.config, instance, nil)); preview.Refused == nil || !errors.Is(preview.Unsaved, xds.ErrTooLarge) {
			t.Errorf("the preview is %+v", preview)
		}
		if _, err := NewPreview(f.config, instance, &gateway.Binding{Ports: []model.Port{model.PlainPort(70000)}}); err == nil {
			t.Error("an invalid port was accepted")
		}
	})
}
