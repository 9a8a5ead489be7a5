package plugin

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func TestEveryReasonHasARemedy(t *testing.T) {
	source := string(must(os.ReadFile("../apis/gatehouse/v1alpha1/conditions.go")))
	block := regexp.MustCompile(`(?s)a wait or a fault.*?\n\)`).FindString(source)
	reasons := regexp.MustCompile(`= "(\w+)"`).FindAllStringSubmatch(block, -1)
	for _, reason := range reasons {
		if remedies[reason[1]] == "" {
			t.Errorf("%s has none", reason[1])
		}
	}
	if len(reasons) != len(remedies) {
		t.Errorf("%d reasons, and %d remedies", len(reasons), len(remedies))
	}
}

func TestAnOldReadyIsNotShownAsReady(t *testing.T) {
	instance := &v1alpha1.GatewayInstance{ObjectMeta: metav1.ObjectMeta{Generation: 1}}
	instance.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "True", ObservedGeneration: 1}}
	for _, step := range []struct {
		change func()
		reason string
	}{
		{func() {}, ""},
		{func() { instance.Generation++ }, "Pending"},
		{func() { instance.Spec.Paused = true }, "Paused"},
		{func() { instance.DeletionTimestamp = new(metav1.Now()) }, "Deleting"},
	} {
		step.change()
		if h := summarize(instance); h.Reason != step.reason || h.Ready != (step.reason == "") {
			t.Errorf("got %+v, want %q", h, step.reason)
		}
	}
}

func TestManyRoutesFitAScreenAndTheBadOneShows(t *testing.T) {
	n := &node{Kind: "Listener", Name: "http", Health: healthGood}
	for i := range 500 {
		n.add(&node{Kind: "HTTPRoute", Name: fmt.Sprint(i), Health: healthGood})
	}
	n.Children[400].Health, n.Children[400].Detail = healthBad, "two\nlines \x1b[2J"
	lines := strings.Split(n.text(false, ""), "\n")
	if len(lines) != 11 || lines[1] != "├─ ✗ HTTPRoute 400  two lines  [2J" || !strings.HasPrefix(lines[9], "└─ and 492 more, with 0 that") {
		t.Errorf("got\n%s", strings.Join(lines, "\n"))
	}
	if !strings.Contains(n.text(true, ""), "\x1b[31m✗") {
		t.Error("no colour")
	}
}
