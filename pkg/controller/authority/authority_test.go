package authority

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/controller"
	"gatehouse.dev/gatehouse/pkg/pki"
)

const (
	namespace = "operator"
	lifetime  = 3 * time.Hour
	// A root is valid for four lifetimes, and is renewed after a third of that.
	renewalAge = 4 * time.Hour
)

var errInjected = errors.New("injected failure")

func newController(client *fake.Clientset) *Controller {
	return New(Config{
		Client: client, Namespace: namespace, Lifetime: lifetime,
		Queue: controller.Options{RetryBase: time.Second, RetryMax: time.Second, RetryQPS: 10, RetryBurst: 10},
	})
}

func newCA(t *testing.T, age time.Duration) *pki.Authority {
	t.Helper()
	ca, err := pki.NewAuthority(lifetime, time.Now().Add(-age))
	if err != nil {
		t.Fatal(err)
	}
	return ca
}

func secretWith(bundle, keys []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "gatehouse-ca"},
		Data:       map[string][]byte{"ca.crt": bundle, "ca.key": keys},
	}
}

func secretOf(ca *pki.Authority) *corev1.Secret { return secretWith(ca.Bundle(), ca.Keys()) }

func storedCA(t *testing.T, client *fake.Clientset) *pki.Authority {
	t.Helper()
	secret, err := client.CoreV1().Secrets(namespace).Get(t.Context(), "gatehouse-ca", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	ca, err := pki.ParseAuthority(secret.Data["ca.crt"], secret.Data["ca.key"], lifetime)
	if err != nil {
		t.Fatal(err)
	}
	return ca
}

func countRoots(ca *pki.Authority) int { return bytes.Count(ca.Bundle(), []byte("BEGIN CERTIFICATE")) }

func writes(client *fake.Clientset) string {
	var verbs []string
	for _, action := range client.Actions() {
		if verb := action.GetVerb(); verb != "get" && verb != "list" && verb != "watch" {
			verbs = append(verbs, verb)
		}
	}
	return strings.Join(verbs, " ")
}

func TestSync(t *testing.T) {
	valid := newCA(t, 0)
	other := newCA(t, 0)
	due := newCA(t, renewalAge+time.Minute)
	invalid := secretWith(valid.Bundle(), []byte("not PEM"))

	for name, c := range map[string]struct {
		stored   *corev1.Secret
		inMemory *pki.Authority
		failVerb string

		wantWrites string
		wantRoots  int
		// wantKept is the CA whose root must still be trusted.
		wantKept    *pki.Authority
		wantChanged bool
	}{
		"no Secret":                {wantWrites: "create", wantRoots: 1, wantChanged: true},
		"valid":                    {stored: secretOf(valid), wantRoots: 1, wantKept: valid, wantChanged: true},
		"valid and already in use": {stored: secretOf(valid), inMemory: valid, wantRoots: 1, wantKept: valid},
		"replaced while leading":   {stored: secretOf(other), inMemory: valid, wantRoots: 1, wantKept: other, wantChanged: true},
		"invalid":                  {stored: invalid, wantWrites: "update", wantRoots: 1, wantChanged: true},
		"invalid while leading":    {stored: invalid, inMemory: valid, wantWrites: "update", wantRoots: 1, wantKept: valid},
		"deleted while leading":    {inMemory: valid, wantWrites: "create", wantRoots: 1, wantKept: valid},
		"due for renewal":          {stored: secretOf(due), wantWrites: "update", wantRoots: 2, wantKept: due, wantChanged: true},
		"expired":                  {stored: secretOf(newCA(t, 5*lifetime)), wantWrites: "update", wantRoots: 1, wantChanged: true},
		"the read fails":           {stored: secretOf(valid), failVerb: "get"},
		"the create fails":         {failVerb: "create", wantWrites: "create"},
		"the renewal fails":        {stored: secretOf(due), inMemory: due, failVerb: "update", wantWrites: "update"},
	} {
		t.Run(name, func(t *testing.T) {
			client := fake.NewClientset()
			if c.stored != nil {
				client = fake.NewClientset(c.stored)
			}
			client.PrependReactor(c.failVerb, "secrets", func(clienttesting.Action) (bool, runtime.Object, error) {
				return true, nil, errInjected
			})
			changed := false
			ctrl := newController(client)
			ctrl.changed = func() { changed = true }
			ctrl.current.Store(c.inMemory)

			err := ctrl.syncHandler(t.Context(), cache.NewObjectName(namespace, secretName))

			if got := writes(client); got != c.wantWrites {
				t.Errorf("got writes %q, want %q", got, c.wantWrites)
			}
			if changed != c.wantChanged {
				t.Errorf("reported a change: %v, want %v", changed, c.wantChanged)
			}
			if c.failVerb != "" {
				if !errors.Is(err, errInjected) {
					t.Errorf("got error %v, want the injected one", err)
				}
				if ctrl.Current() != c.inMemory {
					t.Error("the controller uses a CA that is not stored")
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			stored := storedCA(t, client)
			if !stored.Equal(ctrl.Current()) {
				t.Error("the CA in use is not the stored one")
			}
			if got := countRoots(stored); got != c.wantRoots {
				t.Errorf("got %d roots, want %d", got, c.wantRoots)
			}
			if c.wantKept != nil && !bytes.Contains(stored.Bundle(), c.wantKept.Bundle()) {
				t.Error("the existing root is no longer trusted")
			}
		})
	}
}

// This test runs on synctest's fake clock, so its sleep takes no real time.
func TestRunRestoresAndRenews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset()
		secrets := client.CoreV1().Secrets(namespace)
		ctrl := newController(client)
		var changes atomic.Int32
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		result := make(chan error, 1)
		go func() { result <- ctrl.Run(ctx, func() { changes.Add(1) }) }()
		synctest.Wait()
		first := storedCA(t, client)

		if err := secrets.Delete(ctx, secretName, metav1.DeleteOptions{}); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		if !storedCA(t, client).Equal(first) {
			t.Error("a deleted Secret was restored with another CA")
		}

		if _, err := secrets.Update(ctx, secretWith(nil, nil), metav1.UpdateOptions{}); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		if !storedCA(t, client).Equal(first) {
			t.Error("an emptied Secret was restored with another CA")
		}

		time.Sleep(renewalAge + time.Second)
		if got := countRoots(storedCA(t, client)); got != 2 {
			t.Errorf("got %d roots after the renewal time, want 2", got)
		}
		if got := changes.Load(); got != 2 {
			t.Errorf("got %d changes, want the creation and the renewal", got)
		}
		cancel()
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
}
