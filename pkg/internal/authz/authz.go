// Package authz answers Envoy's ext_authz calls in the agent. The packages that authenticate implement its Checker.
package authz

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	typev3 "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	rpcstatus "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

const (
	// windowBytes is a fixed flow control window. With a dynamic one, gRPC sends a ping for nearly every call.
	windowBytes = 1 << 20
	// streamWorkers are reused between calls, because growing a new goroutine's stack costs more than most checks.
	streamWorkers = 4
)

// Serve answers the calls on the listener until the context ends.
func Serve(ctx context.Context, listener net.Listener, service authv3.AuthorizationServer, options ...grpc.ServerOption) error {
	server := grpc.NewServer(append(options,
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		grpc.NumStreamWorkers(streamWorkers),
	)...)
	authv3.RegisterAuthorizationServer(server, service)
	defer server.Stop()
	defer context.AfterFunc(ctx, server.Stop)()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// CallMetadata returns a value that Envoy has added to the call.
func CallMetadata(ctx context.Context, key string) string {
	return strings.Join(metadata.ValueFromIncomingContext(ctx, key), ",")
}

// A Request is a client's request, with the policy that it must pass.
type Request struct {
	// Target is the path with its query.
	Method, Host, Target string
	Header               http.Header
	ClientAddress        string
	// Settings, Sensitive and User are the fields of the policy's metadata. See proxypod.SettingsField.
	Settings, Sensitive, User string
}

// DecodeSettings refuses unknown fields, because a later release may use one to restrict access.
func DecodeSettings[T proxypod.Password | proxypod.OIDC](text string) (*T, error) {
	settings := new(T)
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(settings); err != nil {
		return nil, fmt.Errorf("reading the policy's settings: %w", err)
	}
	return settings, nil
}

// A Decision is the outcome of a check.
type Decision struct {
	// Allowed is true if the request may go on. Otherwise the client gets Status and Body.
	Allowed bool
	Status  int
	Body    string
	// ClientHeader is added to the response.
	ClientHeader http.Header
	// BackendHeader replaces headers of an allowed request. A name without a value is removed.
	BackendHeader http.Header
}

// Allow returns a decision that lets the request go on.
func Allow() Decision {
	return Decision{Allowed: true, ClientHeader: http.Header{}, BackendHeader: http.Header{}}
}

// Respond returns a decision that answers the request with a line of text.
func Respond(status int, text string) Decision {
	return Decision{Status: status, Body: text + "\n", ClientHeader: http.Header{
		"Content-Type":  {"text/plain; charset=utf-8"},
		"Cache-Control": {"no-store"},
	}}
}

// A Checker authenticates requests. After an error, Envoy responds with 503.
type Checker interface {
	Check(context.Context, *Request) (Decision, error)
}

// A Service passes each call to the Checker for its kind of policy.
type Service struct {
	authv3.UnimplementedAuthorizationServer
	Passwords, OIDC Checker
}

// Check implements Envoy's authorization service.
func (s *Service) Check(ctx context.Context, call *authv3.CheckRequest) (*authv3.CheckResponse, error) {
	for namespace, policy := range call.GetAttributes().GetMetadataContext().GetFilterMetadata() {
		var checker Checker
		switch {
		case strings.HasPrefix(namespace, proxypod.PasswordMetadata):
			checker = s.Passwords
		case strings.HasPrefix(namespace, proxypod.OIDCMetadata):
			checker = s.OIDC
		default:
			continue
		}
		decision, err := checker.Check(ctx, newRequest(ctx, call.GetAttributes().GetRequest().GetHttp(), policy))
		if err != nil {
			return nil, status.Error(codes.Unavailable, err.Error())
		}
		return responseOf(decision), nil
	}
	return nil, status.Error(codes.InvalidArgument, "the request has no policy that this agent knows")
}

func newRequest(ctx context.Context, attributes *authv3.AttributeContext_HttpRequest, policy *structpb.Struct) *Request {
	fields := policy.GetFields()
	request := &Request{
		Method:        attributes.GetMethod(),
		Host:          attributes.GetHost(),
		Target:        attributes.GetPath(),
		Header:        http.Header{},
		ClientAddress: CallMetadata(ctx, proxypod.ClientAddressMetadata),
		Settings:      fields[proxypod.SettingsField].GetStringValue(),
		Sensitive:     fields[proxypod.SensitiveField].GetStringValue(),
		User:          fields[proxypod.UserField].GetStringValue(),
	}
	for _, header := range attributes.GetHeaderMap().GetHeaders() {
		request.Header.Add(header.GetKey(), string(header.GetRawValue()))
	}
	return request
}

func responseOf(decision Decision) *authv3.CheckResponse {
	if !decision.Allowed {
		return &authv3.CheckResponse{
			Status: &rpcstatus.Status{Code: int32(codes.PermissionDenied)},
			HttpResponse: &authv3.CheckResponse_DeniedResponse{DeniedResponse: &authv3.DeniedHttpResponse{
				Status:  &typev3.HttpStatus{Code: typev3.StatusCode(decision.Status)},
				Headers: headerOptions(decision.ClientHeader),
				Body:    decision.Body,
			}},
		}
	}
	allowed := &authv3.OkHttpResponse{Headers: headerOptions(decision.BackendHeader), ResponseHeadersToAdd: headerOptions(decision.ClientHeader)}
	for name, values := range decision.BackendHeader {
		if len(values) == 0 {
			allowed.HeadersToRemove = append(allowed.HeadersToRemove, strings.ToLower(name))
		}
	}
	return &authv3.CheckResponse{Status: &rpcstatus.Status{}, HttpResponse: &authv3.CheckResponse_OkResponse{OkResponse: allowed}}
}

func headerOptions(header http.Header) (options []*corev3.HeaderValueOption) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		action := corev3.HeaderValueOption_OVERWRITE_IF_EXISTS_OR_ADD
		if name == "Set-Cookie" {
			action = corev3.HeaderValueOption_APPEND_IF_EXISTS_OR_ADD
		}
		for _, value := range header[name] {
			entry := &corev3.HeaderValue{Key: strings.ToLower(name), Value: escapeInvalidUTF8(value)}
			options = append(options, &corev3.HeaderValueOption{Header: entry, AppendAction: action})
		}
	}
	return options
}

// escapeInvalidUTF8 percent-encodes the bytes that Envoy's protocol cannot carry, as in a cookie or a user name in Latin-1.
func escapeInvalidUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var escaped []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			escaped = fmt.Appendf(escaped, "%%%02X", text[0])
		} else {
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return string(escaped)
}
