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
)

func (p *plugin) configCommand() *cobra.Command {
	var wanted string
	command := &cobra.Command{
		Use:               "config NAME",
		Short:             "Print the configuration that a live proxy holds, secrets redacted",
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
			p.tell("From pod %s", pod.Name)
			return encode(p, dump)
		}),
	}
	command.Flags().StringVar(&wanted, "pod", "", "The pod to ask. Default: a ready one, or else one that runs")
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
	if len(pods) == 0 {
		return corev1.Pod{}, fmt.Errorf("GatewayInstance %s has no running pod %s", instance.Name, wanted)
	}
	return pods[max(0, slices.IndexFunc(pods, isReady))], nil
}

// configDump has the agent ask, since Envoy's admin is on no port.
func (c *clusterClient) configDump(ctx context.Context, pod corev1.Pod) (json.RawMessage, error) {
	container, command := resources.PrintConfig()
	url := c.kube.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: container, Command: command, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, url.String())
	if err != nil {
		return nil, err
	}
	var dump, log bytes.Buffer
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &dump, Stderr: &log}); err != nil {
		return nil, fmt.Errorf("asking pod %s, which needs the right to exec: %w %s", pod.Name, err, bytes.TrimSpace(log.Bytes()))
	}
	return dump.Bytes(), nil
}
