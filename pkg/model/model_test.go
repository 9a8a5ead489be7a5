package model_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestBackendNameFormat(t *testing.T) {
	port := model.ServicePort{Namespace: "shop", Name: "basket", Port: 8080}
	for text, name := range map[string]model.BackendName{
		"shop/basket:8080":                {ServicePort: port},
		"shop/basket:8080/passthrough-1f": {ServicePort: port, Variant: "passthrough-1f"},
	} {
		if got := name.String(); got != text {
			t.Errorf("String returns %q, want %q", got, text)
		}
		if got, ok := model.ParseBackendName(text); !ok || got != name {
			t.Errorf("ParseBackendName(%q) returns %+v, %t", text, got, ok)
		}
	}
}

func TestParseBackendNameRejectsOtherClusters(t *testing.T) {
	for _, text := range []string{"", "missing", "basket:80", "shop/basket", "shop/basket:http", "shop/basket:65536", "shop/basket:80 standalone"} {
		if name, ok := model.ParseBackendName(text); ok {
			t.Errorf("ParseBackendName(%q) returns %+v", text, name)
		}
	}
}

func TestSecretIsRedacted(t *testing.T) {
	client := model.Client{Name: "partner", Key: "hunter2"}
	encoded, err := json.Marshal(client)
	if err != nil {
		t.Fatal(err)
	}
	var logged bytes.Buffer
	slog.New(slog.NewTextHandler(&logged, nil)).Info("client", "key", client.Key)

	outputs := []string{string(encoded), logged.String()}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x"} {
		outputs = append(outputs, fmt.Sprintf(verb, client))
	}
	for _, output := range outputs {
		if strings.Contains(output, "hunter2") || !strings.Contains(output, "[redacted]") {
			t.Errorf("the key is not redacted in %s", output)
		}
	}
}

func TestPlainPortMatchesEveryHost(t *testing.T) {
	port := model.PlainPort(80)
	hosts := port.Servers[0].Hosts
	if port.Number != 80 || port.Protocol != model.HTTP || len(hosts) != 1 || hosts[0].Names[0] != model.AnyHost || len(hosts[0].Routes) > 0 {
		t.Errorf("got %+v", port)
	}
}
