// Command gatehouse-agent is the sidecar that runs next to Envoy in every proxy pod.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"gatehouse.dev/gatehouse/pkg/agent"
	"gatehouse.dev/gatehouse/pkg/version"
)

func main() {
	config := agent.Config{Logger: slog.New(slog.NewJSONHandler(os.Stderr, nil))}
	// These defaults must equal the constants in pkg/internal/proxypod, which Go does not let a package outside pkg import.
	flag.StringVar(&config.SocketDir, "socket-dir", "/run/gatehouse", "Directory of the Unix sockets that the agent shares with Envoy.")
	flag.StringVar(&config.SecretDir, "secret-dir", "/etc/gatehouse", "Directory where the instance's Secret is mounted.")
	flag.StringVar(&config.Listen, "listen", ":19002", "Address on which to serve Envoy's preStop hook.")
	flag.DurationVar(&config.DrainTimeout, "drain-timeout", 30*time.Second,
		"How long to wait for requests in flight at shutdown.")
	printConfig := flag.Bool("print-config", false, "Print Envoy's current configuration as JSON, with secrets redacted, and exit.")
	printVersion := flag.Bool("version", false, "Print the version and exit.")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	var err error
	switch {
	case *printVersion:
		fmt.Println("gatehouse-agent", version.String())
	case *printConfig:
		err = agent.PrintConfig(ctx, config.SocketDir, os.Stdout)
	default:
		err = agent.Run(ctx, config)
	}
	stop()
	if err != nil {
		config.Logger.Error("The agent failed", "err", err)
		os.Exit(1)
	}
}
