package plugin

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func restoredObjects(serviceMetadata string) []string {
	const labels = "labels: {app.kubernetes.io/managed-by: gatehouse, gatehouse.dev/instance: edge-gatehouse}"
	return []string{
		`{kind: Gateway, metadata: {name: edge, uid: new-gateway}, status: {` + accepted + `}}`,
		`{kind: GatewayInstance, metadata: {name: edge-gatehouse, uid: new-instance}, spec: {replicas: 2}}`,
		`{kind: Secret, metadata: {name: edge-gatehouse-proxy, ` + labels + `, ownerReferences: [
			{kind: GatewayInstance, name: edge-gatehouse, uid: old, controller: true}, {kind: Other, name: kept, uid: other}]}}`,
		`{kind: Secret, metadata: {name: edge-gatehouse-pull}}`,
		`{kind: Service, metadata: {name: edge-gatehouse, ` + strings.ReplaceAll(serviceMetadata, "LABELS", labels) + `}}`,
	}
}

func (s *apiServer) ownersOf(kind, name string) (uids string) {
	for _, owner := range must(s.store.Tracker().Get(s.resources[kind], "team", name)).(metav1.Object).GetOwnerReferences() {
		uids += string(owner.UID) + " "
	}
	return uids
}

func TestAdopt(t *testing.T) {
	s := newAPIServer(t, restoredObjects("LABELS")...)
	owners := func() string {
		return s.ownersOf("GatewayInstance", "edge-gatehouse") + s.ownersOf("Service", "edge-gatehouse") +
			s.ownersOf("Secret", "edge-gatehouse-proxy") + s.ownersOf("Secret", "edge-gatehouse-pull")
	}
	s.run("adopt", "edge").wantOutput(`GatewayInstance edge-gatehouse would belong to Gateway edge
Service edge-gatehouse would belong to GatewayInstance edge-gatehouse
Secret edge-gatehouse-proxy would belong to GatewayInstance edge-gatehouse
Nothing was changed. Run the command again with --yes to adopt them.
`)
	if got := owners(); got != "old other " {
		t.Errorf("without --yes, the owners are %s", got)
	}
	s.run("adopt", "gateway/edge", "--yes").wantOutputContains("Service edge-gatehouse now belongs to")
	if got := owners(); got != "new-gateway new-instance other new-instance " {
		t.Errorf("the owners are %s", got)
	}
	s.run("adopt", "edge-gatehouse").wantOutput("GatewayInstance edge-gatehouse has nothing to adopt\n")
}

func TestAdoptSaysThatPodsFollowTheSpec(t *testing.T) {
	const deployment = `{kind: Deployment, metadata: {name: edge-gatehouse,
		labels: {app.kubernetes.io/managed-by: gatehouse, gatehouse.dev/instance: edge-gatehouse}}}`
	newAPIServer(t, append(restoredObjects("LABELS"), deployment)...).run("adopt", "edge").wantOutputContains("follow the instance's present spec")
}

func TestAdoptTakesThePartsThatWereRestored(t *testing.T) {
	const part = `{kind: Secret, metadata: {name: edge-gatehouse-proxy-part-7,
		labels: {app.kubernetes.io/managed-by: gatehouse, gatehouse.dev/instance: edge-gatehouse}}}`
	s := newAPIServer(t, append(restoredObjects("LABELS"), part)...)
	s.run("adopt", "edge", "--yes").wantOutputContains("Secret edge-gatehouse-proxy-part-7 now belongs to")
	if got := s.ownersOf("Secret", "edge-gatehouse-proxy-part-7"); got != "new-instance " {
		t.Errorf("the owners are %s", got)
	}
}

func TestAdoptTakesNothingIfOneObjectIsAStrangers(t *testing.T) {
	for _, metadata := range []string{"labels: {app: shop}", "LABELS, ownerReferences: [{kind: Application, name: shop, controller: true}]"} {
		s := newAPIServer(t, restoredObjects(metadata)...)
		s.run("adopt", "edge", "--yes").wantError("nothing was adopted")
		if got := s.ownersOf("GatewayInstance", "edge-gatehouse"); got != "" {
			t.Errorf("%s: the instance is owned by %s", metadata, got)
		}
	}
}

func TestAdoptWaitsForTheGatewayAndItsClass(t *testing.T) {
	objects := restoredObjects("labels: {app.kubernetes.io/managed-by: gatehouse, gatehouse.dev/instance: edge-gatehouse, gateway.networking.k8s.io/gateway-name: edge}")
	objects[0] = `{kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: internal}}`
	for want, objects := range map[string][]string{"whose GatewayClass internal does not exist": objects, "Gateway edge, which does not exist": objects[1:]} {
		s := newAPIServer(t, objects...)
		result := s.run("adopt", "edge", "--yes")
		result.wantError("nothing was adopted")
		if !strings.Contains(result.stdout, want) || s.ownersOf("Service", "edge-gatehouse") != "" {
			t.Errorf("the output lacks %q, or the Service was adopted:\n%s", want, result.stdout)
		}
	}
}
