package envoy

import (
	"math"
	"time"

	overloadv3 "github.com/envoyproxy/go-control-plane/envoy/config/overload/v3"
	connectionsv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/resource_monitors/downstream_connections/v3"
	heapv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/resource_monitors/fixed_heap/v3"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	heapMonitor    = "envoy.resource_monitors.fixed_heap"
	maxConnections = 50_000

	// memoryPlaceholder is replaced by Process.MemoryBytes once the bootstrap is JSON. Only the kubelet knows the real limit,
	// because an admission webhook may have changed it.
	memoryPlaceholder uint64 = math.MaxUint64
)

// overloadManager sheds load before the kernel kills Envoy for exceeding its memory limit.
func (b *builder) overloadManager() *overloadv3.OverloadManager {
	return &overloadv3.OverloadManager{
		RefreshInterval: durationpb.New(250 * time.Millisecond),
		ResourceMonitors: []*overloadv3.ResourceMonitor{
			b.monitor(heapMonitor, &heapv3.FixedHeapConfig{MaxHeapSizeBytes: memoryPlaceholder}),
			b.monitor("envoy.resource_monitors.global_downstream_max_connections",
				&connectionsv3.DownstreamConnectionsConfig{MaxActiveDownstreamConnections: maxConnections}),
		},
		Actions: []*overloadv3.OverloadAction{
			heapAction(0.75, "envoy.overload_actions.shrink_heap"),
			heapAction(0.80, "envoy.overload_actions.disable_http_keepalive"),
			heapAction(0.85, "envoy.overload_actions.stop_accepting_requests"),
			heapAction(0.90, "envoy.overload_actions.stop_accepting_connections"),
		},
	}
}

func (b *builder) monitor(name string, config validatable) *overloadv3.ResourceMonitor {
	return &overloadv3.ResourceMonitor{Name: name, ConfigType: &overloadv3.ResourceMonitor_TypedConfig{TypedConfig: b.pack(config)}}
}

func heapAction(share float64, action string) *overloadv3.OverloadAction {
	return &overloadv3.OverloadAction{Name: action, Triggers: []*overloadv3.Trigger{{
		Name:         heapMonitor,
		TriggerOneof: &overloadv3.Trigger_Threshold{Threshold: &overloadv3.ThresholdTrigger{Value: share}},
	}}}
}
