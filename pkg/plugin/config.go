package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

func (p *plugin) configCommand() *cobra.Command {
	var wanted string
	command := &cobra.Command{
		Use:               "config NAME",
		Short:             "Print the Envoy configuration of a running proxy, with secrets redacted",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeOneInstance,
		RunE: p.withCluster(func(ctx context.Context, c *clusterClient, args []string) error {
			pod, err := c.selectPod(ctx, args[0], wanted)
			if err != nil {
				return err
			}
			dump, err := c.configDump(ctx, pod)
			if err != nil {
				return err
			}
			p.printNotice("This is the configuration of pod %s.", pod.Name)
			return encode(p, dump)
		}),
	}
	command.Flags().StringVar(&wanted, "pod", "", "The pod to read from. The default is a ready pod, or else any running pod")
	return command
}

func (c *clusterClient) selectPod(ctx context.Context, name, wanted string) (corev1.Pod, error) {
	instance, err := c.findInstance(ctx, name)
	if err != nil {
		return corev1.Pod{}, err
	}
	pods, err := c.listPods(ctx, instance)
	if err != nil {
		return corev1.Pod{}, err
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return pod.Status.Phase != corev1.PodRunning || wanted != "" && pod.Name != wanted
	})
	if len(pods) == 0 && wanted == "" {
		return corev1.Pod{}, fmt.Errorf("GatewayInstance %s has no running pod", instance.Name)
	}
	if len(pods) == 0 {
		return corev1.Pod{}, fmt.Errorf("GatewayInstance %s has no running pod named %s", instance.Name, wanted)
	}
	return pods[max(0, slices.IndexFunc(pods, isReady))], nil
}

// configDump runs the agent's binary in the pod to fetch the dump, because Envoy's admin API listens only on a Unix socket.
func (c *clusterClient) configDump(ctx context.Context, pod corev1.Pod) (json.RawMessage, error) {
	container, command := resources.PrintConfig()
	options := &corev1.PodExecOptions{Container: container, Command: command, Stdout: true, Stderr: true}
	url := c.kube.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(options, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, url.String())
	if err != nil {
		return nil, err
	}
	var dump, log bytes.Buffer
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &dump, Stderr: &log}); err != nil {
		return nil, fmt.Errorf("running exec in pod %s, which requires the pods/exec permission: %w %s", pod.Name, err, bytes.TrimSpace(log.Bytes()))
	}
	// The agent of release v0.1.0 does not redact Gatehouse's own fields.
	return proxypod.Redact(dump.Bytes()), nil
}
