package registry

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/miekg/dns"
)

func TestReleasedOwnershipRecordsAreRecognised(t *testing.T) {
	releases, err := filepath.Glob("../../test/released/v*")
	if err != nil || len(releases) == 0 {
		t.Fatalf("found no release: %v", err)
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	config := testConfig(t, "ns.test")
	config.Zone = "gateways.test"
	zone, err := NewZone(config)
	if err != nil {
		t.Fatal(err)
	}
	for _, release := range releases {
		uid := regexp.MustCompile(`gatehouse.dev/instance-uid: (\S+)`).FindStringSubmatch(read(release + "/hello.yaml"))[1]
		update := zone.newUpdate(Record{Namespace: "default", Name: "hello", UID: uid})
		if stored, err := dns.NewRR(read(release + "/owner.zone")); err != nil || !dns.IsDuplicate(stored, update.owner()) {
			t.Errorf("%s stored %v (%v), and this build looks for %v", release, stored, err, update.owner())
		}
	}
}
