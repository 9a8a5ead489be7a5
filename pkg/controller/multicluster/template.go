package multicluster

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// A template is the part of a source's spec that is rolled out one member at a time. Its JSON is a stored format.
type template struct {
	Gateway  gatewayv1.GatewaySpec        `json:"gateway"`
	Instance v1alpha1.GatewayInstanceSpec `json:"instance"`

	text       string
	revision   string
	generation int64
}

func currentTemplate(source *v1alpha1.MultiClusterGateway) *template {
	t := &template{Gateway: source.Spec.Gateway, Instance: source.Spec.Instance, generation: source.Generation}
	text, err := json.Marshal(t)
	utilruntime.Must(err) // it was decoded from JSON
	t.setText(string(text))
	return t
}

// settledTemplate returns nil if no rollout has finished yet.
func settledTemplate(rollout v1alpha1.RolloutStatus) *template {
	t := &template{generation: rollout.SettledGeneration}
	if json.Unmarshal([]byte(rollout.SettledSpec), t) != nil {
		return nil
	}
	t.setText(rollout.SettledSpec)
	return t
}

func (t *template) setText(text string) {
	t.text = text
	t.revision = fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}
