package translate

import (
	"k8s.io/utils/ptr"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/model"
)

var balancingTypes = map[string]model.Balancing{
	"LeastRequest":   model.LeastRequest,
	"RoundRobin":     model.RoundRobin,
	"ConsistentHash": model.ConsistentHash,
}

func compileLoadBalancer(_ *policyCompiler, policy *policySpec) (compiledSection, error) {
	spec := policy.LoadBalancer
	balancing := balancingTypes[spec.Type]
	hash := &model.Hash{Header: lower(spec.Header), Cookie: spec.Cookie}
	if spec.StickyCookie != nil {
		balancing = model.ConsistentHash
		hash = stickyHash(spec.StickyCookie)
	}
	slowStart := policyDuration(ptr.Deref(spec.SlowStart, v1alpha1.SlowStart{}).Window)
	compiled := compiledSection{applyToBackend: func(t *model.Tuning) {
		t.Balancing = balancing
		t.SlowStart = slowStart
	}}
	if balancing == model.ConsistentHash {
		compiled.applyToRule = func(rule *model.Rule) { rule.Hash = hash }
	}
	return compiled, nil
}

func stickyHash(spec *v1alpha1.StickyCookie) *model.Hash {
	return &model.Hash{Cookie: spec.Name, Issue: &model.CookieAttributes{
		Path:     string(spec.Path),
		Domain:   string(spec.Domain),
		SameSite: spec.SameSite,
		MaxAge:   policyDuration(spec.Lifetime),
		HTTPOnly: ptr.Deref(spec.HTTPOnly, true),
		Secure:   spec.Secure,
	}}
}
