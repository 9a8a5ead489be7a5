package gateway

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// lastGateways records the Gateway that each instance was last given. An instance's status can lag behind that,
// and an unknown source does not name a Gateway.
type lastGateways struct {
	mu         sync.Mutex
	byInstance map[types.NamespacedName]lastGateway
}

type lastGateway struct {
	instanceUID types.UID
	name        string
}

func (l *lastGateways) set(instance *v1alpha1.GatewayInstance, gateway string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byInstance == nil {
		l.byInstance = map[types.NamespacedName]lastGateway{}
	}
	l.byInstance[nameOf(instance)] = lastGateway{instanceUID: instance.UID, name: gateway}
}

func (l *lastGateways) get(instance *v1alpha1.GatewayInstance) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := l.byInstance[nameOf(instance)]; last.instanceUID == instance.UID {
		return last.name
	}
	return ""
}

func (l *lastGateways) forget(instance types.NamespacedName) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byInstance, instance)
}
