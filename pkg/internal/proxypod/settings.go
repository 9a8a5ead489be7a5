package proxypod

import (
	"strconv"
	"time"
)

// AgentSettings are what the agent needs beyond Envoy's questions. An agent ignores the fields that it does not know.
//
// The proxy Secret has them under AgentKey only while a feature needs them, so that other agents keep no second connection to the
// operator. An agent that finds that file follows the operator's current settings, and sends it Reports.
type AgentSettings struct {
	// Replicas is the number of proxies that divide a shared rate limit.
	Replicas int `json:"replicas"`
	// Store is nil if shared rate limits have no store.
	Store *Store `json:"store,omitempty"`
	// Providers are probed, so that status can report on them before their first request. The Secret does not list them.
	Providers []Provider `json:"providers,omitempty"`
}

// A Store is a Redis or Valkey server.
type Store struct {
	Address  string `json:"address"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	TLS      bool   `json:"tls,omitempty"`
	// CA, Certificate and Key are PEM, and may be empty.
	CA          string `json:"ca,omitempty"`
	Certificate string `json:"certificate,omitempty"`
	Key         string `json:"key,omitempty"`
	// KeyPrefix keeps the counts of instances apart.
	KeyPrefix string        `json:"keyPrefix"`
	Timeout   time.Duration `json:"timeout"`
}

// ReportID identifies the store with these settings in a Report.
func (s *Store) ReportID() string {
	return digest(s.Address, s.Username, s.Password, strconv.FormatBool(s.TLS), s.CA, s.Certificate, s.Key, s.Timeout.String())
}

// A Report is what one agent knows about the servers that it uses.
type Report struct {
	Pod      string    `json:"pod"`
	Findings []Finding `json:"findings,omitempty"`
}

// A Finding is the outcome of the last use of a store, a provider or an OpenID Connect client.
type Finding struct {
	ID string `json:"id"`
	// Problem is empty after a success. It never quotes a credential.
	Problem string `json:"problem,omitempty"`
}
