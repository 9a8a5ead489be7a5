package xds

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// This file has both ends of the stream on which the operator sends an agent its settings, and the agent sends back reports.
// Each message is JSON in a BytesValue.

// These limit the memory that the holder of one instance's certificate can make the operator use.
const (
	maxFindings     = 1024
	maxProblemBytes = 300
	// maxGroupFindings is for all the streams of one instance together.
	maxGroupFindings = 16 * maxFindings
)

const agentServiceName = "gatehouse.v1.Agent"

var followStream = grpc.StreamDesc{StreamName: "Follow", ServerStreams: true, ClientStreams: true}

// AgentSettings are what SetAgentSettings sends.
type AgentSettings = proxypod.AgentSettings

// An agentStream is one agent's stream. The ProxyGroup's mutex protects report.
type agentStream struct {
	wake   chan struct{}
	opened time.Time
	report proxypod.Report
}

// SetAgentSettings sends the settings to the agents that follow them.
func (g *ProxyGroup) SetAgentSettings(settings AgentSettings) {
	encoded, _ := json.Marshal(settings) // it has only strings and numbers
	g.mu.Lock()
	defer g.mu.Unlock()
	if bytes.Equal(encoded, g.agentSettings) {
		return
	}
	g.agentSettings = encoded
	for agent := range g.agents {
		select {
		case agent.wake <- struct{}{}:
		default:
		}
	}
}

// Reports returns the last report of each connected agent, by the name of its pod.
func (g *ProxyGroup) Reports() map[string]proxypod.Report {
	g.mu.Lock()
	defer g.mu.Unlock()
	// The old stream of a restarted agent can stay open for a while beside its new one.
	oldestFirst := slices.SortedFunc(maps.Keys(g.agents), func(a, b *agentStream) int { return a.opened.Compare(b.opened) })
	reports := map[string]proxypod.Report{}
	for _, agent := range oldestFirst {
		reports[agent.report.Pod] = agent.report
	}
	return reports
}

func registerAgentService(server *grpc.Server, find func(context.Context) (*ProxyGroup, error)) {
	stream := followStream
	stream.Handler = func(_ any, stream grpc.ServerStream) error {
		group, err := find(stream.Context())
		if err != nil {
			return status.Error(codes.PermissionDenied, err.Error())
		}
		return group.serveAgent(stream)
	}
	server.RegisterService(&grpc.ServiceDesc{ServiceName: agentServiceName, Streams: []grpc.StreamDesc{stream}}, nil)
}

func (g *ProxyGroup) serveAgent(stream grpc.ServerStream) error {
	agent := &agentStream{wake: make(chan struct{}, 1), opened: time.Now()}
	if !g.addAgent(agent) {
		return status.Errorf(codes.ResourceExhausted, "an instance may have at most %d proxies", maxSessions)
	}
	defer g.removeAgent(agent)
	failed := make(chan error, 1)
	go func() { failed <- receiveJSON(stream, func(report proxypod.Report) { g.recordReport(agent, report) }) }()
	for {
		g.mu.Lock()
		settings := g.agentSettings
		g.mu.Unlock()
		if settings != nil {
			if err := stream.SendMsg(wrapperspb.Bytes(settings)); err != nil {
				return err
			}
		}
		select {
		case <-agent.wake:
		case err := <-failed:
			return err
		case <-g.closed:
			return status.Error(codes.NotFound, "the instance is no longer served")
		}
	}
}

func (g *ProxyGroup) addAgent(agent *agentStream) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.agents) >= maxSessions {
		return false
	}
	g.agents[agent] = struct{}{}
	return true
}

func (g *ProxyGroup) removeAgent(agent *agentStream) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.agents, agent)
	g.observer.Changed()
}

func (g *ProxyGroup) recordReport(agent *agentStream, report proxypod.Report) {
	shorten := func(text string, limit int) string {
		return strings.Clone(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
	}
	report.Pod = shorten(report.Pod, maxNameBytes)
	report.Findings = slices.Clone(report.Findings[:min(len(report.Findings), maxFindings)])
	for i, finding := range report.Findings {
		report.Findings[i] = proxypod.Finding{ID: shorten(finding.ID, 64), Problem: shorten(finding.Problem, maxProblemBytes)}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	room := maxGroupFindings + len(agent.report.Findings)
	for other := range g.agents {
		room -= len(other.report.Findings)
	}
	if len(report.Findings) > room {
		report.Findings = nil
	}
	agent.report = report
	g.observer.Changed()
}

// receiveJSON passes on each message until the stream ends.
func receiveJSON[T proxypod.Report | proxypod.AgentSettings](stream interface{ RecvMsg(any) error }, received func(T)) error {
	for {
		message := &wrapperspb.BytesValue{}
		if err := stream.RecvMsg(message); err != nil {
			return err
		}
		var value T
		if err := json.Unmarshal(message.GetValue(), &value); err != nil {
			return status.Error(codes.InvalidArgument, err.Error())
		}
		received(value)
	}
}

// A Follower is the agent's end of the stream.
type Follower struct {
	stream grpc.ClientStream
}

// Follow opens a stream that lasts until the context ends.
func Follow(ctx context.Context, conn *grpc.ClientConn) (*Follower, error) {
	stream, err := conn.NewStream(ctx, &followStream, "/"+agentServiceName+"/"+followStream.StreamName)
	return &Follower{stream: stream}, err
}

// Receive passes on each version of the settings until the stream ends.
func (f *Follower) Receive(received func(proxypod.AgentSettings)) error {
	return receiveJSON(f.stream, received)
}

// Send replaces the agent's report.
func (f *Follower) Send(report proxypod.Report) error {
	encoded, err := json.Marshal(report)
	if err != nil {
		return err
	}
	return f.stream.SendMsg(wrapperspb.Bytes(encoded))
}
