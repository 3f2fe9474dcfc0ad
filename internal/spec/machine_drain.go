package spec

import (
	"context"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/wait"
)

const (
	residentLabel = ledger.Domain + "/resident"
	// residentGrace, in seconds, outlasts any drain that waits for it. A live kubelet ends the pod at once.
	residentGrace = 3600
)

// StartPod runs an ordinary pod on the member's node until the scenario ends or a drain evicts it.
func (m Member) StartPod(ctx context.Context) *corev1.Pod {
	const doing = "run a pod on the worker"
	e := m.Clone.env
	space := e.pods(ctx)
	pod := space.Ordinary("resident", m.Node, pods.Idle)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, residentLabel, pod.Name)
	pod.Spec.TerminationGracePeriodSeconds = new(int64(residentGrace))
	// Or somebody's taint would remove the pod, in spite of its budget.
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
	e.premises.watchesPods = true
	e.removeAtEnd(ctx, space, pod)
	limited, cancel := context.WithTimeout(ctx, e.site.Budgets[stage.Workload])
	defer cancel()
	started, err := space.Start(limited, pod, nil)
	if err == nil && started.Status.Phase != corev1.PodRunning {
		err = fmt.Errorf("it ended: %s", pods.Describe(started))
	}
	e.must(doing, err)
	return started
}

// removeAtEnd removes a pod when the scenario's context ends, so that a drain that it holds up does not hold up cleanup too.
func (e *Env) removeAtEnd(ctx context.Context, space *pods.Space, pod *corev1.Pod) {
	e.inBackground(func() error {
		<-ctx.Done()
		space.Remove(ctx, pod)
		return nil
	})
}

// staying follows which of those pods nothing has asked to leave.
func (e *Env) staying(residents ...*corev1.Pod) wait.Probe {
	return probe.Evictions(func(ctx context.Context) ([]string, error) {
		var names []string
		for _, pod := range residents {
			now, err := e.site.Cluster.Kube.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
			if cluster.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading pod %s: %w", pod.Name, err)
			}
			if err == nil && now.DeletionTimestamp == nil {
				names = append(names, pod.Name)
			}
		}
		return names, nil
	})
}

// AwaitEvicted waits for a deleted Machine's drain to end, and checks that it evicted the pod.
// It looks at once: a pod that was passed over is collected a minute after its Node has gone.
func (m Member) AwaitEvicted(ctx context.Context, pod *corev1.Pod) error {
	e := m.Clone.env
	if err := e.awaitLeaving(ctx, m, judge.Drained(m.Name)); err != nil {
		return e.claim(err)
	}
	return e.claim(m.await(ctx, 0, judge.Emptied(), e.staying(pod)))
}

// AddPreDrainHook asks that the member's node not be drained. The function that it returns releases the hook.
func (m Member) AddPreDrainHook(ctx context.Context) (release func()) {
	e, hook := m.Clone.env, machinev1.LifecycleHook{Name: "HoldDrain", Owner: ledger.Domain}
	add := func() error { return e.site.SetPreDrainHooks(ctx, m.Name, hook) }
	stopRelying := m.change(ctx, "added a pre-drain hook to", add, stage.Drain, func(machine *machinev1.Machine) bool {
		return slices.Contains(machine.Spec.LifecycleHooks.PreDrain, hook)
	})
	return func() {
		stopRelying()
		e.must("release the hook", m.Clone.act(ctx, "released the hook of Machine "+m.Name, func() error { return e.site.ReleaseHooks(ctx, m.Name) }))
	}
}

// AwaitHeldByHook checks for the settling time that a deleted Machine leaves its node and the pod alone.
func (m Member) AwaitHeldByHook(ctx context.Context, pod *corev1.Pod) error {
	e := m.Clone.env
	return e.claim(m.await(ctx, e.settle, judge.HeldByHook(m.Name, pod.Name), e.staying(pod)))
}

// AwaitHeldByBudget waits until the drain has evicted the free pod, and checks for the settling
// time that the protected one stays.
func (m Member) AwaitHeldByBudget(ctx context.Context, protected, free *corev1.Pod) error {
	e := m.Clone.env
	return e.claim(m.await(ctx, e.settle, judge.HeldByBudget(m.Name, protected.Name), e.staying(protected, free)))
}

// Protect gives one of the scenario's pods a disruption budget that allows no eviction.
// The function that it returns deletes the budget.
func (e *Env) Protect(ctx context.Context, pod *corev1.Pod) (unprotect func()) {
	const doing = "give the pod a disruption budget"
	stopRelying, err := e.createTyped(ctx, &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "PodDisruptionBudget"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)),
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{residentLabel: pod.Name}},
		},
	}, stage.Drain)
	e.must(doing, err)
	budgets := e.site.Cluster.Kube.PolicyV1().PodDisruptionBudgets(pod.Namespace)
	limited, cancel := context.WithTimeout(ctx, e.site.Budgets[stage.Workload])
	defer cancel()
	e.must(doing, cluster.Until(limited, budgets, pod.Name, func(budget *policyv1.PodDisruptionBudget) bool {
		return budget == nil || (budget.Status.CurrentHealthy == 1 && budget.Status.DisruptionsAllowed == 0)
	}))
	return func() {
		stopRelying()
		e.must("delete the disruption budget", e.site.Act(ctx, e.scenario.ID, "deleted PodDisruptionBudget "+pod.Name, func() error {
			return cluster.IgnoreNotFound(budgets.Delete(ctx, pod.Name, metav1.DeleteOptions{}))
		}))
	}
}
