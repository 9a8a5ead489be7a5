package plugin

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
)

const (
	// podPollInterval is how often `logs` looks for new pods, and resumes a stream that has ended.
	podPollInterval = 2 * time.Second
	// maxLogLineBytes has room for a request's 60 KiB of headers, however they are escaped.
	maxLogLineBytes = 1 << 20
)

func (p *plugin) logsCommand() *cobra.Command {
	var filter logFilter
	var follow bool
	var since time.Duration
	command := &cobra.Command{
		Use:               "logs NAME",
		Short:             "Follow the access logs of all replicas, with the cause of each failure in plain words",
		Example:           "  kubectl gatehouse logs edge --route shop --status 5xx",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			if err := filter.validate(); err != nil {
				return err
			}
			instance, err := c.findInstance(ctx, args[0])
			if err != nil {
				return err
			}
			reader := &logReader{plugin: p, client: c, instance: instance, filter: filter, start: time.Now().Add(-since), positions: map[string]*logPosition{}}
			if follow {
				return reader.follow(ctx)
			}
			return reader.printOnce(ctx)
		}),
	}
	flags := command.Flags()
	flags.StringSliceVar(&filter.routes, "route", nil, "Show only these routes or Ingresses, each as NAME, NAMESPACE/NAME, KIND/NAME or KIND/NAMESPACE/NAME")
	flags.StringSliceVar(&filter.statuses, "status", nil, "Show only these statuses, such as 503 or 5xx. 0 means no response")
	flags.BoolVarP(&follow, "follow", "f", true, "Wait for new entries, also from new pods")
	flags.DurationVar(&since, "since", 5*time.Minute, "Start with the entries of this period")
	return command
}

type logReader struct {
	*plugin
	client   *clusterClient
	instance *v1alpha1.GatewayInstance
	filter   logFilter
	start    time.Time

	// mu guards the output and the positions, which are by pod name.
	mu        sync.Mutex
	positions map[string]*logPosition
}

// A logPosition lets a stream go on where it ended, as after a restart of the container or a timeout of the API server.
type logPosition struct {
	streaming bool
	last      time.Time
}

func (r *logReader) runningPods(ctx context.Context) ([]corev1.Pod, error) {
	pods, err := r.client.listPods(ctx, r.instance)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning }), err
}

func (r *logReader) printOnce(ctx context.Context) error {
	pods, err := r.runningPods(ctx)
	if err == nil && len(pods) == 0 {
		return fmt.Errorf("GatewayInstance %s has no running pod", r.instance.Name)
	}
	var entries []logEntry
	for _, pod := range pods {
		err = errors.Join(err, r.read(ctx, pod.Name, &logPosition{last: r.start}, false, func(entry logEntry) { entries = append(entries, entry) }))
	}
	slices.SortStableFunc(entries, func(a, b logEntry) int { return a.Time.Compare(b.Time) })
	for _, entry := range entries {
		r.print(entry)
	}
	return err
}

func (r *logReader) follow(ctx context.Context) error {
	var streams sync.WaitGroup
	defer streams.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for {
		pods, err := r.runningPods(ctx)
		if err != nil {
			stop(err)
		}
		for _, pod := range pods {
			if position := r.startStreaming(pod.Name); position != nil {
				streams.Go(func() { r.stream(ctx, pod.Name, position, stop) })
			}
		}
		select {
		case <-time.After(podPollInterval):
		case <-ctx.Done():
			if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		}
	}
}

// startStreaming returns nil if the pod's log is already being streamed.
func (r *logReader) startStreaming(pod string) *logPosition {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.positions[pod] == nil {
		r.positions[pod] = &logPosition{last: r.start}
	}
	if r.positions[pod].streaming {
		return nil
	}
	r.positions[pod].streaming = true
	return r.positions[pod]
}

func (r *logReader) stream(ctx context.Context, pod string, position *logPosition, stop context.CancelCauseFunc) {
	err := r.read(ctx, pod, position, true, r.print)
	r.mu.Lock()
	defer r.mu.Unlock()
	position.streaming = false
	switch {
	case apierrors.IsForbidden(err):
		stop(err)
	case err != nil && ctx.Err() == nil && !apierrors.IsNotFound(err):
		r.printNotice("%v", err)
	}
}

// read passes on the entries after the position that the filter selects. It skips Envoy's own messages.
func (r *logReader) read(ctx context.Context, pod string, position *logPosition, follow bool, handle func(logEntry)) error {
	after := position.last
	options := &corev1.PodLogOptions{Container: resources.EnvoyContainer, Follow: follow, Timestamps: true, SinceTime: &metav1.Time{Time: after}}
	stream, err := r.client.kube.CoreV1().Pods(r.instance.Namespace).GetLogs(pod, options).Stream(ctx)
	if err != nil {
		return fmt.Errorf("reading the log of pod %s: %w", pod, err)
	}
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxLogLineBytes)
	for lines.Scan() {
		stamp, line, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		// The API takes whole seconds, so a resumed stream repeats some lines.
		if position.last.UnmarshalText(stamp) != nil || !position.last.After(after) {
			position.last = after
			continue
		}
		entry := logEntry{pod: pod, line: bytes.Clone(line)}
		if json.Unmarshal(line, &entry) == nil && !entry.Time.IsZero() && r.filter.selects(entry) {
			handle(entry)
		}
	}
	return lines.Err()
}

func (r *logReader) print(entry logEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch r.output {
	case formatText:
		_, _ = fmt.Fprintln(r.Out, singleLine(entry.String()))
	case formatJSON:
		_, _ = fmt.Fprintf(r.Out, "%s\n", entry.annotated())
	case formatYAML:
		_, _ = fmt.Fprint(r.Out, separators[formatYAML])
		_ = encode(r.plugin, entry.annotated())
	}
}
