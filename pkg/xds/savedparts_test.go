package xds

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const smallLimit = 8 << 10

// manySecrets returns a snapshot that does not fit in smallLimit, with the specs added to it.
func manySecrets(t testing.TB, specs ...string) *Snapshot {
	all := []string{"listener/l=" + strings.Repeat("x", 2*maxResourceInPart)}
	for i := range 500 {
		all = append(all, fmt.Sprintf("secret/s%d=%x", i, sha256.Sum256(fmt.Append(nil, i))))
	}
	return snapshotOf(t, append(all, specs...)...)
}

func saveInPartsOrFail(t testing.TB, s *Snapshot, previous []Part) ([]byte, []Part) {
	t.Helper()
	saved, parts, err := s.SaveInParts(smallLimit, previous)
	if err != nil {
		t.Fatal(err)
	}
	return saved, parts
}

func TestPartsHoldWhatOneSecretCannot(t *testing.T) {
	snapshot := manySecrets(t)
	if _, err := snapshot.Save(smallLimit); !errors.Is(err, ErrTooLarge) {
		t.Fatalf("in one piece: %v", err)
	}
	saved, parts := saveInPartsOrFail(t, snapshot, nil)
	if loaded, err := LoadWithParts(saved, parts); err != nil || loaded.Version() != snapshot.Version() {
		t.Errorf("loaded version %q of %q: %v", loaded.Version(), snapshot.Version(), err)
	}

	renewed := manySecrets(t, "secret/s7=renewed")
	newer, newerParts := saveInPartsOrFail(t, renewed, parts)
	changed := slices.DeleteFunc(slices.Clone(newerParts), func(part Part) bool { return slices.Contains(PartNames(saved), part.Name) })
	if len(changed) != 1 {
		t.Errorf("one new secret has changed %d parts", len(changed))
	}
	// This is what the Secrets hold in the middle of a change.
	both := slices.Concat(parts, changed)
	for want, data := range map[*Snapshot][]byte{snapshot: saved, renewed: newer} {
		if loaded, err := LoadWithParts(data, both); err != nil || loaded.Version() != want.Version() {
			t.Errorf("loaded version %q of %q: %v", loaded.Version(), want.Version(), err)
		}
	}
}

func TestFormat2StaysReadable(t *testing.T) {
	saved, err := os.ReadFile("testdata/format2/config")
	if err != nil {
		t.Fatal(err)
	}
	all, err := os.ReadFile("testdata/format2/parts")
	if err != nil {
		t.Fatal(err)
	}
	var parts []Part
	for line := range strings.Lines(string(all)) {
		var part Part
		if _, err := fmt.Sscanf(line, "%s %x", &part.Name, &part.Data); err != nil {
			t.Fatal(err)
		}
		parts = append(parts, part)
	}
	if loaded, err := LoadWithParts(saved, parts); err != nil || loaded.Version() != routedTo(t, "a").Version() {
		t.Errorf("loaded version %q: %v", loaded.Version(), err)
	}
}

func TestLimitsOfParts(t *testing.T) {
	snapshot := manySecrets(t)
	_, _, err := snapshot.SaveInParts(1000, nil)
	wantTooLarge(t, err, "for each of 32 parts")
	_, parts := saveInPartsOrFail(t, snapshot, nil)
	_, _, err = snapshot.SaveInParts(1000, parts)
	wantTooLarge(t, err, "for the listeners")
	_, _, err = snapshotOf(t, "route/r="+strings.Repeat("x", maxInflatedBytesInParts)).SaveInParts(1<<20, nil)
	wantTooLarge(t, err, "the limits are 100000 and")
}

func wantTooLarge(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), text) {
		t.Errorf("want %q, have %v", text, err)
	}
}

func TestLoadRejectsDamagedParts(t *testing.T) {
	saved, parts := saveInPartsOrFail(t, manySecrets(t), nil)
	replaced := func(data []byte) []Part { return append([]Part{{Name: parts[3].Name, Data: data}}, parts...) }
	for want, bad := range map[string][]Part{
		"part 0 is missing":       nil,
		"part 31 is missing":      parts[:31],
		"part 3 has been changed": replaced(parts[4].Data),
		"part 3: unexpected EOF":  replaced(parts[3].Data[:40]),
	} {
		if _, err := LoadWithParts(saved, bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, have %v", want, err)
		}
	}
	for length := range saved {
		if _, err := LoadWithParts(saved[:length], parts); err == nil {
			t.Errorf("the first %d of %d bytes loaded", length, len(saved))
		}
	}
}

func TestTheLimitHoldsForAllPartsTogether(t *testing.T) {
	_, parts := saveInPartsOrFail(t, manySecrets(t), nil)
	for limit, fits := range map[int64]bool{20 << 10: false, 100 << 10: true} {
		loaded := inflater{resources: snapshotOf(t).Resources(), maxBytes: limit}
		var err error
		for _, part := range parts {
			err = errors.Join(err, loaded.inflate(part.Data, sha256.New()))
		}
		if (err == nil) != fits {
			t.Errorf("with a limit of %d bytes: %v", limit, err)
		}
	}
}
