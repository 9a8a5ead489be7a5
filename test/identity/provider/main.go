// Command provider runs the example OpenID provider of zitadel/oidc for tests.
//
// It has the client "dashboard" with the secret "client-secret-value". The users ann and bob have the password "password", and only
// ann is in the group "staff".
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"log"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

var (
	listen      = flag.String("listen", "127.0.0.1:9998", "Address to listen on.")
	issuer      = flag.String("issuer", "http://127.0.0.1:9998", "Issuer URL.")
	keyPair     = flag.String("key-pair", "", "PEM file with a certificate and its key. Default: no TLS.")
	origins     = flag.String("origins", "", "Comma-separated origins under which the client's redirect URIs lie.")
	lifetime    = flag.Duration("lifetime", time.Hour, "Lifetime of ID tokens.")
	extraGroups = flag.Int("extra-groups", 0, "Number of groups with random names that each user is in.")
)

type users struct{}

func (users) ExampleClientID() string { return "service" }

func (u users) GetUserByID(id string) *storage.User { return u.GetUserByUsername(id) }

func (users) GetUserByUsername(name string) *storage.User {
	if name != "ann" && name != "bob" {
		return nil
	}
	return &storage.User{ID: name, Username: name, Password: "password", Email: name + "@example.com", EmailVerified: true}
}

// A client puts the user's claims into the ID token, as most providers do.
type client struct {
	op.Client
}

func (client) IDTokenLifetime() time.Duration       { return *lifetime }
func (client) IDTokenUserinfoClaimsAssertion() bool { return true }
func (client) PostLogoutRedirectURIs() []string     { return underOrigins("/goodbye") }

type groupStorage struct {
	*storage.Storage
}

func (s groupStorage) GetClientByClientID(ctx context.Context, id string) (op.Client, error) {
	found, err := s.Storage.GetClientByClientID(ctx, id)
	return client{found}, err
}

func (s groupStorage) SetUserinfoFromRequest(ctx context.Context, info *oidc.UserInfo, request op.IDTokenRequest, scopes []string) error {
	groups := []string{"everyone"}
	for range *extraGroups {
		groups = append(groups, rand.Text())
	}
	if request.GetSubject() == "ann" {
		groups = append(groups, "staff")
	}
	info.AppendClaims("groups", groups)
	return s.Storage.SetUserinfoFromRequest(ctx, info, request, scopes)
}

func underOrigins(path string) (urls []string) {
	for origin := range strings.SplitSeq(*origins, ",") {
		urls = append(urls, origin+path)
	}
	return urls
}

func main() {
	flag.Parse()
	clients := map[string]*storage.Client{"dashboard": storage.WebClient("dashboard", "client-secret-value", underOrigins("/oauth2/callback")...)}
	router := exampleop.SetupServer(*issuer, groupStorage{storage.NewStorageWithClients(users{}, clients)}, slog.New(slog.NewTextHandler(log.Writer(), nil)), false)
	server := &http.Server{Addr: *listen, Handler: router, ReadHeaderTimeout: 10 * time.Second}
	if *keyPair != "" {
		log.Fatal(server.ListenAndServeTLS(*keyPair, *keyPair))
	}
	log.Fatal(server.ListenAndServe())
}
