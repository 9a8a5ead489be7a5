//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/test/wait"
)

const stagedVersion = "v0.0.1-staged"

// stagedFile returns the path of a file that hack/stage-release.sh built.
func stagedFile(name string) string {
	return filepath.Join(os.Getenv("GATEHOUSE_CACHE"), "release", name)
}

// runDocPage runs the sh blocks of a page in one shell. A text block must match the output of the sh block before it.
// In a text block, "..." matches anything.
func runDocPage(t *testing.T, page string) {
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)\n```)?").FindAllStringSubmatch(string(must(os.ReadFile(root+"/docs/"+page))(t)), -1)
	script := ""
	for _, block := range blocks {
		script += block[1] + "echo @@@\n"
	}
	command := exec.CommandContext(ctx, "bash", "-ec", strings.ReplaceAll(script, "/tmp/", t.TempDir()+"/"))
	command.Dir = root
	out, err := command.CombinedOutput()
	outputs := strings.Split(string(out), "@@@\n")
	if err != nil || len(blocks) < 5 {
		t.Fatalf("%v in block %d of %d:\n%s", err, len(outputs), len(blocks), outputs[len(outputs)-1])
	}
	for i, block := range blocks {
		if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(block[2]), `\.\.\.`, ".*")).MatchString(outputs[i]) {
			t.Errorf("%s shows\n%s\nbut the output is\n%s", page, block[2], outputs[i])
		}
	}
}

// TestInstallUpgradeAndUninstall follows the tutorial on an empty cluster, upgrades to the staged release's chart, and uninstalls it.
// It then installs the staged release from its single YAML file.
func TestInstallUpgradeAndUninstall(t *testing.T) {
	check(t, removeInstances(""))
	// A proxy behind a load balancer would keep the operator's namespace for its whole shutdown delay.
	wait.For(t, func() error {
		left := kubectl(t, "delete", "pods", "-n", operatorNamespace, "-l", v1alpha1.LabelInstance, "--force", "-o", "name")
		return wait.That(!strings.Contains(left, "pod/"), "these proxies were left: %s", left)
	})
	kubectl(t, "delete", "-k", root+"/manifests")
	deployedOperator = ""
	t.Cleanup(func() {
		_, _ = exec.CommandContext(ctx, "helm", "uninstall", "gatehouse", "-n", operatorNamespace).Output()
		_, _ = tryKubectl("", "delete", "httproute/shop", "secret/shop-cert", "deployment/shop", "service/shop")
		check(t, setUp())
	})
	runDocPage(t, "tutorial.md")

	ns := &namespace{t: t, name: "default"}
	hello := ns.instance("hello")
	gateway := ns.gateway("edge")
	ip := gateway.address()
	old := hello.readyPods()
	stop := hello.startTraffic(append(quickSenders(),
		sender{name: "HTTPS", send: func(string) error { return checkGet(ip, "https://shop.example.com", "200 shop") }})...)
	run(t, "helm", "upgrade", "gatehouse", stagedFile("gatehouse-"+stagedVersion[1:]+".tgz"), "-n", operatorNamespace, "--values",
		root+"/hack/local/values.yaml", "--set", "proxyUpdateInterval=1s", "--wait")
	for _, gwi := range []*testInstance{hello, gateway.instance} {
		gwi.awaitField("gwi/"+gwi.name, "{.status.proxy.agentImage}", "localhost/gatehouse:"+stagedVersion)
		contains(t, ns.runPlugin("status", gwi.name, "--watch", "--timeout=2m"), gwi.name+" is Ready")
	}
	hello.awaitReplaced(1, old...)
	stop()

	// An uninstall removes the operator, and the proxies keep serving.
	run(t, "helm", "uninstall", "gatehouse", "-n", operatorNamespace)
	// Helm's own --wait can return while the pods are still there.
	wait.For(t, func() error {
		all := kubectl(t, "get", "-n", operatorNamespace, "-o", "name",
			"deployments,pods,services,serviceaccounts,pdb,roles,rolebindings,clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings")
		left := regexp.MustCompile(`.*gatehouse.*`).FindAllString(all, -1)
		return wait.That(len(left) == 0, "left behind: %v", left)
	})
	check(t, checkMessage(hello.address(), "hello\n"))
	ns.kubectl("delete", "gateway/edge", "gwi/hello", "trafficpolicy/basket")
	kubectl(t, "delete", "-f", root+"/manifests/crds")

	kubectl(t, "apply", "-f", stagedFile("gatehouse-"+stagedVersion+".yaml"))
	kubectl(t, "patch", "-n", operatorNamespace, "deployment/gatehouse", "--type=json", "-p",
		`[{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":"--envoy-image=`+envoyImage+`"}]`)
	kubectl(t, "wait", "--for=condition=Established", "-f", root+"/manifests/crds")
	url := strings.TrimSpace(run(t, stagedFile("example")))
	wait.For(t, func() error {
		out, _ := tryKubectl("", "exec", "client", "--", "curl", "-s", url)
		return wait.That(out == "hello from Go\n", "%s gives %q", url, out)
	})
	contains(t, run(t, stagedFile("kubectl-gatehouse"), "status", "from-go"), "from-go is Ready")
	for _, program := range []string{"gatehouse", "gatehouse-agent", "kubectl-gatehouse"} {
		if output := run(t, stagedFile(program), "--version"); output != fmt.Sprintln(program, stagedVersion) {
			t.Errorf("%s says %q", program, output)
		}
	}
}

// TestTheDemoRunsWithoutRoot gives the demo only a copy of the scripts and manifests, kubectl and a kubeconfig.
func TestTheDemoRunsWithoutRoot(t *testing.T) {
	const nobody = 65534
	withGatewayAPI(t, defaultOperator)
	home := must(os.MkdirTemp("", "demo"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	run(t, "cp", "-RL", root+"/hack", root+"/manifests", must(exec.LookPath("kubectl"))(t), os.Getenv("KUBECONFIG"), home)
	run(t, "chown", "-R", fmt.Sprint(nobody), home)
	demo := func() (string, error) {
		command := exec.CommandContext(ctx, home+"/hack/demo.sh", plainImage)
		command.Dir = home
		command.Env = []string{"HOME=" + home, "PATH=" + home + ":/usr/bin:/bin", "KUBECONFIG=" + home + "/kubeconfig", "ENVOY_IMG=" + envoyImage}
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		out, err := command.CombinedOutput()
		return string(out), err
	}
	if out, err := demo(); err == nil || !strings.Contains(out, "already has Gatehouse") {
		t.Fatalf("the demo does not refuse to replace an operator: %s", out)
	}

	stopOperator(t)
	kubectl(t, "delete", "-n", operatorNamespace, "deployment/gatehouse")
	deployedOperator = ""
	t.Cleanup(func() {
		check(t, removeInstances(""))
		kubectl(t, "delete", "namespace", "gatehouse-demo")
		check(t, removeInstances(""))
	})
	out, err := demo()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	contains(t, out, "http://hello.gatehouse-demo.svc\nhello again\n", "http://store.example.com/shop/basket\nshop\n", ".svc/basket\nshop\n")
}
