package gateway

import (
	"k8s.io/apimachinery/pkg/types"

	"gatehouse.dev/gatehouse/pkg/internal/dependencies"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// readerFor returns a reader whose reads become dependencies of the Gateway.
func (c *Controller) readerFor(gateway types.NamespacedName) dependencies.Reader {
	return dependencies.NewReader(c.listers, func(ref translate.Ref) { c.dependencies.Track(gateway, ref) })
}

func (c *Controller) untrackedReader() dependencies.Reader {
	return dependencies.NewReader(c.listers, nil)
}

func (c *Controller) selector(reader dependencies.Reader) gatewayplan.Selector {
	return gatewayplan.Selector{ControllerName: c.config.ControllerName, Listers: reader}
}
