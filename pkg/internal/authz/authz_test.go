package authz

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	authv3 "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

type checkerFunc func(*Request) (Decision, error)

func (f checkerFunc) Check(_ context.Context, request *Request) (Decision, error) { return f(request) }

func describe(options []*corev3.HeaderValueOption) string {
	var lines []string
	for _, option := range options {
		lines = append(lines, fmt.Sprint(option.GetHeader().GetKey(), "=", option.GetHeader().GetValue(), " ", option.GetAppendAction()))
	}
	return strings.Join(lines, "; ")
}

func TestService(t *testing.T) {
	service := &Service{
		Passwords: checkerFunc(func(r *Request) (Decision, error) {
			if r.Settings == "" {
				return Decision{}, errors.New("no settings")
			}
			return Respond(401, fmt.Sprint(r.Settings, " ", r.ClientAddress, " ", r.Target)), nil
		}),
		OIDC: checkerFunc(func(r *Request) (Decision, error) {
			decision := Allow()
			decision.BackendHeader["X-Gone"] = nil
			decision.BackendHeader.Set("Cookie", r.Header.Get("Cookie"))
			decision.ClientHeader["Set-Cookie"] = []string{"a=1", "b=2"}
			return decision, nil
		}),
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = Serve(t.Context(), listener, service) }()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	check := func(namespace, settings string) (*authv3.CheckResponse, error) {
		ctx := metadata.AppendToOutgoingContext(t.Context(), proxypod.ClientAddressMetadata, "192.0.2.1")
		policy := &structpb.Struct{Fields: map[string]*structpb.Value{proxypod.SettingsField: structpb.NewStringValue(settings)}}
		return authv3.NewAuthorizationClient(conn).Check(ctx, &authv3.CheckRequest{Attributes: &authv3.AttributeContext{
			MetadataContext: &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{namespace: policy}},
			Request: &authv3.AttributeContext_Request{Http: &authv3.AttributeContext_HttpRequest{
				Path:      "/a?b",
				HeaderMap: &corev3.HeaderMap{Headers: []*corev3.HeaderValue{{Key: "cookie", RawValue: []byte("é=\xe9")}}},
			}},
		}})
	}

	response, err := check("gatehouse.password.route", "{}")
	denied := response.GetDeniedResponse()
	if err != nil || response.GetStatus().GetCode() == 0 || denied.GetStatus().GetCode() != 401 || denied.GetBody() != "{} 192.0.2.1 /a?b\n" {
		t.Errorf("got %v, %v", response, err)
	}
	response, err = check("gatehouse.oidc.gateway", "{}")
	allowed := response.GetOkResponse()
	got := fmt.Sprint(describe(allowed.GetHeaders()), " ", allowed.GetHeadersToRemove(), " ", describe(allowed.GetResponseHeadersToAdd()))
	const want = "cookie=é=%E9 OVERWRITE_IF_EXISTS_OR_ADD [x-gone] set-cookie=a=1 APPEND_IF_EXISTS_OR_ADD; set-cookie=b=2 APPEND_IF_EXISTS_OR_ADD"
	if err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := check("gatehouse.password.route", ""); status.Code(err) != codes.Unavailable {
		t.Errorf("a failed check gives %v", err)
	}
	if _, err := check("gatehouse.later.route", "{}"); status.Code(err) != codes.InvalidArgument {
		t.Errorf("an unknown kind of policy gives %v", err)
	}
}

func TestUnknownSettingsAreRefused(t *testing.T) {
	if settings, err := DecodeSettings[proxypod.Password](`{"realm": "a"}`); err != nil || settings.Realm != "a" {
		t.Errorf("got %v, %v", settings, err)
	}
	if _, err := DecodeSettings[proxypod.Password](`{"realm": "a", "onlyOnMondays": true}`); err == nil {
		t.Error("a restriction of a later release is ignored")
	}
}
