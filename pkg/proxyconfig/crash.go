package proxyconfig

import (
	"fmt"
	"slices"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// An Exit describes how a pod's Envoy container last crashed or was OOM-killed.
type Exit struct {
	// ContainerID tells one exit from the next. It is empty if there has been none.
	ContainerID string
	Reason      string
	Code        int32
}

// crashes is what a config knows about the deaths of Envoy.
type crashes struct {
	// latest is the value of status.crash.
	latest *v1alpha1.CrashStatus
	// inherited is true if latest comes from another leader, and no canary has been started for it.
	inherited bool
	// seen has the container ID of each pod's last exit. It is nil before the first Sync.
	seen map[string]string
}

// inheritCrash takes over the crash that the last leader recorded. An operator outside the cluster could never see it end.
func (c *config) inheritCrash(stored Stored, outsideCluster bool) {
	if c.crashes.seen != nil {
		return
	}
	c.crashes.seen = map[string]string{}
	if stored.Crash == nil || outsideCluster {
		return
	}
	c.crashes.latest = stored.Crash
	c.crashes.inherited = true
	if stored.Rejection != nil && stored.Crash.ConfigVersion == stored.Version {
		c.rejectingTemplate = stored.Crash.PodTemplateHash
	}
}

// resumeCanary must be called before the proxies are offered a new configuration.
func (c *config) resumeCanary(group *xds.ProxyGroup) {
	if c.crashes.inherited {
		c.crashes.inherited = false
		group.StartCanary(c.crashes.latest.Pod, xds.Suspect{}, nil)
	}
}

// handleExits blames each new exit on the configuration that Envoy had, unless a proxy has survived that one.
// Any one exit may have another cause, so the first only makes its pod the canary. The canary's next exit is a rejection.
func (c *config) handleExits(pods []Pod, r *restrictor) {
	group := c.group.Load()
	seen := c.crashes.seen
	c.crashes.seen = map[string]string{}
	for _, pod := range pods {
		if pod.LastExit.ContainerID == "" {
			continue
		}
		c.crashes.seen[pod.Name] = pod.LastExit.ContainerID
		if group == nil || pod.Terminating || pod.LastExit.ContainerID == seen[pod.Name] {
			continue
		}
		if suspect, found := group.PopSuspect(pod.Name); found {
			c.handleCrash(group, pod, suspect, r)
		}
	}
	if group == nil || c.crashes.latest == nil || c.crashes.inherited {
		return
	}
	state := group.State()
	if state.Canary == "" {
		c.crashes.latest = nil
	} else {
		group.MoveCanary(chooseCanary(pods, &state))
	}
}

func (c *config) handleCrash(group *xds.ProxyGroup, pod Pod, suspect xds.Suspect, r *restrictor) {
	crash := &v1alpha1.CrashStatus{
		ConfigVersion:   suspect.Version,
		Pod:             pod.Name,
		PodTemplateHash: pod.TemplateHash,
		Reason:          pod.LastExit.Reason,
		ExitCode:        pod.LastExit.Code,
	}
	switch state := group.State(); state.Canary {
	case "":
		// The last survived configuration may have a key that no proxy accepts any longer, so it is restricted before it is sent.
		group.AmendFallbacks(func(fallback *xds.Snapshot) *xds.Snapshot { return r.restrictQuietly(fallback, state.Desired) })
		// A new instance has survived nothing yet. What was saved before it had pods is then the only other configuration.
		var saved *xds.Snapshot
		if state.Survived == nil && c.saved.Version() != suspect.Version {
			saved = r.restrictQuietly(c.saved, state.Desired)
		}
		group.StartCanary(pod.Name, suspect, saved)
	case pod.Name:
		if group.RejectSuspect(suspect, crashMessage(crash)) {
			c.rejectingTemplate = pod.TemplateHash
		}
	default:
		return
	}
	c.crashes.latest = crash
	c.crashes.inherited = false
}

func crashMessage(crash *v1alpha1.CrashStatus) string {
	message := fmt.Sprintf("it keeps dying on the configuration, last in pod %s with exit code %d (%s)", crash.Pod, crash.ExitCode, crash.Reason)
	if crash.Reason == "OOMKilled" {
		message += ". Raise spec.pod.resources.limits.memory, or make the configuration smaller"
	}
	return message
}

// chooseCanary keeps the canary for as long as it can run, and then chooses the newest pod, which is usually its replacement.
func chooseCanary(pods []Pod, state *xds.State) string {
	_, connected := state.Proxies[state.Canary]
	canRun := func(pod Pod) bool { return !pod.Terminating && !pod.CannotStart }
	if connected || slices.ContainsFunc(pods, func(pod Pod) bool { return pod.Name == state.Canary && canRun(pod) }) {
		return state.Canary
	}
	for _, pod := range slices.Backward(pods) {
		if canRun(pod) {
			return pod.Name
		}
	}
	return state.Canary
}
