// Package health says whether a cluster, as it is at one moment, is fit to be disturbed.
package health

import (
	"cmp"
	"fmt"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

var imageRollout = check.NewFault("unfit-image-rollout", "a pool is rolling out an image")

// Steady refuses a cluster whose pools or nodes are changing or already broken.
func Steady(c *state.Cluster) error {
	for _, pool := range state.Sorted(c.Pools) {
		switch {
		case c.MadeByRun(pool): // The scenario that made it judges it, and may have paused or degraded it on purpose.
		case pool.Spec.Paused:
			return Unfit(check.NewFault("unfit-pool-paused", "a pool is paused"), "pool "+pool.Name)
		case state.PoolCondition(pool, mcfgv1.MachineConfigPoolDegraded) != nil || pool.Status.DegradedMachineCount > 0:
			return Unfit(check.NewFault("unfit-pool-degraded", "a pool is degraded"), check.WholePool(c, pool).Details...)
		case pool.Spec.Configuration.Name != pool.Status.Configuration.Name:
			return Unfit(check.NewFault("unfit-config-rollout", "a pool is rolling out a config"), "pool "+pool.Name)
		case state.ImageOf(pool).Building:
			return Unfit(check.NewFault("unfit-image-build", "a pool is building an image"), "pool "+pool.Name)
		case rollsOutUnnamedImage(c, pool):
			return Unfit(imageRollout, "pool "+pool.Name, "not all of its nodes have the image that it built last")
		}
	}
	for _, node := range state.Sorted(c.Nodes) {
		pool, _ := c.PoolOf(node) // A node in two pools is given no image.
		imageDue := pool != nil && !c.MadeByRun(pool) && facts.ImageDue(node, pool)
		switch {
		case !state.IsLinux(node), state.IsReady(node) && !imageDue, comesOrGoes(c, node):
		case imageDue:
			return Unfit(imageRollout, "pool "+pool.Name, node.Name+" has yet to drain and reboot for it")
		default:
			return Unfit(check.NewFault("unfit-node-not-ready", "a node is not Ready"), node.Name)
		}
	}
	return nil
}

// rollsOutUnnamedImage goes by the nodes where a layered pool does not name its image: they have several, or none has the right one.
func rollsOutUnnamedImage(c *state.Cluster, pool *mcfgv1.MachineConfigPool) bool {
	if image := state.ImageOf(pool); !image.Layered || image.Name != "" {
		return false
	}
	images := sets.New[string]()
	for _, node := range c.Nodes {
		own, _ := c.PoolOf(node) // A node in two pools is given no image.
		if image := node.Annotations[facts.CurrentImage]; own == pool && image != "" {
			images.Insert(image)
		}
	}
	return images.Len() > 1 || (images.Len() == 1 && pool.Status.UpdatedMachineCount == 0)
}

// comesOrGoes reports whether a node is on its way into the cluster or out of it, which is ordinary life.
func comesOrGoes(c *state.Cluster, node *corev1.Node) bool {
	host := c.Find(state.Existing(node))
	// A disposable worker is judged by the scenario that takes it.
	disposable := host.Machine != nil && host.Machine.Labels[state.MarkLabel] != ""
	return disposable || facts.OnItsWayOut(host) || facts.OnItsWayIn(node, c.Clock())
}

// RoomForNewWorker refuses to add a worker to a layered pool that could never give it the image:
// nodes that stay cordoned or unwell use up the pool's maxUnavailable.
func RoomForNewWorker(c *state.Cluster) error {
	pool := c.Pools["worker"]
	if pool == nil || !state.ImageOf(pool).Layered {
		return nil
	}
	var blockers []string
	for _, node := range state.Sorted(c.Nodes) {
		if own, _ := c.PoolOf(node); own == pool && check.Unavailable(node) != "" && !comesOrGoes(c, node) {
			blockers = append(blockers, node.Name+" "+check.Unavailable(node))
		}
	}
	if len(blockers) >= facts.MaxUnavailable(pool, pool.Status.MachineCount+1) {
		fault := check.NewFault("unfit-no-room-for-image",
			"the worker pool is in image mode, and has no room to give a new worker its image")
		return Unfit(fault, blockers...)
	}
	return nil
}

// CanRegister skips a scenario in which a kubelet registers a Node, if nothing would initialise that Node.
func CanRegister(c *state.Cluster) error {
	if facts.CloudUnconnected(c) {
		return platform.NotApplicable("no Node has a providerID, so the cluster is not connected to vCenter, " +
			"and a Node that registers would keep its uninitialized taint")
	}
	return nil
}

// PoolSettled refuses a worker pool that would not give a returning node its config:
// any node that is cordoned or behind uses up the pool's maxUnavailable. The refusal names those nodes.
func PoolSettled(c *state.Cluster) error {
	pool := c.Pools["worker"]
	if pool == nil {
		return errNoWorkerPool
	}
	return cmp.Or(unfitUnless(check.WholePool(c, pool)), OperatorHealthy(c))
}

// OperatorHealthy refuses a cluster whose machine-config operator is Degraded or not Available.
func OperatorHealthy(c *state.Cluster) error {
	if c.Pools["worker"] == nil {
		return errNoWorkerPool
	}
	return unfitUnless(check.OperatorHealth(c.Operators[state.MachineConfigOperator]))
}

var errNoWorkerPool = platform.NotApplicable("the cluster has no worker MachineConfigPool")

func unfitUnless(verdict check.Verdict) error {
	if verdict.Met() {
		return nil
	}
	return Unfit(check.NewFault(verdict.Code, verdict.Cause), verdict.Details...)
}

// UnfitError is the refusal of a cluster.
type UnfitError struct {
	check.Fault
	Details []string
}

func (e *UnfitError) Error() string {
	return fmt.Sprintf("the cluster is not fit to be disturbed: %s\n\n  %s", e.Cause, strings.Join(e.Details, "\n  "))
}

// Unfit returns an [*UnfitError].
func Unfit(why check.Fault, details ...string) error { return &UnfitError{why, details} }
