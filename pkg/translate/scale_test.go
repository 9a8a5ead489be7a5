package translate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/translate"
)

func TestOverriddenPoliciesTakeLittleMemoryForEachRoute(t *testing.T) {
	const count = 300
	documents := []string{httpGateway}
	for i := range count {
		documents = append(documents, httpRoute(fmt.Sprint("r", i), "{name: a, port: 80}"),
			fmt.Sprintf(`{kind: TrafficPolicy, metadata: {name: p%d}, spec: {targetSelectors: [{kind: HTTPRoute}], %s}}`, i,
				examples("basicAuth", "apiKey", "retry", "timeouts", "compression", "circuitBreaker")))
	}
	cluster := newCluster(documents...)
	var result *translate.Result
	perPair := allocatedBy(func() { result = cluster.Translate(time.Now()) }) / (count * count)
	if perPair > 300 {
		t.Errorf("each policy takes %.0f bytes for each route that it selects", perPair)
	}
	if !strings.Contains(warningsOf(result), "; and more") {
		t.Error("no status says that there are more overrides than it lists")
	}
}
