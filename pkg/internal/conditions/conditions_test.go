package conditions

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSeverity(t *testing.T) {
	for condition, want := range map[metav1.Condition]string{
		{Type: "Accepted", Status: "True"}:                               "problem=false warning=false error=false",
		{Type: "Accepted", Status: "Unknown"}:                            "problem=true warning=false error=true",
		{Type: "Accepted", Status: "False", Reason: "ListenersNotValid"}: "problem=true warning=false error=false",
		{Type: "gatehouse.dev/Closed", Status: "True"}:                   "problem=true warning=false error=true",
		{Type: "gatehouse.dev/RuleUnreachable", Status: "True"}:          "problem=true warning=true error=false",
		{Type: "OverlappingTLSConfig", Status: "True"}:                   "problem=false warning=true error=false",
	} {
		if got := fmt.Sprintf("problem=%v warning=%v error=%v", IsProblem(condition), IsWarning(condition), IsError(condition)); got != want {
			t.Errorf("%s=%s: got %s, want %s", condition.Type, condition.Status, got, want)
		}
	}
}
