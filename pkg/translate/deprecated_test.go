package translate_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"gatehouse.dev/gatehouse/pkg/translate"
)

func TestServicePortFindsOnlyTCPPorts(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 53, Protocol: corev1.ProtocolUDP}, {Name: "tcp", Port: 53}}}}
	if port, found := translate.ServicePort(service, 53); !found || port.Name != "tcp" {
		t.Errorf("got %+v", port)
	}
}

func TestTranslatorPassesOnItsPreviousResult(t *testing.T) {
	cluster := newCluster(httpGateway, httpRoute("web", "{name: a, port: 80}"))
	inventory := translate.NewInventory(cluster.Objects)
	now := time.Now()

	var translator translate.Translator
	first := translator.Gateway(cluster.Gateway(), inventory, now)
	translator.KeepRoutes()
	second := translator.Gateway(cluster.Gateway(), inventory, now)

	checkSameResult(t, second, cluster.Translate(now))
	if rulesOf(first)["HTTPRoute/ns/web/0"] != rulesOf(second)["HTTPRoute/ns/web/0"] {
		t.Error("the unchanged route was not reused")
	}
}
