// Package sessionkey makes, rotates and uses the keys that encrypt session cookies.
package sessionkey

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"golang.org/x/crypto/chacha20poly1305"
)

const (
	// period is how long a key encrypts. It then decrypts for as long again.
	period = 30 * 24 * time.Hour
	// lead is how long a key is published before it encrypts, so that every pod has mounted it by then.
	lead = time.Hour
)

// A key is one element of the stored form, which is a JSON list, oldest first.
type key struct {
	Secret []byte    `json:"secret"`
	From   time.Time `json:"from"`
}

// Keys are the keys of one instance.
type Keys struct {
	list []key
}

// Parse reads the stored form.
func Parse(data []byte) (Keys, error) {
	var list []key
	damaged := func(k key) bool { return len(k.Secret) != chacha20poly1305.KeySize }
	if json.Unmarshal(data, &list) != nil || len(list) == 0 || slices.ContainsFunc(list, damaged) {
		return Keys{}, errors.New("the session keys are missing or damaged")
	}
	return Keys{list: list}, nil
}

// Rotate returns the stored form that is due now, and the time at which that changes. Damaged keys are replaced.
func Rotate(data []byte, now time.Time) (rotated []byte, next time.Time) {
	keys, err := Parse(data)
	list := keys.list
	if err != nil {
		list = []key{newKey(now)}
	}
	if !now.Before(list[len(list)-1].From.Add(period - lead)) {
		list = append(list, newKey(now.Add(lead)))
	}
	for len(list) > 1 && !now.Before(list[1].From.Add(period)) {
		list = list[1:]
	}
	next = list[len(list)-1].From.Add(period - lead)
	if len(list) > 1 && list[1].From.Add(period).Before(next) {
		next = list[1].From.Add(period)
	}
	rotated, _ = json.Marshal(list) // these times were parsed from JSON, or are close to now
	return rotated, next
}

func newKey(from time.Time) key {
	secret := make([]byte, chacha20poly1305.KeySize)
	_, _ = rand.Read(secret) // it never fails
	return key{Secret: secret, From: from.UTC().Truncate(time.Second)}
}

// Seal encrypts with XChaCha20-Poly1305, whose random nonces are safe for any number of messages.
// Open needs the same purpose, which is authenticated but not encrypted.
func (k Keys) Seal(plain []byte, purpose string, now time.Time) []byte {
	current := k.list[0]
	for _, candidate := range k.list {
		if !candidate.From.After(now) {
			current = candidate
		}
	}
	cipher, _ := chacha20poly1305.NewX(current.Secret) // Parse has checked the length
	nonce := make([]byte, cipher.NonceSize(), cipher.NonceSize()+len(plain)+cipher.Overhead())
	_, _ = rand.Read(nonce)
	return cipher.Seal(nonce, nonce, plain, []byte(purpose))
}

// Open decrypts what any of the keys has sealed.
func (k Keys) Open(sealed []byte, purpose string) (plain []byte, ok bool) {
	if len(sealed) < chacha20poly1305.NonceSizeX {
		return nil, false
	}
	for _, candidate := range slices.Backward(k.list) {
		cipher, _ := chacha20poly1305.NewX(candidate.Secret)
		plain, err := cipher.Open(nil, sealed[:cipher.NonceSize()], sealed[cipher.NonceSize():], []byte(purpose))
		if err == nil {
			return plain, true
		}
	}
	return nil, false
}
