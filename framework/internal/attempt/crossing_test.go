package attempt

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

func TestANodeQueriesOnlyOtherNodes(t *testing.T) {
	var pods []corev1.Pod
	for _, node := range []string{"1", "2", "3", "4", "5"} {
		ports := []corev1.ContainerPort{
			{ContainerPort: 9154, Protocol: corev1.ProtocolTCP},
			{ContainerPort: 5353, Protocol: corev1.ProtocolUDP},
		}
		pods = append(pods, corev1.Pod{
			Spec:   corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Ports: ports}}},
			Status: corev1.PodStatus{PodIP: "fd01::" + node},
		})
	}
	for name, test := range map[string]struct {
		node string
		pods []corev1.Pod
		want []string
	}{
		"those that follow it": {"4", pods, []string{"[fd01::5]:5353", "[fd01::1]:5353", "[fd01::2]:5353"}},
		"the last of two":      {"2", pods[:2], []string{"[fd01::1]:5353"}},
		"a single node":        {"1", pods[:1], nil},
	} {
		if got := serversFor(test.node, test.pods); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestOneAnswerShowsThatUDPCrossesNodes(t *testing.T) {
	for want, attempts := range map[check.Status][]probed.Attempt{
		check.Holds:   {{Reach: probed.TimedOut}, {Reach: probed.Answered}},
		check.Blocked: {{Reach: probed.TimedOut}, {Reach: probed.TimedOut}},
		check.Unknown: nil,
	} {
		var host state.Host
		host.Seen = state.Observations{DNS: &state.Observed[[]probed.Attempt]{Value: attempts}}
		if got := anotherNodeAnswers(host); got.Status != want {
			t.Errorf("%v gave %+v", attempts, got)
		}
	}
}
