package envoy

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/pkg/model"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata")

// showDirective matches a line such as "# show: Listener port-80 | filter_chains.0.filters". It names a resource
// and, optionally, the path of a field in it.
var showDirective = regexp.MustCompile(`(?m)^# show: (\w+) ([^|\n]+?)(?: \| (\S+))?$`)

// TestGolden builds each testdata/*.yaml, and compares the parts that the file asks to show with its .golden file.
// The objects of testdata/common.txt are added to each case. The first line of a golden file is a hash of
// all resources except secrets, so it also catches a change in the parts that are not shown.
func TestGolden(t *testing.T) {
	inputs, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(inputs) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, path := range inputs {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(name, func(t *testing.T) {
			input := readFile(t, path)
			resources := buildYAML(t, input, readFile(t, "testdata/common.txt"))
			got := "# hash: " + hashWithoutSecrets(resources) + "\n"
			for _, directive := range showDirective.FindAllStringSubmatch(input, -1) {
				got += "---\n" + directive[0] + "\n" + showField(t, redactedJSON(t, resources, directive[1], directive[2]), directive[3])
			}
			compareGolden(t, name, got)
		})
	}
}

func TestGoldenBootstrap(t *testing.T) {
	args, err := Args(Process{Name: "$(POD)", IP: "$(IP)", ProbePort: 19001, SocketDir: "/run/gatehouse", MemoryBytes: "$(MEMORY)", Workers: 2})
	if err != nil {
		t.Fatal(err)
	}
	flags := strings.Join(args[:len(args)-1], " ")
	bootstrap := args[len(args)-1]
	header := fmt.Sprintf("# hash: %.8x\n# envoy %s\n", sha256.Sum256([]byte(bootstrap)), flags)
	compareGolden(t, "bootstrap", header+showField(t, []byte(bootstrap), ""))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func compareGolden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got != readFile(t, path) {
		t.Errorf("%s differs. Run the test with -update to see the difference in git. Got:\n%s", path, got)
	}
}

// hashWithoutSecrets leaves out secrets and their checksums, because the tests generate new certificates in each run.
func hashWithoutSecrets(resources Resources) string {
	var content []byte
	for _, typeURL := range slices.Sorted(maps.Keys(resources)) {
		if strings.HasSuffix(typeURL, ".Secret") {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(resources[typeURL])) {
			content = append(content, name...)
			content = append(content, resources[typeURL][name].GetValue()...)
		}
	}
	for name, pair := range keyPairs {
		checksum := new(editor).marshal(clientCAChecksum(&model.ClientCA{PEM: string(pair.Certificate)}))
		content = bytes.ReplaceAll(content, []byte(checksum), []byte(name))
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(content))
}

func redactedJSON(t *testing.T, resources Resources, kind, name string) []byte {
	t.Helper()
	var names []string
	for typeURL, byName := range resources {
		if !strings.HasSuffix(typeURL, "."+kind) {
			continue
		}
		names = slices.Sorted(maps.Keys(byName))
		if byName[name] != nil {
			documents, err := Redacted(Resources{typeURL: {name: byName[name]}})
			if err != nil {
				t.Fatal(err)
			}
			return documents[0]
		}
	}
	t.Fatalf("there is no %s %q among %q", kind, name, names)
	return nil
}

// showField returns the field at a dotted path as YAML. It shortens type URLs to the name of the message.
func showField(t *testing.T, document json.RawMessage, path string) string {
	t.Helper()
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		index, err := strconv.Atoi(step)
		switch {
		case err == nil && json.Unmarshal(document, &list) == nil && index < len(list):
			document = list[index]
		case json.Unmarshal(document, &object) == nil && object[step] != nil:
			document = object[step]
		default:
			t.Fatalf("the path %s has no %s", path, step)
		}
	}
	// The check of spellings is long, and the same in every case. test/envoy tests what it does.
	var filters map[string]json.RawMessage
	if path == "typed_per_filter_config" && json.Unmarshal(document, &filters) == nil && filters[spellingFilter] != nil {
		filters[spellingFilter] = json.RawMessage(`"(not shown)"`)
		document, _ = json.Marshal(filters)
	}
	converted, err := yaml.JSONToYAML(document)
	if err != nil {
		t.Fatal(err)
	}
	text := regexp.MustCompile(`type\.googleapis\.com/\S+\.`).ReplaceAllString(string(converted), "")
	for name, source := range map[string]string{
		"redirect": redirectSource, "auth_scheme": authSchemeSource, "grpc_size": grpcSizeSource,
		"error_page": errorPageSource, "fetch_error_page": fetchErrorPageSource,
	} {
		// YAML has indented the source's lines.
		lines := strings.ReplaceAll(regexp.QuoteMeta("|\n"+strings.TrimSpace(minify(source))), "\n", `\s+`)
		text = regexp.MustCompile(lines).ReplaceAllLiteralString(text, "lua/"+name+".lua")
	}
	for name, pair := range keyPairs {
		text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString(pair.Certificate), "$CERT_"+name)
	}
	return text
}
