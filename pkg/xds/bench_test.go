package xds

import (
	"fmt"
	"testing"

	"google.golang.org/protobuf/types/known/anypb"
)

// BenchmarkSnapshot makes a snapshot of 3,000 unchanged clusters with their endpoints, and a changed route configuration.
func BenchmarkSnapshot(b *testing.B) {
	resources := map[string]map[string]*anypb.Any{typeURLs[clusters]: {}, typeURLs[endpoints]: {}, typeURLs[routes]: {}}
	for i := range 3000 {
		name := fmt.Sprint("ns/r", i, ":80")
		resources[typeURLs[clusters]][name] = &anypb.Any{Value: fmt.Appendf(nil, "%80s", name)}
		resources[typeURLs[endpoints]][name] = &anypb.Any{Value: fmt.Appendf(nil, "%40s", name)}
	}
	routeConfiguration := make([]byte, 3000*80)
	run := func(name string, build func(map[string]map[string]*anypb.Any) (*Snapshot, error)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				resources[typeURLs[routes]]["port-80"] = &anypb.Any{Value: routeConfiguration}
				if _, err := build(resources); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("Next", must(NewSnapshot(resources)).Next)
	run("NewSnapshot", NewSnapshot)
}
