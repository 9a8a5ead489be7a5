package sessionkey

import (
	"bytes"
	"testing"
	"time"
)

func mustParse(t *testing.T, data []byte) Keys {
	t.Helper()
	keys, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestRotation(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	data, next := Rotate([]byte("damaged"), now)
	type cookie struct {
		sealed []byte
		at     time.Time
	}
	var cookies []cookie
	for range 8 {
		if same, _ := Rotate(data, next.Add(-time.Second)); !bytes.Equal(same, data) {
			t.Fatalf("the keys change before %s", next)
		}
		before := mustParse(t, data)
		now = next
		data, next = Rotate(data, now)
		keys := mustParse(t, data)
		if len(keys.list) > 3 || !next.After(now) {
			t.Fatalf("there are %d keys at %s, and the next change is at %s", len(keys.list), now, next)
		}
		// A pod that has yet to mount the new keys must read what another has written.
		if _, ok := before.Open(keys.Seal([]byte("x"), "p", now), "p"); !ok {
			t.Errorf("a key is used as soon as it is published, at %s", now)
		}
		cookies = append(cookies, cookie{sealed: keys.Seal([]byte("x"), "p", now), at: now})
		for _, c := range cookies {
			_, ok := keys.Open(c.sealed, "p")
			if age := now.Sub(c.at); !ok && age <= period || ok && age > 2*period {
				t.Errorf("after %s, opening gives %t", age, ok)
			}
		}
	}
}

func TestOpenRefusesAnyChange(t *testing.T) {
	data, _ := Rotate(nil, time.Now())
	keys := mustParse(t, data)
	// The pod's clock is behind the operator's.
	sealed := keys.Seal([]byte("content"), "purpose", time.Now().Add(-time.Hour))
	if plain, ok := keys.Open(sealed, "purpose"); !ok || string(plain) != "content" || bytes.Contains(sealed, plain) {
		t.Fatalf("got %q, %t", plain, ok)
	}
	if _, ok := keys.Open(sealed, "other"); ok {
		t.Error("another purpose is accepted")
	}
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i]++
		_, changedOK := keys.Open(changed, "purpose")
		_, shortOK := keys.Open(sealed[:i], "purpose")
		if changedOK || shortOK {
			t.Errorf("a change at byte %d is accepted", i)
		}
	}
}

func TestParseRefusesDamagedKeys(t *testing.T) {
	for _, data := range []string{"", "[]", `[{"secret": "c2hvcnQ="}]`} {
		if _, err := Parse([]byte(data)); err == nil {
			t.Errorf("%q is accepted", data)
		}
	}
}
