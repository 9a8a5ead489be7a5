//go:build envoy

package envoy_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gatehouse.dev/gatehouse/test/recorded"
)

func TestRecordedAnswersOfIngressNginx(t *testing.T) {
	t.Parallel()
	r := newIngressRig(t)
	var total, same atomic.Int64
	for _, batch := range recorded.Batches(recorded.Load("127.0.0.1", r.authorizer())) {
		r.serveIngresses(recorded.Objects(batch))
		var groups sync.WaitGroup
		// Some requests wait for seconds. Too many at once would delay others past their timeouts.
		running := make(chan struct{}, 3)
		for _, group := range batch {
			groups.Go(func() {
				running <- struct{}{}
				defer func() { <-running }()
				for i, request := range group.Requests {
					got := r.replay(group.HostOf(request), request)
					equal := reflect.DeepEqual(got, request.Want)
					total.Add(1)
					_, known := recorded.Differences[group.ID(i)]
					switch {
					case equal && known:
						t.Errorf("%s is listed as a difference, but has the recorded answer", group.ID(i))
					case equal:
						same.Add(1)
					case !known:
						t.Errorf("%s\n got %s\nwant %s", group.ID(i), must(json.Marshal(got)), must(json.Marshal(request.Want)))
					}
				}
			})
		}
		groups.Wait()
	}
	t.Logf("%d of %d requests get the recorded answer", same.Load(), total.Load())
	if same.Load()+int64(len(recorded.Differences)) != total.Load() || same.Load()*100 < total.Load()*88 {
		t.Errorf("%d differences are listed", len(recorded.Differences))
	}
	if strings.Contains(r.log.String(), "script log") {
		t.Error("a script has failed")
	}
}
