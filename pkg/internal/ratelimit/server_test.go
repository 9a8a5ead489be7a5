package ratelimit

import (
	"context"
	"net"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"gatehouse.dev/gatehouse/pkg/internal/outbound"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func TestServe(t *testing.T) {
	listener := listen(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- NewLimiter(outbound.Dialer{}).Serve(ctx, listener) }()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()

	// Pods keep their agent across an upgrade, so the queries are written out as later operators must send them.
	const (
		forAll    = `{"namespace": "a", "name": "all", "requests": 1, "seconds": 3600, "laterField": 1}`
		faster    = `{"namespace": "a", "name": "all", "requests": 1, "seconds": 1800}`
		byAddress = `{"namespace": "a", "name": "address", "requests": 1, "seconds": 3600, "byAddress": true}`
		byHeader  = `{"namespace": "a", "name": "header", "requests": 1, "seconds": 3600, "header": "x-h"}`
	)
	for i, step := range []struct {
		limit, routes, address, header string
		refused                        bool
		code                           codes.Code
	}{
		{limit: forAll, address: "1", header: "1"},
		{limit: forAll, address: "2", header: "2", refused: true},
		{limit: forAll, routes: "other"},
		{limit: faster},
		{limit: byAddress, address: "1"},
		{limit: byAddress, address: "1", header: "2", refused: true},
		{limit: byAddress, address: "2"},
		{limit: byHeader, header: "1"},
		{limit: byHeader, header: "1", address: "2", refused: true},
		{limit: byHeader, header: "2"},
		{limit: `{"name": "no rate"}`, code: codes.InvalidArgument},
		{limit: `not JSON`, code: codes.InvalidArgument},
	} {
		call := metadata.AppendToOutgoingContext(ctx, proxypod.RoutesMetadata, step.routes, proxypod.ClientAddressMetadata, step.address)
		response, err := authv3.NewAuthorizationClient(conn).Check(call, &authv3.CheckRequest{Attributes: &authv3.AttributeContext{
			ContextExtensions: map[string]string{proxypod.LimitQueryExtension: `{"resultKey": "key", "limits": [` + step.limit + `]}`},
			Request: &authv3.AttributeContext_Request{Http: &authv3.AttributeContext_HttpRequest{HeaderMap: &corev3.HeaderMap{
				Headers: []*corev3.HeaderValue{{Key: "x-other"}, {Key: "x-h", RawValue: []byte(step.header)}},
			}}},
		}})
		if status.Code(err) != step.code {
			t.Errorf("step %d: got the error %v", i, err)
		}
		if err != nil {
			continue
		}
		fields := response.GetDynamicMetadata().GetFields()["key"].GetStructValue().GetFields()
		if response.GetStatus().GetCode() != 0 || fields["counted"].GetStringValue() != "true" ||
			(fields["refused"].GetStringValue() == "true") != step.refused || (fields["retryAfter"] != nil) != step.refused {
			t.Errorf("step %d: got %v", i, response)
		}
	}

	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}

func TestServeFailsWithItsListener(t *testing.T) {
	listener := listen(t)
	listener.Close()
	if NewLimiter(outbound.Dialer{}).Serve(t.Context(), listener) == nil {
		t.Error("got no error")
	}
}

func TestRetryAfterIsRoundedUp(t *testing.T) {
	for wait, want := range map[time.Duration]string{time.Nanosecond: "1", time.Second: "1", 1001 * time.Millisecond: "2"} {
		if got := result(wait, quota{}).GetStructValue().GetFields()[proxypod.RetryAfterField].GetStringValue(); got != want {
			t.Errorf("%v gives %q, want %q", wait, got, want)
		}
	}
}
