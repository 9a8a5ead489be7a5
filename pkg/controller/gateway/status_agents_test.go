package gateway

import (
	"testing"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

func TestASharedLimitReportsOnTheStoreOfItsInstance(t *testing.T) {
	const condition = "TrafficPolicy/limit gatehouse.dev/RateLimitStoreAvailable "
	run(t, func(f *fixture) {
		f.apply(edgeGateway, routeTo("edge", "web"), `{kind: TrafficPolicy, metadata: {name: limit},
			spec: {targetRefs: [{kind: HTTPRoute, name: web}], rateLimits: [{requests: 1, per: Hour, scope: Gateway}]}}`)
		f.start()
		f.want(condition + "absent")

		store := &v1alpha1.RateLimitStore{Address: "valkey:6379", SecretRef: &v1alpha1.SecretReference{Name: "valkey"}}
		f.editInstance(generated, func(i *v1alpha1.GatewayInstance) { i.Spec.RateLimitStore = store })
		f.want(condition+"False Unavailable: Secret ns/valkey does not exist", "TrafficPolicy/limit Accepted True")
		f.change(`{kind: Secret, metadata: {name: valkey}, data: {password: cA==}}`)
		f.want(condition + "Unknown Pending")
		f.wantStable()

		f.editInstance(generated, func(i *v1alpha1.GatewayInstance) { i.Spec.RateLimitStore = nil })
		f.want(condition + "absent")
	})
}
