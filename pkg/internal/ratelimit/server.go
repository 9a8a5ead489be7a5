package ratelimit

import (
	"context"
	"encoding/json"
	"math"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	rpcstatus "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	cleanupInterval = time.Minute
	// windowBytes is a fixed flow control window. With a dynamic one, gRPC sends a ping for nearly every call.
	windowBytes = 1 << 20
	// streamWorkers are reused between calls, because growing a new goroutine's stack costs more than counting.
	streamWorkers = 4
)

// Serve counts the requests that Envoy reports on the listener, until the context ends.
func Serve(ctx context.Context, listener net.Listener) error {
	counts := newCounters(maxSize)
	server := grpc.NewServer(
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		grpc.NumStreamWorkers(streamWorkers),
	)
	authv3.RegisterAuthorizationServer(server, &service{counters: counts})

	var running sync.WaitGroup
	defer running.Wait()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() {
		defer server.Stop()
		cleanUp(serving, counts)
	})
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func cleanUp(ctx context.Context, counts *counters) {
	ticker := time.NewTicker(cleanupInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			counts.removeFull()
		}
	}
}

type service struct {
	authv3.UnimplementedAuthorizationServer
	counters *counters
}

// Check counts one request. After an error, Envoy counts the request itself.
func (s *service) Check(ctx context.Context, request *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	attributes := request.GetAttributes()
	var query proxypod.LimitQuery
	if err := json.Unmarshal([]byte(attributes.GetContextExtensions()[proxypod.LimitQueryExtension]), &query); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "reading the context extension %q: %v", proxypod.LimitQueryExtension, err)
	}
	routes := callMetadata(ctx, proxypod.RoutesMetadata)
	hits := make([]hit, 0, len(query.Limits))
	for _, l := range query.Limits {
		if l.Requests == 0 || l.Seconds == 0 {
			return nil, status.Errorf(codes.InvalidArgument, "the limit %q has no rate", l.Name)
		}
		h := hit{limit: limitKey{
			namespace: l.Namespace,
			routes:    routes,
			name:      l.Name,
			requests:  l.Requests,
			period:    time.Duration(l.Seconds) * time.Second,
		}}
		switch {
		case l.ByAddress:
			h.client = callMetadata(ctx, proxypod.ClientAddressMetadata)
		case l.Header != "":
			h.client = requestHeader(attributes, l.Header)
		}
		hits = append(hits, h)
	}
	return &authv3.CheckResponse{
		Status:          &rpcstatus.Status{Code: int32(codes.OK)},
		DynamicMetadata: &structpb.Struct{Fields: map[string]*structpb.Value{query.ResultKey: result(s.counters.take(hits))}},
	}, nil
}

func callMetadata(ctx context.Context, key string) string {
	return strings.Join(metadata.ValueFromIncomingContext(ctx, key), ",")
}

func requestHeader(attributes *authv3.AttributeContext, name string) string {
	for _, header := range attributes.GetRequest().GetHttp().GetHeaderMap().GetHeaders() {
		if header.GetKey() == name {
			return string(header.GetRawValue())
		}
	}
	return ""
}

func result(wait time.Duration) *structpb.Value {
	fields := map[string]*structpb.Value{proxypod.CountedField: structpb.NewStringValue(proxypod.ResultTrue)}
	if wait > 0 {
		fields[proxypod.RefusedField] = structpb.NewStringValue(proxypod.ResultTrue)
		fields[proxypod.RetryAfterField] = structpb.NewStringValue(strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: fields})
}
