package translate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/objects"
)

// The routes of each golden input come and go one by one: GRPCRoutes too, which a cache may show before it tells of them.
func TestKeptRoutesChangeNothingButTheCost(t *testing.T) {
	inputs, _ := filepath.Glob("testdata/*.yaml")
	kept := 0
	for n, input := range slices.Concat(inputs, inputs) {
		text, _ := os.ReadFile(input)
		all := objects.Parse(strings.TrimSpace(string(text)) + backends).Objects
		if n >= len(inputs) {
			all = slices.DeleteFunc(all, func(o metav1.Object) bool { return translate.RefTo(o).Kind == translate.KindGRPCRoute })
		}
		for i, object := range all {
			object.SetUID(types.UID(fmt.Sprint(i)))
		}
		var last, lastFresh *translate.Result
		gateway, now, seen := translate.OfType[*gatewayv1.Gateway](all)[0], time.Now(), map[*model.Rule]bool{}
		for i, object := range all {
			if len(translate.ParentsOfRoute(object)) == 0 {
				continue
			}
			inventory := translate.NewInventory(slices.Delete(slices.Clone(all), i, i+1))
			loaded := translate.Load(gateway, inventory)
			got, want := translate.Translate(loaded, last, now), translate.Translate(loaded, nil, now)
			if !reflect.DeepEqual(got.Ports, want.Ports) || !reflect.DeepEqual(got.Verdicts, want.Verdicts) {
				t.Errorf("%s without %s:\n%s\nwant\n%s", input, object.GetName(), describe(got), describe(want))
			}
			if last != nil && !reflect.DeepEqual(last.Ports, lastFresh.Ports) {
				t.Errorf("%s without %s: the result before it was changed", input, object.GetName())
			}
			last, lastFresh = got, want
			rules := rulesOf(got)
			for rule := range rules {
				if seen[rule] {
					kept++
				}
			}
			seen = rules
		}
	}
	if kept < 20 {
		t.Errorf("only %d rules were kept", kept)
	}
}

func rulesOf(result *translate.Result) map[*model.Rule]bool {
	rules := map[*model.Rule]bool{}
	for _, listener := range result.Outline().Listeners {
		for _, route := range listener.Routes {
			for _, match := range route.Matches {
				rules[match.Rule] = true
			}
		}
	}
	return rules
}
