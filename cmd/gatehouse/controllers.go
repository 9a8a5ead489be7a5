package main

import (
	"gatehouse.dev/gatehouse/pkg/controller/authority"
	"gatehouse.dev/gatehouse/pkg/controller/gateway"
	ingresscontroller "gatehouse.dev/gatehouse/pkg/controller/ingress"
	"gatehouse.dev/gatehouse/pkg/controller/instance"
	"gatehouse.dev/gatehouse/pkg/informers"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// controllers holds the operator's controllers and the informers that they share.
type controllers struct {
	factories informers.Factories
	routing   *informers.Routing

	authority *authority.Controller
	instances *instance.Controller
	gateways  *gateway.Controller
	ingresses *ingresscontroller.Controller
}

// newControllers creates the informers and the store, and passes them to the instance, Gateway and Ingress controllers.
// The namespaces, the queue options, the resync period and the recorder of the instance controller apply to all.
func newControllers(
	clients informers.Clients, instanceConfig instance.Config, gatewayConfig gateway.Config, ingressConfig ingresscontroller.Config, authorityConfig authority.Config,
) (*controllers, error) {
	factories := informers.NewFactories(clients.Kube, clients.Gatehouse, instanceConfig.Namespaces, instanceConfig.Resync)
	routing, err := informers.NewRouting(clients, instanceConfig.Namespaces, factories.Instances())
	if err != nil {
		return nil, err
	}
	store := proxyconfig.NewStore(instanceConfig.StoreOptions())
	store.SetResolver(routing)
	store.SetTopology(routing)

	ca := authority.New(authorityConfig)

	instanceConfig.Kube = clients.Kube
	instanceConfig.Gatehouse = clients.Gatehouse
	instanceConfig.Authority = ca.Current
	instances, err := instance.NewController(instanceConfig, factories, store)
	if err != nil {
		return nil, err
	}

	gatewayConfig.Kube = clients.Kube
	gatewayConfig.Gatehouse = clients.Gatehouse
	gatewayConfig.GatewayAPI = clients.GatewayAPI
	gatewayConfig.Namespaces = instanceConfig.Namespaces
	gatewayConfig.Queue = instanceConfig.Queue
	gatewayConfig.Resync = instanceConfig.Resync
	gatewayConfig.Recorder = instanceConfig.Recorder
	gateways := gateway.NewController(gatewayConfig, routing, store)

	ingressConfig.Kube = clients.Kube
	ingressConfig.Gatehouse = clients.Gatehouse
	ingressConfig.Recorder = instanceConfig.Recorder
	ingressConfig.Queue = instanceConfig.Queue
	ingressConfig.Resync = instanceConfig.Resync
	ingressConfig.Namespace = authorityConfig.Namespace
	ingressConfig.ServiceType = gatewayConfig.ServiceType
	ingressConfig.MemoryLimit = gatewayConfig.MemoryLimit
	ingressConfig.Options.ExternalNames = gatewayConfig.ExternalNames
	ingresses := ingresscontroller.NewController(ingressConfig, routing, store)

	return &controllers{factories: factories, routing: routing, authority: ca, instances: instances, gateways: gateways, ingresses: ingresses}, nil
}
