//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatehouse.dev/gatehouse/test/wait"
)

const slowRequest = 5 * time.Second

// dialer's timeout allows for a retransmitted SYN, which goes to the same pod.
var dialer = net.Dialer{Timeout: 3 * time.Second}

func asJSON[T any](t testing.TB, value T) string {
	t.Helper()
	return string(must(json.Marshal(value))(t))
}

func newClient(http2, keepAlive bool) *http.Client {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(!http2)
	protocols.SetUnencryptedHTTP2(http2)
	return &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{
		Protocols:         protocols,
		DisableKeepAlives: !keepAlive,
		DialContext:       dialer.DialContext,
		// The buffer is small, so that a long response stays in flight until it is read.
		HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 4 << 10},
	}}
}

var freshClient = newClient(false, false)

// request waits between the response's headers and its body for the given time.
func request(client *http.Client, method, url string, readDelay time.Duration) (int, string, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	time.Sleep(readDelay)
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}

func fetch(url string) (int, string, error) { return request(freshClient, http.MethodGet, url, 0) }

func checkMessage(address, message string) error {
	status, body, err := fetch("http://" + address + "/")
	return wait.That(err == nil && status == http.StatusOK && body == message,
		"%s answers %d %.60q (%v), want %.60q", address, status, body, err, message)
}

// post sends a POST, which Go's client never retries. A retry would hide a lost request.
func post(client *http.Client, readDelay time.Duration) func(address string) error {
	return func(address string) error {
		status, _, err := request(client, http.MethodPost, "http://"+address+"/", readDelay)
		return wait.That(err == nil && status == http.StatusOK, "status %d: %v", status, err)
	}
}

// An openRequest is an HTTP/1.1 request whose headers are not yet complete.
type openRequest struct{ net.Conn }

func beginRequest(address string) (openRequest, error) {
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err == nil {
		_, err = io.WriteString(conn, "GET / HTTP/1.1\r\nHost: slow\r\n")
	}
	return openRequest{conn}, err
}

func (r openRequest) finish() error {
	defer r.Close()
	if _, err := io.WriteString(r, "\r\n"); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(r), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return wait.That(err == nil && response.StatusCode == http.StatusOK, "status %d: %v", response.StatusCode, err)
}

func slowHeaders(address string) error {
	request, err := beginRequest(address)
	if err != nil {
		return err
	}
	time.Sleep(slowRequest)
	return request.finish()
}

type sender struct {
	name string
	send func(address string) error
}

// postSender returns a sender that posts to a path and wants a response that begins as in "200 shop".
func postSender(host, path, want string, headers ...string) sender {
	return sender{name: host + path, send: func(string) error {
		got := sendPost(host, path, "", headers...)
		return wait.That(strings.HasPrefix(got, want), "%s returns %.100q, want %q", path, got, want)
	}}
}

func quickSenders() []sender {
	return []sender{
		{name: "HTTP/1.1 keep-alive", send: post(newClient(false, true), 0)},
		{name: "HTTP/1.1 fresh", send: post(freshClient, 0)},
		{name: "HTTP/2 keep-alive", send: post(newClient(true, true), 0)},
		{name: "HTTP/2 fresh", send: post(newClient(true, false), 0)},
	}
}

// slowSenders make requests that take 5 s. There are several of each kind, so that every pod gets some.
func slowSenders() (senders []sender) {
	for range 4 {
		senders = append(senders, sender{name: "HTTP/1.1 slow", send: slowHeaders},
			sender{name: "HTTP/2 slow", send: post(newClient(true, false), slowRequest)})
	}
	return senders
}

// startTraffic runs the senders against the Service, for two hours at most.
// The returned function stops them, and fails the test if any request was lost.
func (gwi *testInstance) startTraffic(senders ...sender) (stop func()) {
	gwi.t.Helper()
	return gwi.startTrafficTo(gwi.address(), senders...)
}

func (gwi *testInstance) startTrafficTo(address string, senders ...sender) (stop func()) {
	gwi.t.Helper()
	running, cancel := context.WithTimeout(ctx, 2*time.Hour)
	var all sync.WaitGroup
	var sent, lost atomic.Int64
	for _, s := range senders {
		all.Go(func() {
			for ; running.Err() == nil; time.Sleep(40 * time.Millisecond) {
				sent.Add(1)
				if err := s.send(address); err != nil && lost.Add(1) <= 5 {
					gwi.t.Errorf("%s at %s: %v", s.name, time.Now().Format(time.StampMilli), err)
				}
			}
		})
	}
	stop = sync.OnceFunc(func() {
		cancel()
		all.Wait()
		report := fmt.Sprintf("lost %d of %d requests", lost.Load(), sent.Load())
		if lost.Load() > 0 || sent.Load() < int64(len(senders)) {
			gwi.t.Error(report)
		} else {
			gwi.t.Log(report)
		}
	})
	gwi.t.Cleanup(stop)
	return stop
}
