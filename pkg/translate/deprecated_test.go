package translate_test

import (
	"testing"
	"time"

	"gatehouse.dev/gatehouse/pkg/translate"
)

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
