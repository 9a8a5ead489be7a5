package main

import (
	"context"
	"fmt"
	"net"

	"gatehouse.dev/gatehouse/pkg/controller/authority"
	"gatehouse.dev/gatehouse/pkg/manager"
	"gatehouse.dev/gatehouse/pkg/webhook"
)

const webhookPort = 9443

// webhookComponents returns what every replica runs for the admission webhook, and what only the leader does.
func webhookComponents(config webhook.Config, authorityConfig authority.Config) (everywhere, onLeader []manager.Component, err error) {
	ca := &authority.Follower{Config: authorityConfig}
	config.Authority = ca.Current
	registrar := webhook.NewRegistrar(config.Kube, config.Namespace, ca.Current, authorityConfig.Queue)
	ca.Changed = registrar.Enqueue
	server, err := webhook.New(config)
	serve := func(ctx context.Context, started func()) error {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf(":%d", webhookPort))
		if err != nil {
			return err
		}
		started()
		return server.Serve(ctx, listener)
	}
	everywhere = []manager.Component{{Name: "the webhook's CA", Run: ca.Run}, {Name: "webhook", Run: serve}}
	return everywhere, []manager.Component{{Name: "the webhook's configuration", Run: registrar.Run}}, err
}
