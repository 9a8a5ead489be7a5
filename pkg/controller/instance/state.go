package instance

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// An instanceState is what the controller remembers from one sync of an instance to the next. Only that instance's sync uses it.
type instanceState struct {
	uid         types.UID
	credentials verifiedCredentials
	// pendingSince is when the status began to wait for acknowledgements. It is zero if the status is not waiting.
	pendingSince time.Time
}

type instanceStates struct {
	mu     sync.Mutex
	byName map[cache.ObjectName]*instanceState
}

func (s *instanceStates) get(instance *v1alpha1.GatewayInstance) *instanceState {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName == nil {
		s.byName = map[cache.ObjectName]*instanceState{}
	}
	key := cache.MetaObjectToName(instance)
	if state := s.byName[key]; state == nil || state.uid != instance.UID {
		s.byName[key] = &instanceState{uid: instance.UID}
	}
	return s.byName[key]
}

func (s *instanceStates) forget(key cache.ObjectName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byName, key)
}
