package proxyconfig

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/xds"
)

// A SavedConfig says what the instance's Secret should hold.
type SavedConfig struct {
	// Data is the encoded configuration, and Hash is the value for status.savedHash. Both are empty if there is nothing to save.
	Data []byte
	Hash string
	// Parts has one part for each of the further Secrets, if Data needs them.
	Parts []xds.Part
	// Current is true if Data is the configuration that the proxies are being sent.
	Current bool
	// StoredIsValid is true if the data that the Secret held before is a configuration that an operator wrote.
	StoredIsValid bool
	// Err says why the configuration cannot be saved. Usually it is too large.
	Err error
	// Remove is true if there is no Data and the Secret's copy must go, because it might lack a newer access policy.
	Remove bool
}

// hashOf is a stored format: status.savedHash holds its result.
func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// PartsOf returns those parts of a saved configuration that their Secrets have. secretAt returns nil for a missing Secret.
func PartsOf(saved []byte, secretAt func(index int) *corev1.Secret) (parts []xds.Part) {
	for i, name := range xds.PartNames(saved) {
		if secret := secretAt(i); secret != nil && secret.Data[name] != nil {
			parts = append(parts, xds.Part{Name: name, Data: secret.Data[name]})
		}
	}
	return parts
}

// loadSaved returns the configuration in the Secret, or nil if no operator wrote it. A tenant can write the Secret but not the
// hash in status, so its data is checked before it is decompressed. A part is checked afterwards, within the limit for all parts.
func (c *config) loadSaved(stored Stored) *xds.Snapshot {
	if c.saved == nil || !bytes.Equal(stored.SavedConfig, c.savedData) {
		c.saved = nil
		c.savedParts = nil
		if hashOf(stored.SavedConfig) == stored.SavedHash {
			c.saved, _ = xds.LoadWithParts(stored.SavedConfig, stored.SavedParts) // damaged data counts as none
		}
		if c.saved != nil {
			c.savedParts = stored.SavedParts
		}
	}
	// Keeping the informer's slice avoids a second copy in memory.
	c.savedData = stored.SavedConfig
	return c.saved
}

// snapshotToSave returns the last configuration that a proxy has survived, less the access that has been taken away since.
// If there is no pod or the operator is outside the cluster, nothing can acknowledge the desired one, so it returns that one.
func (s *Store) snapshotToSave(in Input, proxies *xds.State, saved *xds.Snapshot, r *restrictor) *xds.Snapshot {
	if proxies == nil {
		return r.restrictQuietly(saved, nil)
	}
	desired := proxies.Desired
	unobserved := s.options.OutsideCluster || len(in.Pods) == 0 && len(proxies.Proxies) == 0
	inDoubt := proxies.RolledBack || proxies.Canary != ""
	if !inDoubt && (unobserved || saved.Version() == desired.Version()) {
		return desired
	}
	survived := cmp.Or(proxies.Survived, saved)
	if survived != nil && !inDoubt && proxies.Rejection == "" {
		// Otherwise each change of a key would close its routes in a proxy that starts without the operator.
		survived = r.withCredentialsOf(survived, desired)
	}
	return r.restrictQuietly(survived, desired)
}

// A failedSave is the last snapshot that could not be encoded. Every sync would otherwise compress it again.
type failedSave struct {
	version     string
	mayUseParts bool
	err         error
}

// save encodes the snapshot, unless the Secret already has it.
func (c *config) save(snapshot *xds.Snapshot, proxies *xds.State, limit int, mayUseParts bool) SavedConfig {
	if snapshot == nil {
		return SavedConfig{Remove: proxies != nil}
	}
	if snapshot.Version() != c.saved.Version() || c.savedParts != nil && !mayUseParts {
		if failed := c.failedSave; failed.version == snapshot.Version() && failed.mayUseParts == mayUseParts {
			return SavedConfig{Err: failed.err, Remove: true}
		}
		data, parts, err := Encode(snapshot, limit, mayUseParts, c.savedParts)
		if err != nil {
			c.failedSave = failedSave{version: snapshot.Version(), mayUseParts: mayUseParts, err: err}
			return SavedConfig{Err: err, Remove: true}
		}
		c.savedData = data
		c.savedParts = parts
		c.saved = snapshot
	}
	return SavedConfig{
		Data:    c.savedData,
		Hash:    hashOf(c.savedData),
		Parts:   c.savedParts,
		Current: proxies != nil && snapshot.Version() == sentTo(proxies).Version(),
	}
}

// Encode returns the saved form of a snapshot. It uses parts only if it must, because agents of release v0.1.0 cannot read them.
func Encode(snapshot *xds.Snapshot, limit int, mayUseParts bool, previous []xds.Part) ([]byte, []xds.Part, error) {
	data, err := snapshot.Save(limit)
	switch {
	case !errors.Is(err, xds.ErrTooLarge):
		return data, nil, err
	case !mayUseParts:
		return nil, nil, fmt.Errorf("%w. Pods that are rolled out with a memory limit of at least 1Gi can start on more certificates and backends, but not on a larger route table", err)
	}
	return snapshot.SaveInParts(limit, previous)
}

// sentTo returns the configuration that the proxies are being sent.
func sentTo(proxies *xds.State) *xds.Snapshot {
	if proxies.RolledBack {
		return proxies.Good
	}
	return proxies.Desired
}
