package resources

import "testing"

func TestSecret(t *testing.T) {
	instance := newInstance(t, "{}")
	data := SecretData{Certificate: []byte("c"), Key: []byte("k"), Bundle: []byte("b"), Operator: "host:1", Config: []byte("saved")}
	// The agents of earlier releases read these keys.
	want := map[string][]byte{
		"tls.crt": []byte("c"), "tls.key": []byte("k"), "ca.crt": []byte("b"), "operator": []byte("host:1"), "config": []byte("saved"),
	}

	secret := Secret(instance, nil, data)
	wantNewChild(t, secret.ObjectMeta, "shop-proxy")
	wantEqual(t, "data", secret.Data, want)
	wantEqual(t, "DataOf", DataOf(secret), data)
	wantEqual(t, "DataOf(nil)", DataOf(nil), SecretData{})
	wantEqual(t, "InstanceOfSecret", InstanceOfSecret(secret.Name), "shop")

	// The agent needs the key "operator" even if it is empty. It must not find an empty configuration.
	secret.Labels["other"] = "x"
	secret.Data["extra"] = []byte("x")
	data.Operator = ""
	data.Config = nil
	want["operator"] = nil
	delete(want, "config")
	updated := Secret(instance, secret, data)
	wantEqual(t, "updated data", updated.Data, want)
	wantEqual(t, "updated labels", updated.Labels, secret.Labels)
}
