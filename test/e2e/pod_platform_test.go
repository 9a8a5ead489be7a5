//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// startPrivateRegistry serves the operator's image on the node's loopback to one user. It returns its host and the count of pulls.
func startPrivateRegistry(t *testing.T, user, password string) (host string, pulls *atomic.Int64) {
	archive := must(os.Open(filepath.Join(os.Getenv("GATEHOUSE_CACHE"), "images", "operator.tar")))(t)
	defer func() { check(t, archive.Close()) }()
	blobs := map[string][]byte{}
	descriptors := map[string]string{}
	for files := tar.NewReader(archive); ; {
		header, err := files.Next()
		if err != nil {
			break
		}
		content := must(io.ReadAll(files))(t)
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(content))
		blobs[digest] = content
		descriptors[header.Name] = fmt.Sprintf(`"digest": %q, "size": %d`, digest, len(content))
	}
	const media = "application/vnd.oci.image."
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": "%[1]smanifest.v1+json", "config": {"mediaType": "%[1]sconfig.v1+json", %s},
		"layers": [{"mediaType": "%[1]slayer.v1.tar", %[3]s}]}`, media, descriptors["config.json"], descriptors["layer.tar"])

	pulls = &atomic.Int64{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gotUser, gotPassword, _ := r.BasicAuth(); gotUser != user || gotPassword != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		content := blobs[path.Base(r.URL.Path)]
		if strings.Contains(r.URL.Path, "/manifests/") {
			pulls.Add(1)
			content = manifest
			w.Header().Set("Content-Type", media+"manifest.v1+json")
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), pulls
}

func TestAnAssignedUserAndAPrivateRegistry(t *testing.T) {
	const assignedUser = 1000650000
	registry, pulls := startPrivateRegistry(t, "ann", "password")
	kubectl(t, "create", "secret", "docker-registry", "-n", operatorNamespace, "registry",
		"--docker-server="+registry, "--docker-username=ann", "--docker-password=password")
	t.Cleanup(func() { kubectl(t, "delete", "secret", "-n", operatorNamespace, "registry") })
	operator{user: assignedUser, secret: "registry", args: []string{
		"--omit-proxy-user-id", "--agent-image=" + registry + "/gatehouse:private", "--proxy-pull-secret-file=/key/.dockerconfigjson",
	}}.deploy(t)

	ns := newNamespace(t)
	ns.mutateOperatorWrites(map[string]string{
		"Service":    `[]`,
		"Deployment": fmt.Sprintf(`[{"op":"add","path":"/spec/template/spec/securityContext/runAsUser","value":%d}]`, assignedUser),
	})
	gwi := ns.startInstance(1, "ok")
	if pulls.Load() == 0 {
		t.Error("the agent's image did not come from the registry")
	}
	leader, _ := leaderAndStandby(t)
	pod := gwi.readyPods()[0]
	for _, pid := range []int{processOf(t, pod, "envoy"), processOf(t, pod, "agent"), processOf(t, leader, "gatehouse")} {
		contains(t, string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))(t)), fmt.Sprintf("Uid:\t%d\t", assignedUser))
	}

	ns.kubectl("delete", "secret/gw-pull")
	gwi.awaitField("secret/gw-pull", "{.type}", "kubernetes.io/dockerconfigjson")
	gwi.replacePod()
}
