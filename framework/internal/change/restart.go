package change

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Arming describes a transient unit that is to restart a host's kubelet, or the host.
type Arming struct {
	Node *corev1.Node
	// Borrowed is true for an existing worker, on which cleanup has to stop a unit that has not fired.
	Borrowed bool
	Reboots  bool
	// Start puts the unit on the host.
	Start func(ctx context.Context, space *pods.Space, unit string) error
}

// Arm enters the transient unit in the ledger, and then starts it on the host.
func (c *Client) Arm(ctx context.Context, scenario string, arming Arming) error {
	space, err := c.Pods(ctx)
	if err != nil {
		return err
	}
	node := arming.Node
	unit := c.Ledger.Name() + "-restart-" + rand.String(3)
	what := "a kubelet restart"
	if arming.Reboots {
		what = "a reboot"
	}
	entry := ledger.Entry{Scenario: scenario, Act: &ledger.Act{What: "armed " + what + " on " + node.Name}}
	if arming.Borrowed {
		entry.Act, entry.Restart = nil, &ledger.Restart{
			Node: node.Name, UID: node.UID, Unit: unit, Namespace: space.Namespace, Image: space.Image,
			BootID: node.Status.NodeInfo.BootID, KubeletOnly: !arming.Reboots,
		}
	}
	if arming.Borrowed && arming.Reboots {
		if err := c.StillDrained(ctx, node.Name); err != nil {
			return err
		}
	}
	if _, err := c.Ledger.Record(ctx, entry); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pods.DeleteWithin)
	defer cancel()
	return arming.Start(ctx, space, unit)
}

// undoRestart disarms a unit that may still be waiting on a borrowed host. Where no pod can run, it
// lets the unit fire: a kubelet's restart harms nobody, and a reboot is waited for while the worker is still cordoned.
func (c *Client) undoRestart(ctx context.Context, entry ledger.Entry) error {
	armed := entry.Restart
	// The unit is not disarmed once the Node has gone, since only the restart brings the Node back, nor after a reboot,
	// which ends a transient unit. If the node is down, undoing the borrowed worker's own entry waits for it.
	pastDisarming := func(node *corev1.Node) bool {
		if node == nil || node.UID != armed.UID || !state.IsReady(node) {
			return true
		}
		return armed.BootID != "" && node.Status.NodeInfo.BootID != armed.BootID
	}
	nodes := c.Cluster.Kube.CoreV1().Nodes()
	node, err := nodes.Get(ctx, armed.Node, metav1.GetOptions{})
	if err != nil || c.Cluster.Now().Sub(entry.At) > pods.SpentAfter {
		return cluster.IgnoreNotFound(err)
	}
	space := &pods.Space{Cluster: c.Cluster, Namespace: armed.Namespace, Image: armed.Image}
	pending, over := context.WithCancel(ctx)
	defer over()
	if pastDisarming(node) {
		over()
	}
	go func() {
		if cluster.Until(pending, nodes, armed.Node, pastDisarming) == nil {
			over()
		}
	}()

	limited, cancel := within(pending, c.Timeouts[stage.Workload])
	defer cancel()
	if pods.Disarm(limited, space, armed.Node, armed.Unit) == nil {
		return nil
	}
	// An arming pod that has not run yet would do so when its node is back.
	unfinished, err := space.RemoveAll(ctx, pods.ArmingPurpose)
	if err != nil || armed.KubeletOnly {
		return err
	}
	armedBy := entry.At.Add(pods.DeleteWithin)
	if now := c.Cluster.Now(); unfinished || now.Before(armedBy) {
		armedBy = now
	}
	select {
	case <-pending.Done():
	case <-time.After(armedBy.Add(pods.ActsWithin).Sub(c.Cluster.Now())):
	}
	return context.Cause(ctx)
}
