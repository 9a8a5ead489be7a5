package envoy

import (
	"bytes"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestAnUpgradeDoesNotChangeTheDigestOfAnAuthorizer(t *testing.T) {
	for _, grpc := range []bool{false, true} {
		backend := &model.Backend{Name: model.BackendName{ServicePort: model.ServicePort{Namespace: "ns", Name: "auth", Port: 80}}}
		b := builder{added: map[string]bool{backend.Name.String(): true}}
		current := b.externalAuth(&model.ExternalAuth{GRPC: grpc, Timeout: time.Second, Backend: backend})
		packed := b.pack(current)

		// These are the fields that release v0.1.0 did not write.
		if grpc {
			current.GetGrpcService().GetEnvoyGrpc().MaxReceiveMessageLength = nil
			current.EnableDynamicMetadataIngestion = nil
		} else {
			current.GetHttpService().AuthorizationRequest = nil
		}
		released := b.pack(current)
		if b.err != nil {
			t.Fatal(b.err)
		}
		var e editor
		if !bytes.Equal(e.decidingConfig(packed), e.decidingConfig(released)) {
			t.Errorf("with GRPC %t, a rollback would close the authorizer's routes after an upgrade", grpc)
		}
	}
}
