// Package servers starts the real servers that hack/install.sh provides: Valkey, an OpenID provider, oauth2-proxy and Pebble.
package servers

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"gatehouse.dev/gatehouse/test/wait"
)

// The provider's only client.
const (
	ClientID     = "dashboard"
	ClientSecret = "client-secret-value"
)

// A Server is a process that runs until its test ends.
type Server struct {
	t       testing.TB
	process *os.Process
	log     string
	// Kill ends the process at once, and waits for it.
	Kill func()
}

// Start runs a program, and waits until it accepts connections at the address.
func Start(t testing.TB, address, program string, args ...string) *Server {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdout = log
	command.Stderr = log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, process: command.Process, log: log.Name(), Kill: sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})}
	t.Cleanup(s.Kill)
	wait.For(t, func() error {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err != nil {
			return fmt.Errorf("%w. The log of %s is:\n%s", err, program, s.Log())
		}
		return conn.Close()
	})
	return s
}

// Log returns what the process has printed.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.log)
	return string(text)
}

// Freeze stops the process, whose connections then stay open without an answer.
func (s *Server) Freeze() (thaw func()) {
	s.signal(syscall.SIGSTOP)
	return func() { s.signal(syscall.SIGCONT) }
}

func (s *Server) signal(signal syscall.Signal) {
	if err := s.process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
}

// Valkey starts a server that saves nothing.
func Valkey(t testing.TB, address string, args ...string) *Server {
	t.Helper()
	host, port, _ := net.SplitHostPort(address)
	return Start(t, address, "valkey-server", append([]string{"--bind", host, "--port", port, "--save", "", "--dir", t.TempDir()}, args...)...)
}

// Provider starts test/identity/provider. Its client has the redirect URI /oauth2/callback under each of the origins.
func Provider(t testing.TB, address, issuer string, origins []string, args ...string) *Server {
	t.Helper()
	return Start(t, address, "test-provider", append([]string{"--listen", address, "--issuer", issuer, "--origins", strings.Join(origins, ",")}, args...)...)
}

// A Page is the end of a chain of redirects.
type Page struct {
	Status int
	URL    *url.URL
	Header http.Header
	Body   string
}

// Open requests a URL, with a GET or by posting a form.
func Open(t testing.TB, client *http.Client, target string, form url.Values) Page {
	t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(form.Encode()))
	if err != nil {
		t.Fatal(err)
	}
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return Page{Status: response.StatusCode, URL: response.Request.URL, Header: response.Header, Body: string(body)}
}

var loginID = regexp.MustCompile(`name="id" value="([^"]+)"`)

// SignIn opens a URL that leads to the provider's form, and fills that in. The client must follow redirects and keep cookies.
func SignIn(t testing.TB, client *http.Client, target, user string) Page {
	t.Helper()
	form := Open(t, client, target, nil)
	id := loginID.FindStringSubmatch(form.Body)
	if id == nil {
		t.Fatalf("%s does not lead to the provider's form, but to %s with %d %.300q", target, form.URL, form.Status, form.Body)
	}
	action := form.URL.ResolveReference(&url.URL{Path: "/login/username"})
	return Open(t, client, action.String(), url.Values{"id": {id[1]}, "username": {user}, "password": {"password"}})
}
