package pki

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
)

// WebhookToken returns the secret by which the webhook recognises the API server, which has no client certificate by default.
// It comes from a root that every replica already has, even just after a renewal.
func (a *Authority) WebhookToken() string { return webhookToken(a.roots[max(0, len(a.roots)-2)]) }

// AcceptsWebhookToken reports whether the token comes from one of the roots.
func (a *Authority) AcceptsWebhookToken(token string) bool {
	return slices.ContainsFunc(a.roots, func(root keyPair) bool { return hmac.Equal([]byte(token), []byte(webhookToken(root))) })
}

func webhookToken(root keyPair) string {
	mac := hmac.New(sha256.New, root.keyPEM)
	mac.Write([]byte("webhook"))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
