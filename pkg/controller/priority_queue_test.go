package controller

import (
	"strings"
	"testing"

	"k8s.io/client-go/util/workqueue"
)

func TestPriorityQueue(t *testing.T) {
	// In the steps, "a" adds a key, "!a" adds an urgent key, "get" takes the next key and "done" finishes it.
	for name, c := range map[string]struct{ steps, want string }{
		"normal keys are first in, first out":          {steps: "a b a c", want: "a b c"},
		"urgent keys are first in, first out":          {steps: "a !b !c !b", want: "b c a"},
		"a queued key is promoted":                     {steps: "a b !b", want: "b a"},
		"an urgent key is not demoted":                 {steps: "a !b b", want: "b a"},
		"urgency ends when the key is taken":           {steps: "!a get done b a", want: "b a"},
		"a key can become urgent while it's processed": {steps: "a b get !a done", want: "a b"},
	} {
		t.Run(name, func(t *testing.T) {
			priorities := newPriorityQueue[string]()
			queue := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[string]{Queue: priorities})
			defer queue.ShutDown()
			var taken string
			for step := range strings.FieldsSeq(c.steps) {
				switch {
				case step == "get":
					taken, _ = queue.Get()
				case step == "done":
					queue.Done(taken)
				case step[0] == '!':
					priorities.markUrgent(step[1:])
					queue.Add(step[1:])
				default:
					queue.Add(step)
				}
			}
			var order []string
			for queue.Len() > 0 {
				key, _ := queue.Get()
				order = append(order, key)
			}
			if got := strings.Join(order, " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if n := len(priorities.markedUrgent) + len(priorities.normalElements); n > 0 {
				t.Errorf("the empty queue still has %d map entries", n)
			}
		})
	}
}
