package agent

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's fake clock, so waiting takes no real time.

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestDrain(t *testing.T) {
	const (
		connections     = "listener.traffic_80.downstream_cx_active"
		httpConnections = "http.traffic_80.downstream_cx_active"
		activeRequests  = "http.traffic_80.downstream_rq_active"
		totalRequests   = "http.traffic_80.downstream_rq_total"
		bufferedBytes   = "http.traffic_80.downstream_cx_tx_bytes_buffered"
		timeout         = 30 * time.Second
		drained         = "Drained Envoy"
		timedOut        = "The drain timed out"
	)
	for name, c := range map[string]struct {
		// Envoy reports the stats or fails with err for this long, and is idle afterwards.
		duration time.Duration
		stats    map[string]int
		err      error
		// newRequests makes the request counter rise for the same time.
		newRequests bool

		want    time.Duration
		wantLog string
	}{
		"no traffic": {want: propagationDelay, wantLog: drained},
		"only probes": {
			duration: time.Hour, stats: map[string]int{"listener.probe.downstream_cx_active": 1, "http.probe.downstream_rq_active": 1},
			want: propagationDelay, wantLog: drained,
		},
		"an idle connection": {
			duration: time.Hour, stats: map[string]int{connections: 1, httpConnections: 1},
			want: idleTimeout, wantLog: drained,
		},
		"a slow request": {
			duration: 10 * time.Second, stats: map[string]int{connections: 1, httpConnections: 1, activeRequests: 1},
			want: 11 * time.Second, wantLog: drained,
		},
		"a buffered response": {
			duration: 10 * time.Second, stats: map[string]int{connections: 1, httpConnections: 1, bufferedBytes: 512},
			want: 11 * time.Second, wantLog: drained,
		},
		"an HTTP/2 stream": {
			duration: 10 * time.Second, stats: map[string]int{"http2.streams_active": 1},
			want: 11 * time.Second, wantLog: drained,
		},
		"short requests keep arriving": {duration: 10 * time.Second, newRequests: true, want: 11 * time.Second, wantLog: drained},
		"a TCP connection stays open": {
			duration: time.Hour, stats: map[string]int{connections: 1},
			want: propagationDelay + timeout, wantLog: timedOut,
		},
		"Envoy responds late":   {duration: 5 * time.Second, err: os.ErrDeadlineExceeded, want: 5 * time.Second, wantLog: drained},
		"Envoy has exited":      {duration: time.Hour, err: syscall.ECONNREFUSED, wantLog: "Envoy is not running"},
		"Envoy was not started": {duration: time.Hour, err: syscall.ENOENT, wantLog: "Envoy is not running"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				admin := &fakeAdmin{stats: func() map[string]int {
					if c.newRequests {
						return map[string]int{totalRequests: int(min(time.Since(began), c.duration).Milliseconds())}
					}
					if time.Since(began) <= c.duration {
						return c.stats
					}
					return nil
				}}
				envoy := adminClient{client: &http.Client{Transport: transportFunc(func(request *http.Request) (*http.Response, error) {
					if c.err != nil && time.Since(began) < c.duration {
						return nil, c.err
					}
					response := httptest.NewRecorder()
					admin.ServeHTTP(response, request)
					return response.Result(), nil
				})}}
				var log logBuffer

				drain(t.Context(), envoy, timeout, log.logger())

				if took := time.Since(began); took != c.want || !strings.Contains(log.String(), c.wantLog) {
					t.Errorf("the drain took %s, want %s and %q in the log:\n%s", took, c.want, c.wantLog, &log)
				}
				if c.want > 0 && admin.healthCheck != "fail" {
					t.Error("the drain did not fail Envoy's health check")
				}
			})
		})
	}
}

func TestPreStopHook(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct{ signalled, drained, want time.Duration }{
		"the agent is already draining": {signalled: 0, drained: time.Minute, want: time.Minute},
		"the agent is signalled later":  {signalled: time.Second, drained: time.Minute, want: time.Minute},
		"only Envoy is stopped":         {signalled: never, drained: never, want: signalDelay},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				closedAfter := func(delay time.Duration) chan struct{} {
					channel := make(chan struct{})
					time.AfterFunc(delay, func() { close(channel) })
					return channel
				}
				began := time.Now()
				response := httptest.NewRecorder()
				request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/drained", nil)
				preStopHook(closedAfter(c.signalled), closedAfter(c.drained)).ServeHTTP(response, request)
				if took := time.Since(began); took != c.want || response.Code != http.StatusOK {
					t.Errorf("got %d after %s, want 200 after %s", response.Code, took, c.want)
				}
			})
		})
	}
}

func TestTheHookDoesNotWaitForABody(t *testing.T) {
	server := httptest.NewServer(preStopHook(nil, nil))
	defer server.Close()
	for _, header := range []string{"Content-Length: 1", "Transfer-Encoding: chunked"} {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
		check(t, err)
		check(t, connection.SetDeadline(time.Now().Add(5*time.Second)))
		_, err = io.WriteString(connection, "GET /other HTTP/1.1\r\nHost: a\r\n"+header+"\r\n\r\n")
		check(t, err)
		response, err := io.ReadAll(connection)
		connection.Close()
		if err != nil || !strings.HasPrefix(string(response), "HTTP/1.1 400") {
			t.Errorf("with %s, got %q and %v", header, response, err)
		}
	}
}

func TestTheShutdownDelayEndsEarlyOnlyIfEnvoyIsNotRunning(t *testing.T) {
	for err, want := range map[error]time.Duration{os.ErrDeadlineExceeded: time.Minute, syscall.ECONNREFUSED: 0} {
		synctest.Test(t, func(t *testing.T) {
			envoy := adminClient{client: &http.Client{Transport: transportFunc(func(request *http.Request) (*http.Response, error) {
				if request.Method != http.MethodGet {
					t.Errorf("the agent sends %s %s during the delay", request.Method, request.URL)
				}
				return nil, err
			})}}
			began := time.Now()
			delayShutdown(t.Context(), envoy, time.Minute, (&logBuffer{}).logger())
			if took := time.Since(began); took != want {
				t.Errorf("after %v it took %s, want %s", err, took, want)
			}
		})
	}
}
