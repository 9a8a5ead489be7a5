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

	"gatehouse.dev/gatehouse/pkg/agent"
	"gatehouse.dev/gatehouse/pkg/version"
)

func main() {
	config := agent.DefaultConfig()
	config.Logger = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	flag.StringVar(&config.SocketDir, "socket-dir", config.SocketDir, "Directory of the Unix sockets that the agent shares with Envoy.")
	flag.StringVar(&config.SecretDir, "secret-dir", config.SecretDir, "Directory where the instance's Secret is mounted.")
	flag.StringVar(&config.Listen, "listen", config.Listen, "Address on which to serve Envoy's preStop hook.")
	flag.DurationVar(&config.DrainTimeout, "drain-timeout", config.DrainTimeout,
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
