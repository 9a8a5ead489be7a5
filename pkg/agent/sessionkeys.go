package agent

import (
	"os"
	"sync"
	"time"

	"gatehouse.dev/gatehouse/pkg/internal/sessionkey"
)

// mountedKeys are the session keys in the mounted Secret.
type mountedKeys struct {
	path string

	mu     sync.Mutex
	keys   sessionkey.Keys
	err    error
	readAt time.Time
}

func (m *mountedKeys) get() (sessionkey.Keys, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.readAt) >= mountInterval {
		data, _ := os.ReadFile(m.path) // Parse reports missing keys
		m.keys, m.err = sessionkey.Parse(data)
		m.readAt = time.Now()
	}
	return m.keys, m.err
}
