package plugin

import (
	"fmt"

	networkingv1 "k8s.io/api/networking/v1"

	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/nginx"
	"gatehouse.dev/gatehouse/pkg/translate"
)

func describeIngressFinding(finding nginx.Finding) string {
	return fmt.Sprintf("%s: %s", finding.Key, finding.Message)
}

func (c *checker) checkIngresses(i plannedInstance) {
	if i.ingressProblem != nil {
		c.report(translate.RefTo(i.GatewayInstance), "%v", i.ingressProblem)
	}
	if i.ingresses == nil {
		return
	}
	c.reportIngressFindings(translate.RefTo(i.GatewayInstance), i.ingresses.Settings)
	for _, report := range i.ingresses.Reports {
		c.reportIngressFindings(translate.RefTo(report.Ingress), report.Findings)
	}
}

func (c *checker) reportIngressFindings(ref translate.Ref, findings []nginx.Finding) {
	for _, finding := range findings {
		if ingress.FailsRequests(finding) {
			c.report(ref, "%s", describeIngressFinding(finding))
		} else if finding.NeedsAttention() {
			c.warn(ref, describeIngressFinding(finding))
		}
	}
}

// checkIngressClass only warns about an Ingress of another class, because another controller may well serve it.
func (c *checker) checkIngressClass(object *networkingv1.Ingress) {
	ref := translate.RefTo(object)
	class := ingress.ClassOf(object)
	switch placement, served := c.placements[class]; {
	case !served && class == "":
		c.warn(ref, "it is not checked, because it names no class, and the files have no default IngressClass of Gatehouse")
	case !served:
		c.warn(ref, fmt.Sprintf("it is not checked, because its class is not Gatehouse's: add the IngressClass, or use --ingress-adopt-classes=%s", class))
	case placement.Problem != "":
		c.report(ref, "%s", placement.Problem)
	case !c.hasInstance(placement.Instance):
		c.report(ref, "GatewayInstance %s, which its class names, is not in the files", placement.Instance)
	}
}
