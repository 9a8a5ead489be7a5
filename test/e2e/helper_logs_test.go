//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// operatorLog gathers what every operator in the cluster has logged.
var operatorLog logBuffer

type logBuffer struct {
	mu  sync.Mutex
	all []string
}

func (l *logBuffer) follow() {
	followed := map[string]bool{}
	for ; ; time.Sleep(300 * time.Millisecond) {
		pods, err := kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: operatorLabel, ResourceVersion: "0"})
		if err != nil {
			continue
		}
		for _, pod := range pods.Items {
			for _, container := range pod.Status.ContainerStatuses {
				if container.State.Running == nil || followed[container.ContainerID] {
					continue
				}
				if stream, err := kube.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Follow: true}).Stream(ctx); err == nil {
					followed[container.ContainerID] = true
					go l.read(stream)
				}
			}
		}
	}
}

func (l *logBuffer) read(stream io.ReadCloser) {
	defer stream.Close()
	for scanner := bufio.NewScanner(stream); scanner.Scan(); {
		l.mu.Lock()
		l.all = append(l.all, scanner.Text())
		l.mu.Unlock()
	}
}

// matching returns the lines that hold any of the parts.
func (l *logBuffer) matching(parts ...string) []string {
	return slices.DeleteFunc(slices.Clone(l.snapshot()), func(line string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(line, part) })
	})
}

// count counts the lines that hold all of the parts.
func (l *logBuffer) count(parts ...string) (n int) {
	for _, line := range l.snapshot() {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			n++
		}
	}
	return n
}

func (l *logBuffer) around(line string) []string {
	all := l.snapshot()
	at := slices.Index(all, line)
	return all[at:min(at+60, len(all))]
}

func (l *logBuffer) snapshot() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.all
}

// A write is one of the operator's requests in the API server's audit log. Leases are not logged.
type write struct {
	Verb, UserAgent string
	User            struct {
		Username string
		Extra    map[string][]string
	}
	ObjectRef                struct{ Namespace, Resource, Subresource, Name string }
	ResponseStatus           struct{ Code int }
	RequestReceivedTimestamp time.Time
}

func (w write) String() string {
	return fmt.Sprintf("%s %s %d", w.Verb, strings.TrimSuffix(w.ObjectRef.Resource+"/"+w.ObjectRef.Subresource, "/"), w.ResponseStatus.Code)
}

func (w write) pod() string {
	return strings.Join(w.User.Extra["authentication.kubernetes.io/pod-name"], "")
}

// watchWrites returns a function that lists the operator's writes in the namespace from now on, including failed ones.
func (ns *namespace) watchWrites() func() []write {
	path := os.Getenv("GATEHOUSE_AUDIT_LOG")
	offset := must(os.Stat(path))(ns.t).Size()
	return func() (writes []write) {
		for line := range strings.Lines(string(must(os.ReadFile(path))(ns.t)[offset:])) {
			var w write
			if strings.Contains(line, ns.name) && json.Unmarshal([]byte(line), &w) == nil && w.UserAgent == "gatehouse" && w.ObjectRef.Namespace == ns.name {
				writes = append(writes, w)
			}
		}
		return writes
	}
}

func filterWrites(writes []write, resources ...string) []write {
	return slices.DeleteFunc(writes, func(w write) bool { return !slices.Contains(resources, w.ObjectRef.Resource) })
}

func childWrites(writes []write) []write {
	return filterWrites(writes, "deployments", "services", "secrets", "poddisruptionbudgets", "pods")
}

func expectNoWrites(t testing.TB, writes []write) {
	t.Helper()
	if len(writes) > 0 {
		t.Errorf("the operator wrote: %v", writes)
	}
}
