package pods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// ErrUnrunnable is wrapped when a pod was refused or its image cannot run, which says nothing about its node.
var ErrUnrunnable = errors.New("the pod cannot run")

// ErrRejected is wrapped when a kubelet had no room for a pod, as under disk pressure or at its pod limit.
var ErrRejected = errors.New("the node rejects pods")

// Start creates a pod and follows it until it runs or has ended, showing each state to seen,
// which may be nil. The caller must Remove it, also after an error.
func (s *Space) Start(ctx context.Context, pod *corev1.Pod, seen func(*corev1.Pod)) (*corev1.Pod, error) {
	return s.follow(ctx, pod, seen, corev1.PodRunning, corev1.PodSucceeded, corev1.PodFailed)
}

// Run runs a pod to its end and returns what it wrote to /dev/termination-log. That arrives
// with the pod's status, and so works on a node whose logs and exec do not.
func (s *Space) Run(ctx context.Context, pod *corev1.Pod, seen func(*corev1.Pod)) (string, error) {
	defer s.Remove(ctx, pod)
	ended, err := s.follow(ctx, pod, seen, corev1.PodSucceeded, corev1.PodFailed)
	if err != nil {
		return "", err
	}
	for _, status := range ended.Status.ContainerStatuses {
		if end := status.State.Terminated; end != nil && end.ExitCode == 0 {
			return end.Message, nil
		}
	}
	return "", errors.New(Describe(ended))
}

func (s *Space) follow(ctx context.Context, pod *corev1.Pod, seen func(*corev1.Pod), until ...corev1.PodPhase) (*corev1.Pod, error) {
	client := s.Cluster.Kube.CoreV1().Pods(s.Namespace)
	if err := cluster.IgnoreExists(client.Create(ctx, pod, metav1.CreateOptions{})); err != nil {
		if ctx.Err() != nil { // The caller stopped waiting, which is no refusal.
			return nil, fmt.Errorf("creating pod %s: %w", pod.Name, err)
		}
		return nil, fmt.Errorf("%w: %w", ErrUnrunnable, err)
	}
	last := pod
	var problem error
	err := cluster.Until(ctx, client, pod.Name, func(current *corev1.Pod) bool {
		if current == nil {
			problem = fmt.Errorf("pod %s was deleted before it had run", pod.Name)
			return true
		}
		last = current
		if seen != nil {
			seen(current)
		}
		if unrunnable(current) {
			problem = fmt.Errorf("%w (see --image): %s", ErrUnrunnable, Describe(current))
		}
		status := current.Status
		if status.Phase == corev1.PodFailed && (status.Reason == "Evicted" || strings.HasPrefix(status.Reason, "OutOf")) {
			problem = fmt.Errorf("%w: %s", ErrRejected, cmp.Or(status.Message, status.Reason))
		}
		return problem != nil || slices.Contains(until, current.Status.Phase)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Describe(last), err)
	}
	return last, problem
}

func unrunnable(pod *corev1.Pod) bool {
	const commandNotFound = 127
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		if end := status.State.Terminated; end != nil {
			return end.ExitCode == commandNotFound || strings.Contains(end.Message, "executable file not found")
		}
		waiting := status.State.Waiting
		return waiting != nil && (strings.Contains(waiting.Reason, "Image") || strings.Contains(waiting.Message, "executable file"))
	})
}

// RemoveAll deletes every pod with that purpose, and reports whether one had yet to end.
func (s *Space) RemoveAll(ctx context.Context, purpose string) (unfinished bool, err error) {
	client := s.Cluster.Kube.CoreV1().Pods(s.Namespace)
	all, err := s.withPurpose(ctx, purpose)
	for _, pod := range all {
		unfinished = unfinished || !hasEnded(&pod)
		atOnce := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
		err = errors.Join(err, cluster.IgnoreNotFound(client.Delete(ctx, pod.Name, atOnce)))
	}
	return unfinished, err
}

// AwaitEnded waits until every pod with that purpose has run or gone.
func (s *Space) AwaitEnded(ctx context.Context, purpose string) error {
	all, err := s.withPurpose(ctx, purpose)
	for _, pod := range all {
		if err := cluster.Until(ctx, s.Cluster.Kube.CoreV1().Pods(s.Namespace), pod.Name, hasEnded); err != nil {
			return fmt.Errorf("waiting for pod %s to end: %w", pod.Name, err)
		}
	}
	return err
}

func hasEnded(pod *corev1.Pod) bool {
	return pod == nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed || unrunnable(pod)
}

func (s *Space) withPurpose(ctx context.Context, purpose string) ([]corev1.Pod, error) {
	all, err := s.Cluster.Kube.CoreV1().Pods(s.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return slices.DeleteFunc(all.Items, func(pod corev1.Pod) bool { return !strings.HasPrefix(pod.Name, purpose+"-") }), nil
}

// Remove deletes a pod and ignores any error. A pod that is left goes with the namespace.
func (s *Space) Remove(ctx context.Context, pod *corev1.Pod) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = s.Cluster.Kube.CoreV1().Pods(s.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
}

// Describe says how far a pod has got.
func Describe(pod *corev1.Pod) string {
	words := []string{"pod", pod.Name, "is", string(pod.Status.Phase), pod.Status.Reason, pod.Status.Message}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			words = append(words, condition.Message)
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if waiting := status.State.Waiting; waiting != nil {
			words = append(words, waiting.Reason, waiting.Message)
		}
		if end := status.State.Terminated; end != nil {
			words = append(words, fmt.Sprintf("(exit %d)", end.ExitCode), end.Message)
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
