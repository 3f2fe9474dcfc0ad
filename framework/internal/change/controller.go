package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/platform"
)

// ControllerPods returns the running pods of a program that serves the whole cluster.
// If the cluster has no such program, the error is a [*platform.NotApplicableError].
func (c *Client) ControllerPods(ctx context.Context, program interrupt.Program) ([]corev1.Pod, error) {
	found, err := c.controllerPods(ctx, program)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, platform.NotApplicable("the cluster runs no %s", program)
	}
	for _, pod := range found {
		if !pods.IsServing(pod) {
			return nil, fmt.Errorf("%s is not restarted while it is unwell\n\n  %s", program, pods.Describe(&pod))
		}
	}
	return found, nil
}

func (c *Client) controllerPods(ctx context.Context, program interrupt.Program) ([]corev1.Pod, error) {
	controller, known := program.Controller()
	if !known {
		return nil, errors.New("use a newer nodelife")
	}
	list, err := c.Cluster.Kube.CoreV1().Pods(controller.Namespace).List(ctx, metav1.ListOptions{LabelSelector: controller.Selector})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", program, err)
	}
	// Only a pod that a ReplicaSet makes again may be deleted. One that has failed stays listed until it is collected.
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner == nil || owner.Kind != "ReplicaSet" || HasFinished(pod)
	}), nil
}

// leaseHolders returns who holds each of a controller's Leases now. One that has run out may be a removed controller's, and is left out.
func (c *Client) leaseHolders(ctx context.Context, program interrupt.Program) (map[string]string, error) {
	controller, _ := program.Controller()
	list, err := c.Cluster.Kube.CoordinationV1().Leases(controller.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the Leases of %s: %w", program, err)
	}
	holders := map[string]string{}
	for _, lease := range list.Items {
		lasts := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
		held := lease.Spec.RenewTime != nil && c.Cluster.Now().Before(lease.Spec.RenewTime.Add(lasts))
		if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); held && holder != "" && controller.Leases.MatchString(lease.Name) {
			holders[lease.Name] = holder
		}
	}
	return holders, nil
}

// RestartController deletes a controller's pods with their own grace period, as an upgrade does.
// Undoing the entry that it returns waits until the controller is back.
func (c *Client) RestartController(ctx context.Context, scenario string, program interrupt.Program) (ledger.Entry, error) {
	running, err := c.ControllerPods(ctx, program)
	if err != nil {
		return ledger.Entry{}, err
	}
	restarted := &ledger.Controller{Name: string(program)}
	for _, pod := range running {
		restarted.Pods = append(restarted.Pods, pod.UID)
	}
	if restarted.Leases, err = c.leaseHolders(ctx, program); err != nil {
		return ledger.Entry{}, err
	}
	entry, err := c.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Controller: restarted})
	for _, pod := range running {
		if err == nil {
			err = cluster.DeleteExactly(ctx, &pod, c.Cluster.Kube.CoreV1().Pods(pod.Namespace).Delete)
		}
	}
	return entry, err
}

// AwaitStopped returns once no container of a restarted controller's old pods runs. If one never ends, undoing the entry says so.
func (c *Client) AwaitStopped(ctx context.Context, restarted *ledger.Controller) error {
	for deadline := time.Now().Add(interrupt.BackWithin); time.Now().Before(deadline); {
		found, err := c.controllerPods(ctx, interrupt.Program(restarted.Name))
		if err != nil || !slices.ContainsFunc(found, func(pod corev1.Pod) bool { return slices.Contains(restarted.Pods, pod.UID) }) {
			return err
		}
		if err := cluster.Sleep(ctx, time.Second/4); err != nil {
			return err
		}
	}
	return nil
}

// NotBackError says what a restarted controller still lacks.
type NotBackError struct {
	Program, Lacks string
	// Crashes is true if a container of its new pod has ended in an error.
	Crashes bool
}

func (e *NotBackError) Error() string {
	return fmt.Sprintf("%s has not come back from its restart\n\n  %s", e.Program, e.Lacks)
}

// undoController waits until the old pods have gone, their successors are ready, and each Lease has a new holder.
func (c *Client) undoController(ctx context.Context, restarted *ledger.Controller) error {
	for deadline := c.Timeline.Wakefulness().Awake + interrupt.BackWithin; ; {
		err := c.controllerIsBack(ctx, restarted)
		if _, away := errors.AsType[*NotBackError](err); !away || c.Timeline.Wakefulness().Awake > deadline {
			return err
		}
		if err := cluster.Sleep(ctx, time.Second/2); err != nil {
			return err
		}
	}
}

func (c *Client) controllerIsBack(ctx context.Context, restarted *ledger.Controller) error {
	program := interrupt.Program(restarted.Name)
	found, err := c.controllerPods(ctx, program)
	if err != nil {
		return err
	}
	spared := 0
	for _, pod := range found {
		isOld := slices.Contains(restarted.Pods, pod.UID)
		if !pods.IsServing(pod) {
			return &NotBackError{Program: restarted.Name, Lacks: pods.Describe(&pod), Crashes: !isOld && hasCrashed(pod)}
		}
		if isOld {
			spared++
		}
	}
	if len(found) < len(restarted.Pods) {
		return &NotBackError{Program: restarted.Name, Lacks: fmt.Sprintf("it has %d of %d pods", len(found), len(restarted.Pods))}
	}
	holders, err := c.leaseHolders(ctx, program)
	for lease, before := range restarted.Leases {
		// A run that was killed between two deletions may have spared the holder.
		if now := holders[lease]; err == nil && (now == "" || (now == before && spared == 0)) {
			return &NotBackError{Program: restarted.Name, Lacks: "it has not won the Lease " + lease}
		}
	}
	return err
}

func hasCrashed(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		last := status.LastTerminationState.Terminated
		return last != nil && last.ExitCode != 0
	})
}
