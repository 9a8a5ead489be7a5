package gateway

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"

	"gatehouse.dev/gatehouse/pkg/internal/gatewayapi"
)

var groupVersion = schema.GroupVersion(gatewayv1.GroupVersion)

// NewClient returns Gateway API's clientset, of which only GatewayV1 works. One bad object cannot block its decoder,
// and informers.Routing makes it use each resource at a version that the API server serves.
func NewClient(config *rest.Config) (gatewayclient.Interface, error) {
	client, err := gatewayapi.NewClient(config)
	if err != nil {
		return nil, err
	}
	return client, nil
}
