package children

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// Initial holds the children and the configuration of an instance that has none yet.
type Initial struct {
	// Objects includes a Secret without the proxies' certificate, which only the operator can issue.
	Objects       []metav1.Object
	Configuration *xds.Snapshot
	// SaveError says why the Secret has no saved configuration.
	SaveError error
}

// BuildInitial builds everything at once, for callers that write nothing. The gateway may be nil.
func BuildInitial(instance *v1alpha1.GatewayInstance, gateway *proxyconfig.GatewaySource, images resources.Images, maxSavedBytes int) (Initial, error) {
	builder := NewBuilder(instance, InfrastructureOf(gateway))
	builder.Platform.AgentImage = images.Agent
	service := builder.Service(nil)
	deployment, err := builder.Deployment(nil, ImagesFor(instance, images))
	if err != nil {
		return Initial{}, err
	}
	built, err := envoy.Build(proxyconfig.Model(gateway, Families(service), instance.Spec.Message))
	if err != nil {
		return Initial{}, err
	}
	snapshot, err := xds.NewSnapshot(built)
	if err != nil {
		return Initial{}, err
	}

	saved, parts, saveErr := proxyconfig.Encode(snapshot, maxSavedBytes, resources.MountsParts(deployment), nil)
	objects := []metav1.Object{service, builder.Secret(nil, resources.SecretData{Config: saved}), deployment}
	for i, part := range parts {
		objects = append(objects, builder.PartSecret(i, nil, map[string][]byte{part.Name: part.Data}))
	}
	if resources.NeedsBudget(instance) {
		objects = append(objects, builder.Budget(nil))
	}
	return Initial{Objects: objects, Configuration: snapshot, SaveError: saveErr}, nil
}
