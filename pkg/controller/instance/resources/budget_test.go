package resources

import (
	"testing"

	policyv1 "k8s.io/api/policy/v1"
)

func TestNeedsBudget(t *testing.T) {
	for spec, want := range map[string]bool{"{}": false, "replicas: 0": false, "replicas: 1": false, "replicas: 2": true} {
		wantEqual(t, spec, NeedsBudget(newInstance(t, spec)), want)
	}
}

func TestBudget(t *testing.T) {
	instance := newInstance(t, "replicas: 2")
	want := parse[policyv1.PodDisruptionBudgetSpec](t, "{maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {}}")
	want.Selector.MatchLabels = Selector(instance)

	budget := Budget(instance, nil)
	wantNewChild(t, budget.ObjectMeta, "shop")
	wantEqual(t, "spec", budget.Spec, want)

	budget.Labels["other"] = "x"
	budget.Spec = parse[policyv1.PodDisruptionBudgetSpec](t, "minAvailable: 5")
	repaired := Budget(instance, budget)
	wantEqual(t, "repaired spec", repaired.Spec, want)
	wantEqual(t, "repaired labels", repaired.Labels, budget.Labels)
}
