package scenarios

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// This file has what several scenarios use to follow the pods that they start.

var podNow = scenario.PodNow

// whileDraining is a check of the drain stage. judge is given the names of the pods that nothing has yet asked to leave.
func whileDraining(pods []*corev1.Pod, judge func(host state.Host, staying []string) check.Verdict) check.Check {
	look := func(ctx context.Context, access check.Access, host state.Host) (staying []string, _ error) {
		for _, pod := range pods {
			now, err := podNow(pod)(ctx, access, host)
			if err != nil {
				return nil, err
			}
			if now != nil && now.DeletionTimestamp == nil {
				staying = append(staying, pod.Name)
			}
		}
		return staying, nil
	}
	return check.Polled(stage.Drain, "staying", look, judge)
}

// awaitEvicted waits for the drain of a deleted Machine to end, and checks that the drain evicted the pod.
// It looks at once: a pod that was passed over is collected a minute after its Node has gone.
func awaitEvicted(ctx context.Context, worker *scenario.Worker, pod *corev1.Pod) error {
	if err := worker.Await(ctx, check.WhilePodsEnd(check.Drained(worker.Machine().Name))); err != nil {
		return err
	}
	return worker.Await(ctx, noneStaying(pod))
}

func noneStaying(pods ...*corev1.Pod) check.Check {
	return whileDraining(pods, func(_ state.Host, staying []string) check.Verdict {
		if len(staying) > 0 {
			return check.NewFault("deletion-skipped-drain", "the Machine's deletion went on without evicting its pods").
				Unmet(check.Terminal, "still there: "+strings.Join(staying, ", "))
		}
		return check.Met()
	})
}
