package main

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// A node changes state after two checks, as in Azure's default, so the balancer lags by 5 to 10 seconds.
	checkInterval = 5 * time.Second
	// kubeProxyHealthPort is what clouds check if a Service has no healthCheckNodePort.
	kubeProxyHealthPort = 10256
)

const haproxyDefaults = `global
  maxconn 2000
  nbthread 1
defaults
  mode tcp
  retries 0
  timeout connect 3s
  timeout check 2s
  timeout client 1h
  timeout server 1h
  option httpchk GET /healthz
  default-server check inter %s fall 2 rise 2
`

func haproxyConfig(service *corev1.Service, nodes []*corev1.Node, addresses map[corev1.IPFamily]netip.Addr) string {
	var config strings.Builder
	fmt.Fprintf(&config, haproxyDefaults, checkInterval)
	nodes = slices.SortedFunc(slices.Values(nodes), func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	healthPort := cmp.Or(service.Spec.HealthCheckNodePort, kubeProxyHealthPort)
	for _, family := range service.Spec.IPFamilies {
		for _, port := range service.Spec.Ports {
			if port.Protocol != corev1.ProtocolTCP {
				continue
			}
			fmt.Fprintf(&config, "listen %s-%d\n  bind %s:%d\n", family, port.Port, addresses[family], port.Port)
			for _, node := range nodes {
				fmt.Fprintf(&config, "  server %s %s:%d addr %s port %d\n",
					node.Name, addressOf(node, family), port.NodePort, addressOf(node, corev1.IPv4Protocol), healthPort)
			}
		}
	}
	return config.String()
}

func addressOf(node *corev1.Node, family corev1.IPFamily) netip.Addr {
	for _, address := range node.Status.Addresses {
		if ip, err := netip.ParseAddr(address.Address); err == nil && ip.Is4() == (family == corev1.IPv4Protocol) {
			return ip
		}
	}
	return netip.Addr{}
}
