package change

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// This file restarts the programs of a worker that the run has added. The worker goes in the end, so there is nothing to undo.
// Each function returns the moment at which the program was stopped, once the program is back.

// NotLandedError says why a program was not stopped after all.
type NotLandedError struct{ Why string }

func (e *NotLandedError) Error() string { return e.Why }

var errRebootedFirst = &NotLandedError{"the host rebooted first"}

// ErrIgnoresStop is that of a daemon which has nothing to do, and does not end when it is asked to.
var ErrIgnoresStop = errors.New("the daemon does not end")

// ErrDaemonNotBack is that of a daemon whose new pod does not run, although the host has not rebooted.
var ErrDaemonNotBack = errors.New("the daemon's new pod does not run")

// untilReboot returns a context that ends, with errRebootedFirst, when a Node has another boot ID.
func (c *Client) untilReboot(ctx context.Context, node *corev1.Node) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		if c.Timeline.Until(ctx, func(all *state.Cluster) bool {
			now := all.Nodes[node.Name]
			return now != nil && now.Status.NodeInfo.BootID != node.Status.NodeInfo.BootID
		}) == nil {
			cancel(errRebootedFirst)
		}
	}()
	return ctx, func() { cancel(nil) }
}

// RestartDaemon deletes a worker's machine-config daemon. A daemon at rest gets its grace period, as in an upgrade.
// One that is updating ignores the signal until that period is over, so the period is cut short, as if the drain had outlasted it.
func (c *Client) RestartDaemon(ctx context.Context, node *corev1.Node, atRest bool) (time.Time, error) {
	ctx, stop := c.untilReboot(ctx, node)
	defer stop()
	limited, cancel := within(ctx, c.Timeouts[stage.MachineConfig])
	defer cancel()
	old, err := c.awaitDaemon(limited, node.Name)
	if err != nil {
		return time.Time{}, &NotLandedError{"the daemon was not running: " + err.Error()}
	}
	client := c.Cluster.Kube.CoreV1().Pods(old.Namespace)
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(old.UID))}
	if !atRest {
		options.GracePeriodSeconds = new(int64(1))
	}
	if err := client.Delete(ctx, old.Name, options); err != nil {
		return time.Time{}, fmt.Errorf("deleting pod %s: %w", old.Name, err)
	}
	// This is well within the pod's ten minutes of grace.
	ending, cancelEnding := context.WithTimeoutCause(ctx, min(c.Timeouts[stage.MachineConfig]/2, 5*time.Minute), ErrIgnoresStop)
	defer cancelEnding()
	err = cluster.Until(ending, client, old.Name, func(now *corev1.Pod) bool { return now == nil || !daemonRuns(*now) })
	if err != nil {
		return time.Time{}, fmt.Errorf("pod %s: %w", old.Name, err)
	}
	stopped := time.Now()
	limited, cancel = within(ctx, c.Timeouts[stage.MachineConfig])
	defer cancel()
	// A new daemon that reboots its host at once may never be seen. In an update, the scenario's own wait reports one that does not start.
	if _, err := c.awaitDaemon(limited, node.Name); err != nil && atRest && ctx.Err() == nil && limited.Err() != nil {
		return stopped, ErrDaemonNotBack
	}
	return stopped, nil
}

func (c *Client) awaitDaemon(ctx context.Context, node string) (corev1.Pod, error) {
	for {
		list, err := c.Cluster.Kube.CoreV1().Pods(state.MCONamespace).List(ctx, DaemonPodsOn(node))
		if err != nil {
			return corev1.Pod{}, fmt.Errorf("listing the daemon's pods: %w", err)
		}
		for _, pod := range list.Items {
			if pod.DeletionTimestamp == nil && daemonRuns(pod) {
				return pod, nil
			}
		}
		if err := cluster.Sleep(ctx, time.Second/2); err != nil {
			return corev1.Pod{}, err
		}
	}
}

// A kubelet may start a pod a second time after a reboot, so a script that is meant for one boot first checks that it is in it.
const inBoot = `[[ $(</proc/sys/kernel/random/boot_id) == %q ]] || exit 0` + "\n"

// RestartKubelet restarts kubelet.service on a worker. The pod that does it outlives the kubelet, and reports through the next.
func (c *Client) RestartKubelet(ctx context.Context, node *corev1.Node) (time.Time, error) {
	ctx, stop := c.untilReboot(ctx, node)
	defer stop()
	ctx, cancel := within(ctx, c.Timeouts[stage.Workload]+c.Timeouts[stage.Ready])
	defer cancel()
	script := fmt.Sprintf(inBoot+"date +%%s%%3N && %s", node.Status.NodeInfo.BootID, pods.RestartKubelet)
	return c.momentFrom(ctx, node.Name, script)
}

// ResetHost has a worker's kernel reboot at once. No unit is stopped, and so no staged OS update is finished, as in a power cut.
// Unlike a power cut, it lets the kernel flush its buffers. A provider's "stop" would not do, as that is an orderly shutdown.
func (c *Client) ResetHost(ctx context.Context, node *corev1.Node) (time.Time, error) {
	space, err := c.Pods(ctx)
	if err != nil {
		return time.Time{}, err
	}
	timeouts := c.TimeoutsOf(c.Timeline.Find(state.Existing(node)))
	ctx, cancel := within(ctx, timeouts[stage.Boot]+timeouts[stage.Workload])
	defer cancel()
	// The pod cannot report, so it leaves a file. Only that tells its reset from the reboot of an update.
	trace := "/var/tmp/" + c.Ledger.NewName()
	sameBoot, stop := c.untilReboot(ctx, node)
	defer stop()
	script := fmt.Sprintf(inBoot+"date +%%s%%3N >%s && systemctl reboot --force --force", node.Status.NodeInfo.BootID, trace)
	if _, err := pods.RunOnHost(sameBoot, space, node.Name, script); errors.Is(err, pods.ErrUnrunnable) {
		return time.Time{}, err
	}
	<-sameBoot.Done()
	if ctx.Err() != nil {
		return time.Time{}, fmt.Errorf("waiting for a new boot: %w", context.Cause(ctx))
	}
	return c.momentFrom(ctx, node.Name, fmt.Sprintf(`[[ ! -e %s ]] || echo "$(<%[1]s)"`, trace))
}

// momentFrom runs a script that prints a time in milliseconds by the host's clock, or nothing if it has not acted.
func (c *Client) momentFrom(ctx context.Context, node, script string) (time.Time, error) {
	space, err := c.Pods(ctx)
	if err != nil {
		return time.Time{}, err
	}
	output, err := pods.RunOnHost(ctx, space, node, script)
	if err != nil {
		return time.Time{}, err
	}
	if strings.TrimSpace(output) == "" {
		return time.Time{}, errRebootedFirst
	}
	milliseconds, err := strconv.ParseInt(strings.TrimSpace(output), 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("reading the host's clock: %w", err)
	}
	return c.Cluster.OwnTime(time.UnixMilli(milliseconds)), nil
}
