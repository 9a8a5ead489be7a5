// Command health reads an object's JSON and prints its health according to kstatus, Flux and Argo CD.
// Its argument is the directory with the health checks for the last two. It is a separate module, because kstatus needs controller-runtime.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/google/cel-go/cel"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func read[T any](name string) (patch T) {
	err := yaml.Unmarshal(must(os.ReadFile(filepath.Join(os.Args[1], name))), &patch)
	return must(patch, err)
}

func main() {
	object := &unstructured.Unstructured{}
	must(object, object.UnmarshalJSON(must(io.ReadAll(os.Stdin))))
	fmt.Printf("kstatus=%s flux=%s argo=%s", must(status.Compute(object)).Status, flux(object), argo(object))
}

func flux(object *unstructured.Unstructured) status.Status {
	type patch struct {
		Spec struct {
			HealthCheckExprs []struct{ Failed, Current string }
		}
	}
	environment := must(cel.NewEnv())
	holds := func(expression string) bool {
		parsed, issues := environment.Parse(expression)
		value, _, err := must(environment.Program(must(parsed, issues.Err()))).Eval(object.Object)
		return must(value, err).Value().(bool)
	}
	switch check := read[*patch]("flux-kustomization.yaml").Spec.HealthCheckExprs[0]; {
	case holds(check.Failed):
		return status.FailedStatus
	case holds(check.Current):
		return status.CurrentStatus
	}
	return status.InProgressStatus
}

// argo runs the health check in the same Lua interpreter as Argo CD.
func argo(object *unstructured.Unstructured) string {
	script := read[*struct{ Data map[string]string }]("argocd-cm.yaml").Data["resource.customizations.health.gatehouse.dev_GatewayInstance"]
	state := lua.NewState()
	defer state.Close()
	state.SetGlobal("obj", asLua(state, object.Object))
	return must(state, state.DoString(script)).GetField(state.Get(-1), "status").String()
}

func asLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch v := value.(type) {
	case string:
		return lua.LString(v)
	case int64:
		return lua.LNumber(v)
	case bool:
		return lua.LBool(v)
	case []any:
		for _, item := range v {
			table.Append(asLua(state, item))
		}
	case map[string]any:
		for key, item := range v {
			table.RawSetString(key, asLua(state, item))
		}
	}
	return table
}
