// Command backend is the server that the demo and the tests route to. It responds with $NAME, followed by the request that it received.
// The query parameters delay and status control the response. $POST_STATUS sets the status of every POST.
// On SIGTERM it stops listening at once, and finishes the requests in flight.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

func answer(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	if delay, err := time.ParseDuration(r.URL.Query().Get("delay")); err == nil {
		time.Sleep(delay)
	}
	w.Header().Set("Content-Type", "text/plain")
	if status, err := strconv.Atoi(cmp.Or(os.Getenv(r.Method+"_STATUS"), r.URL.Query().Get("status"))); err == nil {
		w.WriteHeader(status)
	}
	_, _ = fmt.Fprintf(w, "%s\n%s %s %s\nHost: %s\n", os.Getenv("NAME"), r.Method, r.RequestURI, r.Proto, r.Host)
	_ = r.Header.Write(w)
}

func main() {
	server := &http.Server{Handler: http.HandlerFunc(answer), Protocols: new(http.Protocols), ReadHeaderTimeout: time.Minute}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", ":8080")
	if err != nil {
		log.Fatal(err)
	}
	stopping, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	// New connections are refused at once, before any proxy has learned that the pod is terminating.
	context.AfterFunc(stopping, func() { listener.Close() })
	if err := server.Serve(listener); stopping.Err() == nil {
		log.Print(err)
	}
	// Open connections stay for a while. A POST that is sent just as its connection closes is lost, whatever the proxy does.
	time.Sleep(3 * time.Second)
	if err := server.Shutdown(context.Background()); err != nil {
		log.Print(err)
	}
}
