package spec

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/probe"
)

// Witness is an idle pod that shows what becomes of a node's workloads.
type Witness struct {
	host  Host
	space *pods.Space
	// pod is as it was when it had started.
	pod *corev1.Pod
}

// StartWitness runs a witness on the host, even if its Node is cordoned.
func (h Host) StartWitness(ctx context.Context) Witness {
	space := h.env.pods(ctx)
	h.env.premises.watchesPods = true
	ctx, cancel := context.WithTimeout(ctx, h.env.site.Budgets[stage.Workload])
	defer cancel()
	pod, err := space.Start(ctx, space.OnPodNetwork("witness", h.node.Name, pods.Idle), nil)
	h.env.must("start a pod on the worker", err)
	return Witness{h, space, pod}
}

// look returns the pod as it is now, or nil if it is gone.
func (w Witness) look(ctx context.Context) (*corev1.Pod, error) {
	pod, err := w.space.Cluster.Kube.CoreV1().Pods(w.pod.Namespace).Get(ctx, w.pod.Name, metav1.GetOptions{})
	if err != nil {
		return nil, cluster.IgnoreNotFound(err)
	}
	return pod, nil
}

// Survived checks that the witness still runs its first container, and removes it.
func (w Witness) Survived(ctx context.Context) error {
	defer w.space.Remove(ctx, w.pod)
	check, look := probe.Polled(stage.Workload, w.look, judge.Survived(w.pod))
	return w.host.env.claim(w.host.env.awaitPolled(ctx, w.host.node, check, look))
}
