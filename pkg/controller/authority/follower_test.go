package authority

import (
	"bytes"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestAFollowerKeepsTheLastValidCA(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset()
		changes := 0
		started := false
		follower := &Follower{Config: Config{Client: client, Namespace: namespace, Lifetime: lifetime}, Changed: func() { changes++ }}
		go func() { _ = follower.Run(t.Context(), func() { started = true }) }()
		synctest.Wait()
		if !started || follower.Current() != nil {
			t.Fatalf("without a Secret, started is %t and the CA is %v", started, follower.Current())
		}

		second := newCA(t, 0)
		secrets := client.CoreV1().Secrets(namespace)
		if _, err := secrets.Create(t.Context(), secretOf(newCA(t, 0)), metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
		for _, secret := range []*corev1.Secret{secretOf(second), secretWith(second.Bundle(), []byte("not PEM"))} {
			synctest.Wait()
			if _, err := secrets.Update(t.Context(), secret, metav1.UpdateOptions{}); err != nil {
				t.Fatal(err)
			}
		}
		synctest.Wait()
		if changes != 2 || !bytes.Equal(follower.Current().Keys(), second.Keys()) {
			t.Errorf("after %d changes, the follower lacks the second CA", changes)
		}
	})
}
