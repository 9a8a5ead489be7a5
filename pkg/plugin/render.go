package plugin

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"gatehouse.dev/gatehouse/pkg/envoy"
)

// A rendering is the output of the render command for one instance.
type rendering struct {
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	Children  []metav1.Object `json:"children"`
	// Envoy holds the instance's xDS resources.
	Envoy []json.RawMessage `json:"envoy"`
}

func (p *plugin) renderCommand() *cobra.Command {
	return p.withManifests(&cobra.Command{
		Use:   "render -f FILES",
		Short: "Print each instance's children and Envoy configuration with secrets redacted, without a Kubernetes cluster",
	}, func(plan *plan) error {
		for _, f := range plan.findings() {
			p.printNotice("warning: %s", describeFinding(f))
		}
		all := []rendering{}
		for _, i := range plan.instances {
			r, err := render(i)
			if err != nil {
				return err
			}
			all = append(all, r)
		}
		if err := encode(p, all); err != nil || len(plan.Refusals) == 0 {
			return err
		}
		return fmt.Errorf("the output is incomplete because of %s in the files", countOf(len(plan.Refusals), "error"))
	})
}

func render(i plannedInstance) (r rendering, err error) {
	for _, child := range i.Objects {
		object := child.(runtime.Object)
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		if err != nil {
			return r, err
		}
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
		if secret, ok := child.(*corev1.Secret); ok {
			secret.StringData = map[string]string{}
			for key := range secret.Data {
				secret.StringData[key] = "[redacted]"
			}
			secret.Data = nil
		}
	}
	r = rendering{Namespace: i.Namespace, Name: i.Name, Children: i.Objects}
	r.Envoy, err = envoy.Redacted(i.Configuration.Live())
	return r, err
}
