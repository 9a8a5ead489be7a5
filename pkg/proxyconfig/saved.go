package proxyconfig

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"

	"gatehouse.dev/gatehouse/pkg/xds"
)

// A SavedConfig says what the instance's Secret should hold.
type SavedConfig struct {
	// Data is the encoded configuration, and Hash is the value for status.savedHash. Both are empty if there is nothing to save.
	Data []byte
	Hash string
	// Current is true if Data is the configuration that the proxies are being sent.
	Current bool
	// StoredIsValid is true if the data that the Secret held before is a configuration that an operator wrote.
	StoredIsValid bool
	// Err says why the configuration cannot be saved. Usually it is too large.
	// The older copy must then be removed, because it might lack a newer access policy.
	Err error
}

// hashOf is a stored format: status.savedHash holds its result.
func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// loadSaved returns the configuration in the Secret, or nil if no operator wrote it. A tenant
// can write the Secret but not the status, and a few kilobytes could inflate a thousandfold.
func (c *config) loadSaved(stored Stored) *xds.Snapshot {
	if c.saved == nil || !bytes.Equal(stored.SavedConfig, c.savedData) {
		c.saved = nil
		if hashOf(stored.SavedConfig) == stored.SavedHash {
			c.saved, _ = xds.Load(stored.SavedConfig) // damaged data counts as none
		}
	}
	// Keeping the informer's copy means that there is only one in memory.
	c.savedData = stored.SavedConfig
	return c.saved
}

// snapshotToSave returns the last good configuration. If no proxy is connected or expected, nothing can acknowledge
// the desired one, so it returns that one although Envoy has not accepted it.
func (s *Store) snapshotToSave(in Input, proxies *xds.State, saved *xds.Snapshot) *xds.Snapshot {
	if proxies == nil {
		return saved
	}
	if proxies.RolledBack {
		return proxies.Good
	}
	expectsProxies := !s.options.OutsideCluster && in.Reconnecting && countReady(in.Pods) > 0
	if len(proxies.Proxies) == 0 && !expectsProxies || saved.Version() == proxies.Desired.Version() {
		return proxies.Desired
	}
	return cmp.Or(proxies.Good, saved)
}

// save encodes the snapshot, unless the Secret already has it.
func (c *config) save(snapshot *xds.Snapshot, proxies *xds.State, limit int) SavedConfig {
	if snapshot == nil {
		return SavedConfig{}
	}
	if snapshot.Version() != c.saved.Version() {
		data, err := snapshot.Save(limit)
		if err != nil {
			return SavedConfig{Err: err}
		}
		c.savedData = data
		c.saved = snapshot
	}
	return SavedConfig{
		Data:    c.savedData,
		Hash:    hashOf(c.savedData),
		Current: proxies != nil && (proxies.RolledBack || snapshot.Version() == proxies.Desired.Version()),
	}
}
