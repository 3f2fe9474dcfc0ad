package check

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

func TestDNS(t *testing.T) {
	type ends = []probed.Reach
	const ok, lost = probed.Answered, probed.Unresolved
	for _, test := range []struct {
		udp, tcp ends
		settled  bool
		status   Status
		cause    string
	}{
		{ends{ok, ok}, ends{ok, ok}, true, Holds, ""},
		{ends{lost, lost}, ends{ok, ok}, true, Blocked, "cluster DNS does not answer a pod over UDP"},
		{ends{lost, lost}, ends{ok, ok}, false, Waiting, "cluster DNS does not answer a pod over UDP"},
		{ends{ok, lost}, ends{lost, lost}, true, Blocked, "cluster DNS does not answer a pod over TCP"},
		{ends{lost}, ends{lost}, true, Blocked, "cluster DNS does not answer a pod over UDP or TCP"},
		{ends{ok, ok}, ends{lost, ok}, true, Waiting, "some lookups in cluster DNS fail, and others succeed"},
		{
			ends{ok, probed.TimedOut}, ends{ok, ok}, true, Waiting,
			"a pod resolves the name of the kubernetes Service, and does not reach it",
		},
		{ends{ok}, nil, true, Unknown, "the probe made no attempt"},
	} {
		host := state.Host{Cluster: state.New(""), Settled: test.settled}
		host.Seen = state.Observations{DNS: &state.Observed[[]probed.Attempt]{}}
		for way, reaches := range map[probed.Way]ends{probed.OverUDP: test.udp, probed.OverTCP: test.tcp} {
			for _, reach := range reaches {
				host.Seen.DNS.Value = append(host.Seen.DNS.Value, probed.Attempt{Way: way, Reach: reach})
			}
		}
		if got := dns(host); got.Status != test.status || got.Cause != test.cause {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestLookupsThatFailAfterANodeHasLeft(t *testing.T) {
	for name, test := range map[string]struct {
		left   string
		ago    time.Duration
		taints []corev1.Taint
		status Status
	}{
		"somebody's worker, just now":    {left: "other", ago: time.Minute, status: Unknown},
		"somebody's worker, long before": {left: "other", ago: 2 * time.Minute, status: Waiting},
		"the run's own worker":           {left: "other", taints: []corev1.Taint{{Key: state.MarkLabel}}, status: Waiting},
		"the node's own former Node":     {left: "worker", status: Waiting},
	} {
		c, now := state.New(""), time.Now()
		c.ServerTime = func() time.Time { return now }
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: test.left, UID: "1"}, Spec: corev1.NodeSpec{Taints: test.taints}}
		store.Apply(c, store.Event{Object: node})
		store.Apply(c, store.Event{Object: node, Deleted: true})
		now = now.Add(test.ago)
		host := state.Host{Cluster: c, Name: "worker"}
		host.Seen = state.Observations{DNS: &state.Observed[[]probed.Attempt]{Value: []probed.Attempt{
			{Way: probed.OverUDP, Reach: probed.Answered}, {Way: probed.OverUDP, Reach: probed.Unresolved},
			{Way: probed.OverTCP, Reach: probed.Answered},
		}}}
		got := dns(host)
		if got.Status != test.status {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
