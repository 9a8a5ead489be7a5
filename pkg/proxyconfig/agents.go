package proxyconfig

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// An Availability says whether the ready proxies can use a store, a provider or an OpenID Connect client.
type Availability struct {
	// Known is true if there is a problem, or if every ready proxy has reported a success.
	Known   bool
	Problem string
}

// AgentState is what the agents of the ready pods have reported.
type AgentState struct {
	// OldPods counts those whose agent is that of release v0.1.0.
	OldPods int
	// Reconnecting is true while a missing report may only mean that an agent has yet to reach a new leader.
	Reconnecting bool
	// Store is nil if the instance uses none.
	Store *Availability
	// byID has an entry for each ID that an agent has reported.
	byID map[string]Availability
}

// Of returns the availability of the provider or the client with the report ID.
func (s AgentState) Of(id string) Availability { return s.byID[id] }

// Equal reports whether both states give the same answers.
func (s AgentState) Equal(other AgentState) bool {
	sameStore := s.Store == other.Store || s.Store != nil && other.Store != nil && *s.Store == *other.Store
	return s.OldPods == other.OldPods && s.Reconnecting == other.Reconnecting && sameStore && maps.Equal(s.byID, other.byID)
}

// syncAgents sends the agents their settings. It returns the settings for the Secret, or nil, and what the agents have reported.
func (c *config) syncAgents(in Input, published bool, proxies *xds.State) (toSave []byte, state AgentState) {
	var needs model.AgentNeeds
	if in.Source.Gateway != nil {
		needs = in.Source.Gateway.Agents
	}
	saved := proxypod.AgentSettings{Replicas: in.Replicas, Store: needs.Store}
	if !published {
		// A hold keeps the store too. Whoever can write the Secret can already change the instance's proxies.
		saved = proxypod.AgentSettings{}
		_ = json.Unmarshal(in.Stored.AgentSettings, &saved) // damaged settings count as none
		saved.Providers = nil
		needs.StoreProblem = ""
		toSave = in.Stored.AgentSettings
	} else if needs.SharesLimits || needs.Store != nil || len(needs.Providers) > 0 {
		toSave, _ = json.Marshal(saved) // it has only strings and numbers
	}

	state = AgentState{Reconnecting: in.Reconnecting}
	if proxies != nil {
		group := c.group.Load()
		live := saved
		live.Providers = needs.Providers
		if ready := countReady(in.Pods); ready > 0 {
			live.Replicas = ready
		}
		group.SetAgentSettings(live)
		state.addReports(in.Pods, proxies.OldAgents, group.Reports())
	}
	switch {
	case needs.StoreProblem != "":
		state.Store = &Availability{Known: true, Problem: needs.StoreProblem}
	case saved.Store != nil:
		state.Store = new(state.Of(saved.Store.ReportID()))
	}
	return toSave, state
}

// addReports takes each problem from the oldest pod that has it, so that the text stays the same.
func (s *AgentState) addReports(pods []Pod, oldAgents []string, reports map[string]proxypod.Report) {
	successes := map[string]int{}
	for _, pod := range pods {
		if !pod.Ready {
			continue
		}
		if slices.Contains(oldAgents, pod.Name) {
			s.OldPods++
		}
		for _, finding := range reports[pod.Name].Findings {
			if s.byID == nil {
				s.byID = map[string]Availability{}
			}
			if finding.Problem == "" {
				successes[finding.ID]++
			} else if !s.byID[finding.ID].Known {
				s.byID[finding.ID] = Availability{Known: true, Problem: fmt.Sprintf("pod %s reports: %s", pod.Name, finding.Problem)}
			}
		}
	}
	for id, count := range successes {
		if !s.byID[id].Known && count >= countReady(pods) {
			s.byID[id] = Availability{Known: true}
		}
	}
}
