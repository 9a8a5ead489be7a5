package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
	"gatehouse.dev/gatehouse/pkg/internal/ratelimit"
	"gatehouse.dev/gatehouse/pkg/internal/signin"
	"gatehouse.dev/gatehouse/pkg/xds"
)

const (
	// mountInterval is how often a file of the mounted Secret is read again.
	mountInterval = time.Second
	// reportInterval is how often the findings are compared with those that the operator has.
	reportInterval = 250 * time.Millisecond
)

// A follower keeps the agent's settings current, and reports to the operator. See proxypod.AgentSettings.
type follower struct {
	pod     string
	dialer  operatorDialer
	limiter *ratelimit.Limiter
	signIn  *signin.Checker
	logger  *slog.Logger

	// mounted is the content of the file when it was last read.
	mounted   []byte
	providers []proxypod.Provider
}

// loadMounted applies the settings in the Secret if they have changed, and reports whether it has any.
func (f *follower) loadMounted(ctx context.Context) bool {
	data, _ := f.dialer.read(proxypod.AgentKey) // most instances have no such file
	if !bytes.Equal(data, f.mounted) {
		f.mounted = data
		var settings proxypod.AgentSettings
		if err := json.Unmarshal(data, &settings); err != nil && len(data) > 0 {
			f.logger.Error("Ignoring the agent's settings in the Secret, which are not valid JSON")
		} else {
			f.apply(ctx, settings)
		}
	}
	return len(data) > 0
}

func (f *follower) apply(ctx context.Context, settings proxypod.AgentSettings) {
	f.limiter.Configure(ctx, settings)
	f.providers = settings.Providers
}

func (f *follower) run(ctx context.Context) {
	for ctx.Err() == nil {
		if f.loadMounted(ctx) {
			if operator, err := f.dialer.dial(ctx); err == nil {
				f.logger.Info("The operator no longer sends the agent's settings", "cause", f.follow(ctx, operator))
			}
		}
		sleep(ctx, mountInterval)
	}
}

// follow applies the operator's settings and sends it reports, until the connection ends.
func (f *follower) follow(ctx context.Context, operator net.Conn) error {
	defer operator.Close()
	// The connection already has TLS. It is handed out once, so that gRPC does not reconnect by itself.
	accept := listenOnce(operator)
	accept.Close()
	conn, err := grpc.NewClient("passthrough:///operator",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return accept.Accept() }),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		// The settings list the providers with their CA certificates.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(16<<20)),
	)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	var receiving sync.WaitGroup
	defer receiving.Wait()
	streaming, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stream, err := xds.Follow(streaming, conn)
	if err != nil {
		return err
	}
	updates := make(chan proxypod.AgentSettings)
	receiving.Go(func() {
		stop(stream.Receive(func(settings proxypod.AgentSettings) {
			select {
			case updates <- settings:
			case <-streaming.Done():
			}
		}))
	})

	ticker := time.NewTicker(reportInterval)
	defer ticker.Stop()
	var reported []proxypod.Finding
	for {
		select {
		case <-streaming.Done():
			return context.Cause(streaming)
		case settings := <-updates:
			f.apply(ctx, settings)
			// The mounted Secret can lag, so only a later change of it may replace these settings.
			f.mounted, _ = f.dialer.read(proxypod.AgentKey)
		case <-ticker.C:
		}
		if findings := f.findings(); !slices.Equal(findings, reported) {
			reported = findings
			if err := stream.Send(proxypod.Report{Pod: f.pod, Findings: findings}); err != nil {
				return err
			}
		}
	}
}

func (f *follower) findings() []proxypod.Finding {
	findings := append(f.limiter.Findings(), f.signIn.Probe(f.providers)...)
	slices.SortFunc(findings, func(a, b proxypod.Finding) int { return strings.Compare(a.ID, b.ID) })
	return findings
}
