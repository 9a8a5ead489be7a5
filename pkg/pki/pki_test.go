package pki

import (
	"bytes"
	"crypto/x509"
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

var (
	epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	shop  = Identity{Namespace: "team", Name: "shop", UID: "1"}
)

func newTestAuthority(t *testing.T) *Authority {
	t.Helper()
	a, err := NewAuthority(90*day, epoch)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func refresh(t *testing.T, a *Authority, current Credentials, id Identity, now time.Time) Credentials {
	t.Helper()
	fresh, due, err := a.Refresh(current, id, now)
	if err != nil || !due.After(now) {
		t.Fatalf("at %s: due %s, %v", now, due, err)
	}
	return fresh
}

func verify(certificate *x509.Certificate, bundle []byte, usage x509.ExtKeyUsage, now time.Time) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	_, err := certificate.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{usage}})
	return err
}

func leaf(t *testing.T, c Credentials) *x509.Certificate {
	t.Helper()
	pair, err := parseKeyPair(c.Certificate, c.Key)
	if err != nil {
		t.Fatal(err)
	}
	return pair.certificate
}

func TestRefreshKeepsOnlyValidCertificates(t *testing.T) {
	a := newTestAuthority(t)
	good := refresh(t, a, Credentials{}, shop, epoch)
	shortLived := newAuthority(a.roots, 3*day)
	for name, c := range map[string]struct {
		authority *Authority
		current   Credentials
		id        Identity
		age       time.Duration
		kept      bool
	}{
		"young":                 {a, good, shop, 29 * day, true},
		"damaged bundle":        {a, Credentials{good.Certificate, good.Key, []byte("x")}, shop, 0, true},
		"a third of its life":   {a, good, shop, 30 * day, false},
		"a shortened lifetime":  {shortLived, good, shop, day, false},
		"an earlier instance's": {a, good, Identity{"team", "shop", "2"}, 0, false},
		"another CA, same name": {newTestAuthority(t), good, shop, 0, false},
		"another key":           {a, Credentials{good.Certificate, a.Keys(), good.Bundle}, shop, 0, false},
	} {
		fresh := refresh(t, c.authority, c.current, c.id, epoch.Add(c.age))
		subject, err := identityOf(leaf(t, fresh))
		if bytes.Equal(fresh.Certificate, good.Certificate) != c.kept || !bytes.Equal(fresh.Bundle, c.authority.Bundle()) || subject != c.id {
			t.Errorf("%s: want kept=%v, have a certificate of %v (%v)", name, c.kept, subject, err)
		}
	}
}

func TestProxyCertificateIsNotValidForServers(t *testing.T) {
	credentials := refresh(t, newTestAuthority(t), Credentials{}, shop, epoch)
	if err := verify(leaf(t, credentials), credentials.Bundle, x509.ExtKeyUsageServerAuth, epoch); err == nil {
		t.Error("a proxy's certificate is valid for a server")
	}
}

// Over four years of renewals, the operator and a proxy whose Secret is 50 days old always trust each other.
func TestTrustOverlaps(t *testing.T) {
	a := newTestAuthority(t)
	operator := &serverConfigCache{}
	history := []Credentials{{}}
	for now := epoch; now.Before(epoch.Add(4 * 365 * day)); now = now.Add(5 * day) {
		var err error
		if a, err = a.Renew(now); err != nil {
			t.Fatal(err)
		}
		history = append(history, refresh(t, a, history[len(history)-1], shop, now))
		stale := history[max(1, len(history)-11)]
		config, err := operator.configFor(a, now)
		if err != nil {
			t.Fatal(err)
		}
		served, err := x509.ParseCertificate(config.Certificates[0].Certificate[0])
		if err != nil {
			t.Fatal(err)
		}
		if err := verify(served, stale.Bundle, x509.ExtKeyUsageServerAuth, now); err != nil {
			t.Fatalf("%s: the proxy refuses the operator: %v", now, err)
		}
		if err := verify(leaf(t, stale), a.Bundle(), x509.ExtKeyUsageClientAuth, now); err != nil {
			t.Fatalf("%s: the operator refuses the proxy: %v", now, err)
		}
		if len(a.roots) > 4 {
			t.Fatalf("%s: %d roots", now, len(a.roots))
		}
	}
}

func TestParseAuthority(t *testing.T) {
	a, err := newTestAuthority(t).Renew(epoch.Add(120 * day))
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := ParseAuthority(a.Bundle(), a.Keys(), 90*day)
	if err != nil || len(parsed.roots) != 2 || !parsed.Equal(a) || !bytes.Equal(parsed.Keys(), a.Keys()) {
		t.Errorf("two roots did not come back: %v", err)
	}
	client := refresh(t, a, Credentials{}, shop, epoch.Add(120*day))
	for want, stored := range map[string][2][]byte{
		"at least one":   {nil, nil},
		"one PEM key":    {a.Bundle(), a.roots[0].keyPEM},
		"does not match": {a.roots[0].certificatePEM(), a.roots[1].keyPEM},
		"not a CA":       {client.Certificate, client.Key},
	} {
		if _, err := ParseAuthority(stored[0], stored[1], day); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, have %v", want, err)
		}
	}
}
