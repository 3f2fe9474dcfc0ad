package preflight

import (
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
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
		}
	}
	for _, node := range state.Sorted(c.Nodes) {
		if !state.IsLinux(node) || state.IsReady(node) {
			continue
		}
		// A disposable worker may be joining. It is judged by the scenario that takes it.
		if machine := c.Find(state.Existing(node)).Machine; machine == nil || machine.Labels[ledger.MarkLabel] == "" {
			return unhealthy("a node is not Ready", node.Name)
		}
	}
	return nil
}

// PoolSettled refuses a worker pool that would not give a returning node its config:
// any node that is cordoned or behind uses up the pool's maxUnavailable.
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
