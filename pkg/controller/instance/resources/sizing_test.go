package resources

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func TestSizing(t *testing.T) {
	for given, want := range map[string]string{
		"{}":                                     "requests 50m 64Mi, limits 0 512Mi, 2 workers",
		"limits: {cpu: 1}":                       "requests 50m 64Mi, limits 1 512Mi, 1 workers",
		"limits: {cpu: 2500m}":                   "requests 50m 64Mi, limits 2500m 512Mi, 3 workers",
		"limits: {cpu: 10m, memory: 32Mi}":       "requests 10m 32Mi, limits 10m 32Mi, 1 workers",
		"requests: {cpu: 8, memory: 2Gi}":        "requests 8 2Gi, limits 0 2Gi, 8 workers",
		"{requests: {cpu: 0}, limits: {cpu: 0}}": "requests 0 64Mi, limits 0 512Mi, 2 workers",
	} {
		var wanted v1alpha1.Resources
		if err := yaml.UnmarshalStrict([]byte(given), &wanted); err != nil {
			t.Fatal(err)
		}
		r := envoyResources(wanted)
		got := fmt.Sprintf("requests %s %s, limits %s %s, %d workers",
			r.Requests.Cpu(), r.Requests.Memory(), r.Limits.Cpu(), r.Limits.Memory(), workerCount(r))
		if got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
