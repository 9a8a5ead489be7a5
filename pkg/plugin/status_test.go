package plugin

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func TestEveryReasonHasARemedy(t *testing.T) {
	source := string(must(os.ReadFile("../apis/gatehouse/v1alpha1/conditions.go")))
	block := regexp.MustCompile(`(?s)a wait or a failure.*?\n\)`).FindString(source)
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

func TestOutdatedReadyConditionIsNotShownAsReady(t *testing.T) {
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

func TestLongListsAreTruncatedWithUnhealthyNodesFirst(t *testing.T) {
	n := &node{Kind: "Listener", Name: "http", Health: healthGood}
	for i := range 500 {
		n.add(&node{Kind: "HTTPRoute", Name: fmt.Sprint(i), Health: healthGood})
	}
	n.Children[400].Health = healthBad
	n.Children[400].Detail = "two\nlines \x1b[2J"
	lines := strings.Split(n.text(false, ""), "\n")
	if len(lines) != 11 || lines[1] != "├─ ✗ HTTPRoute 400  two lines  [2J" ||
		!strings.HasPrefix(lines[9], "└─ and 492 more, where 0 items need") {
		t.Errorf("got\n%s", strings.Join(lines, "\n"))
	}
	if !strings.Contains(n.text(true, ""), "\x1b[31m✗") {
		t.Error("no colour")
	}
}

func TestStatusTree(t *testing.T) {
	result := newAPIServer(t, gatewayObjects()...).run("status", "edge")
	result.stdout = regexp.MustCompile(`valid until \S+`).ReplaceAllString(result.stdout, "valid until DATE")
	result.wantOutput(`gw is Ready; 1 item needs attention
✓ GatewayInstance team/gw  1/1 ready  configuration v2 (saved)
├─ ✓ Gateway edge  192.0.2.1
│  ├─ ✓ Listener https  HTTPS shop.example.com:443
│  │  ├─ ✓ Certificate cert  shop.example.com  valid until DATE
│  │  └─ ✓ HTTPRoute shop  shop.example.com
│  │     └─ ✓ TrafficPolicy keys  apiKey  on basket
│  ├─ ✓ Listener tls  TLS *:8443
│  │  └─ ✓ TLSRoute mail  mail.example.com
│  ├─ ✗ GRPCRoute unattached  NoMatchingParent: No such listener
│  ├─ ✓ ListenerSet extra
│  │  └─ ✓ Listener db  TCP *:5432
│  │     └─ ✓ TCPRoute db
│  └─ ✓ BackendTLSPolicy shop  shop.internal
└─ ✓ Pod gw-a  configuration v2
`)
}

func TestStatusOfPods(t *testing.T) {
	newAPIServer(t,
		instanceObject("replicas: 5", `readyReplicas: 3, configVersion: v2, proxy: {updateWaiting: true},
			pods: [{name: a, configVersion: v2}, {name: b, configVersion: v1}],
			conditions: [{type: Ready, status: 'False', reason: ImagePullFailed, message: No such image.}, {type: Saved, status: 'False'}]`),
		podObject("a", readyPod),
		podObject("b", readyPod),
		podObject("c", readyPod),
		podObject("d, deletionTimestamp: '2030-01-01T00:00:00Z'", readyPod),
		podObject("e", "phase: Pending, containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]"),
		podObject("evicted", "phase: Failed"),
		"{kind: Pod, metadata: {name: unrelated}}",
	).run("status", "gw").wantOutput(`gw is not Ready (ImagePullFailed): No such image. Correct the image, or add spec.pod.imagePullSecrets.
✗ GatewayInstance team/gw  3/5 ready  configuration v2 (not saved)  new images are waiting for a rollout
├─ ✓ Pod a  configuration v2
├─ … Pod b  configuration v1 (outdated)
├─ … Pod c  ready, but has not acknowledged a configuration
├─ … Pod d  draining
└─ … Pod e  not ready: ErrImagePull
`)
}

func TestStatusSaysWhyNothingIsSaved(t *testing.T) {
	conditions := `conditions: [{type: Ready, status: 'True'}, {type: Saved, status: 'False', reason: TooLarge, message: Raise it}]`
	result := newAPIServer(t, instanceObject("", conditions)).run("status", "gw")
	result.wantOutputContains("gw is Ready; 1 item needs attention")
	result.wantOutputContains("✗ Condition Saved  TooLarge: Raise it")
}

func TestStatusIsNotReadyIfNoPodIs(t *testing.T) {
	instance := instanceObject("", `readyReplicas: 1, conditions: [{type: Ready, status: 'True'}]`)
	newAPIServer(t, instance, podObject("a", "phase: Running")).run("status", "gw").wantOutputContains("gw is not Ready (NoReadyProxy): No pod is ready")
	newAPIServer(t, instance, podObject("a", readyPod)).run("status", "gw").wantOutputContains("gw is Ready")

	server := newAPIServer(t, instance)
	server.failures = map[string]int{"list pods": http.StatusForbidden}
	server.run("status", "gw").wantOutputContains("gw is Ready")
}

func TestStatusFieldNames(t *testing.T) {
	server := newAPIServer(t, instanceObject("", "conditions: [{type: Ready, status: 'False', reason: Paused, message: Paused}]"))
	server.failures = map[string]int{"list pods": http.StatusForbidden}
	server.run("status", "gw", "-o", "yaml").wantOutputContains("cause: Paused\ngaps:\n- 'Cannot list the pods: ",
		"ready: false\nreason: Paused\nremedy: Run `kubectl gatehouse resume gw -n team`.\n",
		"tree:\n  detail: 0/1 ready\n  health: Waiting\n  kind: GatewayInstance\n  name: team/gw\n")
	server.run("status", "gw", "-o", "json").wantOutputContains(`"ready": false`)
	server.run("status", "gw", "-o", "wide").wantError("must be json or yaml")
}

func TestStatusWithUnreadableObjects(t *testing.T) {
	for name, c := range map[string]struct {
		request       string
		status        int
		want, wantErr string
	}{
		"a missing Secret":     {request: "get secrets", status: http.StatusNotFound, want: "✗ Certificate cert  its Secret does not exist"},
		"a forbidden Secret":   {request: "get secrets", status: http.StatusForbidden, want: "Not shown: You may not read Secret team/cert\n"},
		"a failed read":        {request: "get configmaps", status: http.StatusBadGateway, want: "Not shown: Cannot read ConfigMap team/ca: "},
		"other namespaces":     {request: "list-all tlsroutes", status: http.StatusForbidden, want: "list tlsroutes outside namespace team\n"},
		"a forbidden list":     {request: "list tlsroutes", status: http.StatusForbidden, want: "Not shown: You may not list tlsroutes\n"},
		"a missing CRD":        {request: "list tcproutes", status: http.StatusNotFound, want: "└─ ✓ Listener db  TCP *:5432\n│  └─"},
		"a failed list":        {request: "list httproutes", status: http.StatusBadGateway, wantErr: "listing httproutes: "},
		"only named Services":  {request: "list services", status: http.StatusForbidden, want: "✓ BackendTLSPolicy shop"},
		"a forbidden instance": {request: "get gatewayinstances", status: http.StatusForbidden, wantErr: "injected"},
	} {
		t.Run(name, func(t *testing.T) {
			server := newAPIServer(t, gatewayObjects()...)
			server.failures = map[string]int{c.request: c.status}
			result := server.run("status", "gw")
			result.wantError(c.wantErr)
			result.wantOutputContains(c.want)
		})
	}
}

func TestStatusWatch(t *testing.T) {
	notReady := func(reason, more string) string {
		return "conditions: [{type: Ready, status: 'False', reason: " + reason + "}, " + more + "]"
	}
	for name, c := range map[string]struct {
		instance string
		// next replaces the instance once the first report has been printed.
		next, timeout string
		wantReports   int
		wantErr       string
	}{
		"already Ready":  {instance: instanceObject("", ready), wantReports: 1},
		"scaled to zero": {instance: instanceObject("replicas: 0", notReady("ScaledToZero", "")), wantReports: 1},
		"becomes Ready":  {instance: instanceObject("", notReady("Progressing", "")), next: instanceObject("", ready), wantReports: 2},
		"times out":      {instance: instanceObject("", ""), timeout: "1500ms", wantReports: 1, wantErr: "did not finish within 1.5s"},
		"paused":         {instance: instanceObject("paused: true", ""), wantReports: 1, wantErr: "stalled or paused"},
		"stalled": {
			instance:    instanceObject("", notReady("Invalid", "{type: Stalled, status: 'True'}")),
			wantReports: 1, wantErr: "stalled or paused",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newAPIServer(t, c.instance)
			if c.next != "" {
				server.onOutput = func() { server.put(c.next) }
			}
			result := server.run("status", "gw", "--watch", "--timeout="+cmp.Or(c.timeout, "1m"))
			result.wantError(c.wantErr)
			if got := strings.Count(result.stdout, "GatewayInstance team/gw"); got != c.wantReports {
				t.Errorf("got %d reports, want %d:\n%s", got, c.wantReports, result.stdout)
			}
		})
	}
}

func TestNodeFromConditions(t *testing.T) {
	condition := func(kind string, status metav1.ConditionStatus, reason string) metav1.Condition {
		return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: "message", ObservedGeneration: 2}
	}
	pending := condition("Programmed", metav1.ConditionUnknown, "Pending")
	for want, conditions := range map[string][]metav1.Condition{
		"Good ":                     {condition("Accepted", metav1.ConditionTrue, ""), condition("Conflicted", metav1.ConditionFalse, "")},
		"Good message":              {condition(v1alpha1.ConditionOverridden, metav1.ConditionTrue, "")},
		"Waiting Pending: message":  {pending},
		"Bad Invalid: message":      {condition("Accepted", metav1.ConditionFalse, "Invalid"), pending},
		"Bad PortConflict: message": {pending, condition("Conflicted", metav1.ConditionTrue, "PortConflict")},

		"Waiting No operator has reported on generation 2": {{Type: "Accepted", Status: metav1.ConditionTrue, ObservedGeneration: 1}},
	} {
		n := nodeFromConditions(2, conditions)
		if got := string(n.Health) + " " + n.Detail; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
