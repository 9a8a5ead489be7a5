package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/websocket"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	dynamicfake "k8s.io/client-go/dynamic/fake"
)

var servedKinds = map[schema.GroupVersion][]string{
	{Version: "v1"}: {"Namespace", "Pod", "Service", "Secret", "ConfigMap"},
	{Group: "networking.k8s.io", Version: "v1"}:   {"Ingress"},
	{Group: "discovery.k8s.io", Version: "v1"}:    {"EndpointSlice"},
	{Group: "apps", Version: "v1"}:                {"Deployment"},
	{Group: "policy", Version: "v1"}:              {"PodDisruptionBudget"},
	{Group: "coordination.k8s.io", Version: "v1"}: {"Lease"},
	{Group: "gatehouse.dev", Version: "v1alpha1"}: {"GatewayInstance", "TrafficPolicy", "MultiClusterGateway"},
	{Group: "gateway.networking.k8s.io", Version: "v1"}: {
		"Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute", "ReferenceGrant", "BackendTLSPolicy",
	},
}

// An apiServer serves get, list, patch and exec requests on loopback, from objects in memory.
type apiServer struct {
	t          *testing.T
	kubeconfig string
	resources  map[string]schema.GroupVersionResource
	store      *dynamicfake.FakeDynamicClient
	// failures maps "VERB RESOURCE" to an HTTP status. The verbs are get, list, list-all (in all namespaces), patch and exec.
	failures map[string]int
	stdin    string
	mux      *http.ServeMux
	// onOutput is called whenever the plugin writes to standard output.
	onOutput func()
}

// newAPIServer starts a server with the objects. The kubeconfig's namespace is "team".
func newAPIServer(t *testing.T, objects ...string) *apiServer {
	s := &apiServer{t: t, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), resources: map[string]schema.GroupVersionResource{}}
	listKinds := map[schema.GroupVersionResource]string{}
	for version, kinds := range servedKinds {
		for _, kind := range kinds {
			s.resources[kind] = version.WithResource(strings.ToLower(strings.NewReplacer("Policy", "Policie", "Ingress", "Ingresse").Replace(kind)) + "s")
			listKinds[s.resources[kind]] = kind + "List"
		}
	}
	s.store = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), listKinds)
	for _, text := range objects {
		s.put(text)
	}

	mux := http.NewServeMux()
	s.mux = mux
	for _, prefix := range []string{"/api/{version}", "/apis/{group}/{version}"} {
		for _, scope := range []string{"", "/namespaces/{namespace}"} {
			mux.HandleFunc(prefix+scope+"/{resource}", s.serveObjects)
			mux.HandleFunc(prefix+scope+"/{resource}/{name}", s.serveObjects)
		}
	}
	mux.HandleFunc("/api/v1/namespaces/team/pods/{name}/exec", s.serveExec)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	must(0, os.WriteFile(s.kubeconfig, fmt.Appendf(nil, `
current-context: test
contexts: [{name: test, context: {cluster: test, namespace: team}}]
clusters: [{name: test, cluster: {server: %q}}]`, server.URL), 0o600))
	return s
}

// put creates or replaces an object given as YAML. The apiVersion and the namespace "team" may be left out.
func (s *apiServer) put(text string) {
	object := &unstructured.Unstructured{}
	must(0, yaml.Unmarshal([]byte(text), &object.Object))
	resource := s.resources[object.GetKind()]
	object.SetAPIVersion(resource.GroupVersion().String())
	if object.GetNamespace() == "" && object.GetKind() != "Namespace" {
		object.SetNamespace("team")
	}
	err := s.store.Tracker().Update(resource, object, object.GetNamespace())
	if apierrors.IsNotFound(err) {
		err = s.store.Tracker().Create(resource, object, object.GetNamespace())
	}
	must(0, err)
}

func (s *apiServer) instance(namespace, name string) *unstructured.Unstructured {
	return must(s.store.Tracker().Get(s.resources["GatewayInstance"], namespace, name)).(*unstructured.Unstructured)
}

func (s *apiServer) serveObjects(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	result, err := s.handle(r)
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		failure.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		w.WriteHeader(int(failure.ErrStatus.Code))
		result = &failure.ErrStatus
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	_ = json.NewEncoder(w).Encode(result)
}

func (s *apiServer) handle(r *http.Request) (runtime.Object, error) {
	resource := schema.GroupVersionResource{Group: r.PathValue("group"), Version: r.PathValue("version"), Resource: r.PathValue("resource")}
	client := s.store.Resource(resource).Namespace(r.PathValue("namespace"))
	name := r.PathValue("name")
	verb := strings.ToLower(r.Method)
	if name == "" {
		verb = "list"
	}
	status := s.failures[verb+" "+resource.Resource]
	if status == 0 && r.PathValue("namespace") == "" {
		status = s.failures[verb+"-all "+resource.Resource]
	}
	switch {
	case status != 0:
		return nil, apierrors.NewGenericServerResponse(status, verb, resource.GroupResource(), name, "injected", 0, false)
	case verb == "get":
		return client.Get(r.Context(), name, metav1.GetOptions{})
	case verb == "patch":
		return client.Patch(r.Context(), name, types.PatchType(r.Header.Get("Content-Type")), must(io.ReadAll(r.Body)), metav1.PatchOptions{})
	}
	list := must(client.List(r.Context(), metav1.ListOptions{LabelSelector: r.FormValue("labelSelector")}))
	selector := fields.ParseSelectorOrDie(r.FormValue("fieldSelector"))
	list.Items = slices.DeleteFunc(list.Items, func(item unstructured.Unstructured) bool {
		phase, _, _ := unstructured.NestedString(item.Object, "status", "phase")
		return !selector.Matches(fields.Set{"metadata.name": item.GetName(), "status.phase": phase})
	})
	slices.SortFunc(list.Items, func(a, b unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
	return list, nil
}

// serveExec imitates a command that prints where and how it was run, as JSON.
func (s *apiServer) serveExec(w http.ResponseWriter, r *http.Request) {
	if status := s.failures["exec pods"]; status != 0 {
		http.Error(w, "injected", status)
		return
	}
	websocket.Server{
		Handshake: func(config *websocket.Config, _ *http.Request) error {
			config.Protocol = []string{remotecommand.StreamProtocolV5Name}
			return nil
		},
		Handler: func(conn *websocket.Conn) {
			defer func() { _ = conn.Close() }()
			command := r.URL.Query()["command"]
			output := fmt.Sprintf(`{"pod": %q, "container": %q, "flag": %q}`, r.PathValue("name"), r.FormValue("container"), command[len(command)-1])
			_ = websocket.Message.Send(conn, append([]byte{remotecommand.StreamStdOut}, output...))
			_ = websocket.Message.Send(conn, append([]byte{remotecommand.StreamErr}, `{"status": "Success"}`...))
		},
	}.ServeHTTP(w, r)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// A commandResult is what the plugin printed. Its err is empty if the plugin succeeded.
type commandResult struct {
	t                   *testing.T
	stdout, stderr, err string
}

func (s *apiServer) run(args ...string) commandResult { return s.runUntil(s.t.Context(), args...) }

func (s *apiServer) runUntil(ctx context.Context, args ...string) commandResult {
	var stdout, stderr bytes.Buffer
	out := writerFunc(func(p []byte) (int, error) {
		if s.onOutput != nil {
			s.onOutput()
		}
		return stdout.Write(p)
	})
	command := New(genericiooptions.IOStreams{In: strings.NewReader(s.stdin), Out: out, ErrOut: &stderr})
	command.SetArgs(slices.Insert(args, 1, "--kubeconfig="+s.kubeconfig))
	result := commandResult{t: s.t}
	if err := command.ExecuteContext(ctx); err != nil {
		result.err = err.Error()
	}
	result.stdout = stdout.String()
	result.stderr = stderr.String()
	return result
}

// wantError checks that the error contains the text. An empty text means that there must be no error.
func (r commandResult) wantError(text string) {
	r.t.Helper()
	if (r.err == "") != (text == "") || !strings.Contains(r.err, text) {
		r.t.Errorf("got error %q, want %q", r.err, text)
	}
}

func (r commandResult) wantOutput(want string) {
	r.t.Helper()
	r.wantError("")
	if r.stdout != want {
		r.t.Errorf("got output\n%s\nwant\n%s", r.stdout, want)
	}
}

func (r commandResult) wantOutputContains(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.stdout, part) {
			r.t.Errorf("no %q in the output (error %q):\n%s", part, r.err, r.stdout)
		}
	}
}
