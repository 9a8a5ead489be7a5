package xds

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"
)

func saveOrFail(t testing.TB, s *Snapshot) []byte {
	t.Helper()
	saved, err := s.Save(1 << 20)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func TestSaveAndLoad(t *testing.T) {
	snapshot := routedTo(t, "a")
	saved := saveOrFail(t, snapshot)
	if loaded, err := Load(saved); err != nil || loaded.Version() != snapshot.Version() || loaded.Version() == routedTo(t, "b").Version() {
		t.Errorf("loaded version %q of %q: %v", loaded.Version(), snapshot.Version(), err)
	}
	if !bytes.Equal(saved, saveOrFail(t, routedTo(t, "a"))) {
		t.Error("equal snapshots have different saved forms")
	}
	if _, err := snapshot.Save(len(saved) - 1); !errors.Is(err, ErrTooLarge) {
		t.Errorf("one byte over the limit: %v", err)
	}
	// The compressed form would fit, but Load would reject it.
	if _, err := snapshotOf(t, "route/r="+strings.Repeat("x", maxInflatedBytes)).Save(1 << 20); !errors.Is(err, ErrTooLarge) {
		t.Errorf("too large once inflated: %v", err)
	}
}

func TestLoadRejectsDamagedInput(t *testing.T) {
	saved := saveOrFail(t, routedTo(t, "a"))
	for length := range saved {
		if _, err := Load(saved[:length]); err == nil {
			t.Errorf("the first %d of %d bytes loaded", length, len(saved))
		}
	}

	emptyResources := bytes.NewBufferString(savedMagic + "\x01")
	writer := gzip.NewWriter(emptyResources)
	if _, err := writer.Write(make([]byte, 1<<20)); errors.Join(err, writer.Close()) != nil {
		t.Fatal(err)
	}
	for want, bad := range map[string][]byte{
		"not a saved configuration": []byte("{}"),
		"format 3":                  []byte(savedMagic + "\x03"),
		"more than 100000":          emptyResources.Bytes(),
	} {
		if _, err := Load(bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, have %v", want, err)
		}
	}
}
