package scenario

import (
	"context"
	"fmt"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// PodLabel has the name of the pod that carries it as its value, so that a selector can pick that pod alone.
	PodLabel = state.Domain + "/pod"
	// podGrace, in seconds, outlasts any drain that waits for it. A live kubelet ends the pod at once.
	podGrace = 3600
)

// StartPod runs an idle, unprivileged pod on the worker, even if that is cordoned, and returns it once it is running.
// The pod has an hour's grace period and a [PodLabel]. It stays until the scenario ends or a drain evicts it.
func (w *Worker) StartPod(ctx context.Context, edits ...func(*corev1.Pod)) *corev1.Pod {
	ginkgo.GinkgoHelper()
	e, space := w.env, w.env.pods(ctx)
	pod := space.OnPodNetwork("resident", w.Node().Name, pods.Idle)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, PodLabel, pod.Name)
	pod.Spec.TerminationGracePeriodSeconds = new(int64(podGrace))
	for _, edit := range edits {
		edit(pod)
	}
	pod.Namespace = space.Namespace // Only there is the pod accounted for.
	pod.Spec.NodeName = w.Name()
	e.attempt.WatchesPods()
	e.removeAtEnd(space, pod)
	ctx, cancel := context.WithTimeout(ctx, e.client.Timeouts[stage.Workload])
	defer cancel()
	started, err := space.Start(ctx, pod, nil)
	if err == nil && started.Status.Phase != corev1.PodRunning {
		err = fmt.Errorf("it ended: %s", pods.Describe(started))
	}
	e.Must("run a pod on the worker", err)
	return started
}

// NewPod returns an unprivileged pod that runs a bash script once, in the run's namespace. Its name begins with purpose.
// It is for a scenario that places the pod itself, or gives it a volume, and then makes it with [Env.Create].
func (e *Env) NewPod(ctx context.Context, purpose, script string) *corev1.Pod {
	e.attempt.WatchesPods()
	return e.pods(ctx).Unplaced(purpose, script)
}

// PodNow returns a probe for [check.Polled] that reads a pod again. Its answer is nil once the pod is gone.
func PodNow(pod *corev1.Pod) func(context.Context, check.Access, state.Host) (*corev1.Pod, error) {
	return func(ctx context.Context, access check.Access, _ state.Host) (*corev1.Pod, error) {
		now, err := access.Kube.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading pod %s: %w", pod.Name, err)
		}
		return now, nil
	}
}

// removeAtEnd removes a pod when the scenario ends, so that a drain that it holds up does not hold up cleanup too.
func (e *Env) removeAtEnd(space *pods.Space, pod *corev1.Pod) {
	e.attempt.InBackground(func(ctx context.Context) error {
		<-ctx.Done()
		space.Remove(ctx, pod)
		return nil
	})
}
