package preflight

import (
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
)

// Health refuses a cluster that is changing or already broken, where a failure would prove nothing.
func Health(ctx context.Context, s *site.Site) error {
	version, err := s.Cluster.OpenShift.ClusterVersions().Get(ctx, "version", metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the cluster's version: %w", err)
	}
	if progressing := state.OperatorCondition(version.Status.Conditions, configv1.OperatorProgressing); progressing != nil {
		return unhealthy("it is upgrading", progressing.Message)
	}
	s.Timeline.Read(func(c *state.Cluster) { err = Steady(c) })
	return err
}

// Steady is the part of Health that the timeline can tell.
func Steady(c *state.Cluster) error {
	for _, pool := range state.Sorted(c.Pools) {
		switch {
		case pool.Spec.Paused:
			return unhealthy("a pool is paused", "pool "+pool.Name)
		case state.PoolCondition(pool, mcfgv1.MachineConfigPoolDegraded) != nil || pool.Status.DegradedMachineCount > 0:
			return unhealthy("a pool is degraded", judge.Pool(c, pool).Details...)
		case pool.Spec.Configuration.Name != pool.Status.Configuration.Name:
			return unhealthy("a pool is rolling out a config", "pool "+pool.Name)
		case state.ImageOf(pool).Building:
			return unhealthy("a pool is building an image", "pool "+pool.Name)
		}
	}
	for _, node := range state.Sorted(c.Nodes) {
		pool, _ := c.PoolOf(node) // A node in two pools is given no image.
		imageDue := pool != nil && judge.ImageDue(node, pool)
		switch {
		case !state.IsLinux(node), state.IsReady(node) && !imageDue, comesOrGoes(c, node):
		case imageDue:
			return unhealthy("a pool is rolling out an image", "pool "+pool.Name, node.Name+" has yet to drain and reboot for it")
		default:
			return unhealthy("a node is not Ready", node.Name)
		}
	}
	return nil
}

// comesOrGoes reports whether a node is on its way into the cluster or out of it, which is ordinary life.
func comesOrGoes(c *state.Cluster, node *corev1.Node) bool {
	host := c.Find(state.Existing(node))
	// A disposable worker is judged by the scenario that takes it.
	disposable := host.Machine != nil && host.Machine.Labels[ledger.MarkLabel] != ""
	return disposable || host.OnItsWayOut() || state.OnItsWayIn(node, c.Clock())
}

// OwnPool skips a scenario that moves a worker into a pool of the suite's own, if the workers run a layered image.
func OwnPool(c *state.Cluster) error {
	if pool := c.Pools["worker"]; pool != nil && state.ImageOf(pool).Layered {
		return Skip("the worker pool is in image mode: " +
			"in a pool of its own a worker would go back to the base image, and lose what the layer adds")
	}
	return nil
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
		if own, _ := c.PoolOf(node); own == pool && judge.Unavailable(node) != "" && !comesOrGoes(c, node) {
			blockers = append(blockers, node.Name+" "+judge.Unavailable(node))
		}
	}
	if len(blockers) >= state.MaxUnavailable(pool, pool.Status.MachineCount+1) {
		return unhealthy("the worker pool is in image mode, and has no room to give a new worker its image", blockers...)
	}
	return nil
}

// CanRegister skips a scenario in which a kubelet registers a Node, if nothing would initialise that Node.
func CanRegister(c *state.Cluster) error {
	if judge.CloudUnconnected(c) {
		return Skip("no Node has a providerID, so the cluster is not connected to vCenter, " +
			"and a Node that registers would keep its uninitialized taint")
	}
	return nil
}

// PoolSettled refuses a worker pool that would not give a returning node its config:
// any node that is cordoned or behind uses up the pool's maxUnavailable. The refusal names those nodes.
func PoolSettled(c *state.Cluster) error {
	pool := c.Pools["worker"]
	if pool == nil {
		return Skip("the cluster has no worker MachineConfigPool")
	}
	for _, verdict := range []judge.Verdict{judge.Pool(c, pool), judge.Operator(c.Operator)} {
		if !verdict.Met() {
			return unhealthy(verdict.Cause, verdict.Details...)
		}
	}
	return nil
}

func unhealthy(cause string, details ...string) error {
	return fmt.Errorf("the cluster is not fit to be disturbed: %s\n\n  %s", cause, strings.Join(details, "\n  "))
}
