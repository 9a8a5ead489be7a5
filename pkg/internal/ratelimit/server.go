package ratelimit

import (
	"context"
	"encoding/json"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	rpcstatus "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/internal/authz"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// maxCallBytes is low, because a call carries little more than a request's path and its counted headers.
const maxCallBytes = 64 << 10

// Serve counts the requests that Envoy reports on the listener, until the context ends.
func (l *Limiter) Serve(ctx context.Context, listener net.Listener) error {
	var running sync.WaitGroup
	defer running.Wait()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { cleanUp(serving, l.counters) })
	return authz.Serve(ctx, listener, &service{limiter: l}, grpc.MaxRecvMsgSize(maxCallBytes))
}

type service struct {
	authv3.UnimplementedAuthorizationServer
	limiter *Limiter
}

// Check counts one request. After an error, Envoy counts the request itself.
func (s *service) Check(ctx context.Context, request *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	attributes := request.GetAttributes()
	var query proxypod.LimitQuery
	if err := json.Unmarshal([]byte(attributes.GetContextExtensions()[proxypod.LimitQueryExtension]), &query); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "reading the context extension %q: %v", proxypod.LimitQueryExtension, err)
	}
	var own, shared []hit
	for _, l := range query.Limits {
		if l.Requests == 0 || l.Seconds == 0 {
			return nil, status.Errorf(codes.InvalidArgument, "the limit %q has no rate", l.Name)
		}
		h := hit{limit: limitKey{namespace: l.Namespace, name: l.Name, requests: l.Requests, period: time.Duration(l.Seconds) * time.Second}}
		switch {
		case l.ByAddress:
			h.client = authz.CallMetadata(ctx, proxypod.ClientAddressMetadata)
		case l.Header != "":
			h.client = requestHeader(attributes, l.Header)
		}
		if isExcepted(l, h.client) {
			continue
		}
		if l.Shared {
			shared = append(shared, h)
		} else {
			h.limit.routes = authz.CallMetadata(ctx, proxypod.RoutesMetadata)
			own = append(own, h)
		}
	}
	wait, left := s.limiter.take(own, shared)
	allowed := &authv3.OkHttpResponse{}
	if wait > 0 || len(own)+len(shared) > 0 && !earlierStageHasLess(attributes, left) {
		allowed.ResponseHeadersToAdd = quotaHeaders(left)
	}
	return &authv3.CheckResponse{
		Status:          &rpcstatus.Status{Code: int32(codes.OK)},
		HttpResponse:    &authv3.CheckResponse_OkResponse{OkResponse: allowed},
		DynamicMetadata: &structpb.Struct{Fields: map[string]*structpb.Value{query.ResultKey: result(wait, left)}},
	}, nil
}

func isExcepted(limit proxypod.Limit, client string) bool {
	return slices.ContainsFunc(limit.Except, func(prefix netip.Prefix) bool {
		address, err := netip.ParseAddr(client)
		return err == nil && prefix.Contains(address)
	})
}

func requestHeader(attributes *authv3.AttributeContext, name string) string {
	for _, header := range attributes.GetRequest().GetHttp().GetHeaderMap().GetHeaders() {
		if header.GetKey() == name {
			return string(header.GetRawValue())
		}
	}
	return ""
}

// earlierStageHasLess reports whether the limits that were counted before authentication have fewer requests left.
func earlierStageHasLess(attributes *authv3.AttributeContext, left quota) bool {
	for _, earlier := range attributes.GetMetadataContext().GetFilterMetadata()[proxypod.ResultMetadata].GetFields() {
		remaining, err := strconv.ParseInt(earlier.GetStructValue().GetFields()[proxypod.RemainingField].GetStringValue(), 10, 64)
		if err == nil && remaining < left.remaining {
			return true
		}
	}
	return false
}

// quotaHeaders leave a backend's own headers of these names alone, and those of a later stage.
func quotaHeaders(left quota) (options []*corev3.HeaderValueOption) {
	for _, header := range []*corev3.HeaderValue{
		{Key: "x-ratelimit-limit", Value: strconv.FormatInt(left.limit, 10)},
		{Key: "x-ratelimit-remaining", Value: strconv.FormatInt(left.remaining, 10)},
		{Key: "x-ratelimit-reset", Value: wholeSeconds(left.reset)},
	} {
		options = append(options, &corev3.HeaderValueOption{Header: header, AppendAction: corev3.HeaderValueOption_ADD_IF_ABSENT})
	}
	return options
}

func result(wait time.Duration, left quota) *structpb.Value {
	fields := map[string]*structpb.Value{
		proxypod.CountedField:   structpb.NewStringValue(proxypod.ResultTrue),
		proxypod.RemainingField: structpb.NewStringValue(strconv.FormatInt(left.remaining, 10)),
	}
	if wait > 0 {
		fields[proxypod.RefusedField] = structpb.NewStringValue(proxypod.ResultTrue)
		fields[proxypod.RetryAfterField] = structpb.NewStringValue(wholeSeconds(wait))
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: fields})
}

func wholeSeconds(d time.Duration) string { return strconv.Itoa(int(math.Ceil(d.Seconds()))) }
