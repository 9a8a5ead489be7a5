package instance

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/cache"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/children"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
)

// reconnectGrace is long enough for a proxy to notice a dead leader by its keepalives and to dial the new one.
const reconnectGrace = 15 * time.Second

// inReconnectGrace reports whether this leader is so new that the proxies may still be on their way to it.
func (c *Controller) inReconnectGrace() bool {
	return !c.config.outsideCluster() && time.Since(c.startedAt) < reconnectGrace
}

// syncConfig has the store build and serve the instance's Envoy configuration. The Service may be nil.
func (c *Controller) syncConfig(in syncContext, service *corev1.Service) proxyconfig.Result {
	input := configInput(in, service)
	input.Reconnecting = c.inReconnectGrace()
	result := c.configs.Sync(input)
	if input.Reconnecting && (result.Delivery.Acknowledged < result.Delivery.Ready || usesAgents(in.source)) {
		c.queue.AddAfter(cache.MetaObjectToName(in.instance), reconnectGrace-time.Since(c.startedAt))
	}
	return result
}

func configInput(in syncContext, service *corev1.Service) proxyconfig.Input {
	status := &in.instance.Status
	input := proxyconfig.Input{
		ID:       proxyconfig.IdentityOf(in.instance),
		Source:   in.source,
		Message:  in.instance.Spec.Message,
		Families: children.Families(service),
		Replicas: int(resources.Replicas(in.instance)),
		Pods:     proxyPods(in.pods),

		MayUseParts: mayUseParts(in),
		Stored: proxyconfig.Stored{
			Version:      status.ConfigVersion,
			Acknowledged: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionProgrammed),
			Rejection:    migrateRejection(status),
			Crash:        status.Crash,
			SavedConfig:  resources.DataOf(in.secret).Config,
			SavedParts:   in.parts.partsOf(resources.DataOf(in.secret).Config),
			SavedHash:    status.SavedHash,

			SavedIsOutdated: meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionSaved),

			AgentSettings: resources.DataOf(in.secret).Agent,
		},
	}
	switch {
	case in.instance.DeletionTimestamp != nil:
		input.Hold = proxyconfig.ReasonDeleting
	case in.instance.Spec.Paused:
		input.Hold = proxyconfig.ReasonPaused
	case service == nil:
		input.Hold = proxyconfig.ReasonServiceNotApplied
	}
	return input
}

// migrateRejection returns status.rejection. Release v0.1.0 had no such field, and marked a rollback only in a condition's message.
func migrateRejection(status *v1alpha1.GatewayInstanceStatus) *v1alpha1.RejectionStatus {
	programmed := findCondition(status.Conditions, v1alpha1.ConditionProgrammed)
	if status.Rejection != nil || programmed.Reason != v1alpha1.ReasonRejected {
		return status.Rejection
	}
	message, rolledBack := strings.CutPrefix(programmed.Message, "The proxies keep the last good configuration, since Envoy rejected this one: ")
	return &v1alpha1.RejectionStatus{Message: strings.TrimPrefix(message, "Envoy rejected the configuration: "), RolledBack: rolledBack}
}

func invalidConfigError(config proxyconfig.Result) error {
	if config.State.Reason != proxyconfig.ReasonInvalid {
		return nil
	}
	return permanentErrorf(v1alpha1.ReasonInvalid, "The configuration is not valid: %v", config.BuildError)
}

// reportedState completes the store's state with what only this controller knows: the Service, and the messages of the new status.
func reportedState(in syncContext, result syncResult, status *v1alpha1.GatewayInstanceStatus) proxyconfig.State {
	state := result.config.State
	state.Addresses = children.Addresses(result.service)
	if in.source.Kind == proxyconfig.SourceGateway && state.Reason != proxyconfig.ReasonDeleting && !infrastructureIsApplied(in, result) {
		state.Phase = proxyconfig.Held
		state.Reason = proxyconfig.ReasonServiceNotApplied
		if in.instance.Spec.Paused {
			state.Reason = proxyconfig.ReasonPaused
		}
	}

	messageOf := func(conditionType string) string { return findCondition(status.Conditions, conditionType).Message }
	switch state.Reason {
	case proxyconfig.ReasonDeleting:
		state.Message = "The instance is being deleted"
	case proxyconfig.ReasonPaused:
		state.Message = messageOf(v1alpha1.ConditionPaused)
	case proxyconfig.ReasonServiceNotApplied, proxyconfig.ReasonInvalid:
		state.Message = messageOf(v1alpha1.ConditionReconciled)
	case proxyconfig.ReasonNoReadyProxy:
		state.Message = messageOf(v1alpha1.ConditionProgrammed) + ". " + messageOf(v1alpha1.ConditionAvailable)
	default:
		state.Message = messageOf(v1alpha1.ConditionProgrammed)
	}
	return state
}

// infrastructureIsApplied reports whether the children have what the Gateway asks for.
func infrastructureIsApplied(in syncContext, result syncResult) bool {
	wanted := children.InfrastructureOf(in.source.Gateway)
	if result.service == nil || !resources.ForwardsPorts(in.instance, wanted.PortNumbers(), wanted.UDPPortNumbers(), result.service) {
		return false
	}
	if !in.instance.Spec.Paused {
		return true
	}
	return hashOf(children.NewBuilder(in.instance, wanted).Instance.Spec.Pod) == result.proxy.InputHash &&
		equality.Semantic.DeepEqual(result.service.Spec.ExternalIPs, wanted.Service.ExternalIPs)
}

// usesAgents reports whether a condition may depend on what the agents report.
func usesAgents(source proxyconfig.Source) bool {
	return source.Gateway != nil && (source.Gateway.Agents.Authenticates || source.Gateway.Agents.SharesLimits || source.Gateway.Agents.Store != nil)
}
