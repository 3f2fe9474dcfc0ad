package health

import (
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/state"
)

// AfterOwnPools judges the machine-config operator and the cluster's pools, once the run has removed the pools that it made.
// A pool's nodes are left out, as each change to one of them is judged by itself.
func AfterOwnPools(c *state.Cluster) check.Verdict {
	var othersPool string
	for _, pool := range state.Sorted(c.Pools) {
		if v := check.PoolItself(pool); !v.Met() && brokenByRunOrProduct(c, pool, v) {
			return v
		}
		if state.PoolCondition(pool, mcfgv1.MachineConfigPoolDegraded) != nil {
			othersPool = pool.Name
		}
	}
	v := check.OperatorHealth(c.Operators[state.MachineConfigOperator])
	// The operator is right to be Degraded for a pool that stays so.
	if !v.Met() && othersPool != "" && mentions(v, "MachineConfigPool "+othersPool+" ") {
		return check.NewFault("operator-degraded-for-others-pool",
			"the machine-config operator is Degraded for a pool that is not the run's").
			CouldNotTest(check.Terminal, v.Details...)
	}
	return v
}

// brokenByRunOrProduct reports whether a pool that cannot be rendered names something of the run's, or the product has changed its configs.
func brokenByRunOrProduct(c *state.Cluster, pool *mcfgv1.MachineConfigPool, v check.Verdict) bool {
	return mentions(v, "-"+c.Journal.Run+"-") || actor.OfConfigs(c, pool.Name).Actor == actor.Product
}

func mentions(v check.Verdict, text string) bool {
	return slices.ContainsFunc(v.Details, func(detail string) bool { return strings.Contains(detail, text) })
}
