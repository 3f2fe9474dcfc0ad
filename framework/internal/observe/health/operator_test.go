package health

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

const thisRun, itsPool = "abcde", "nodelife-abcde-xyz"

func inRun(c *state.Cluster, _ *corev1.Node) { c.Journal.Run = thisRun }

func operatorSays(reason, message string) oddity {
	return func(c *state.Cluster, _ *corev1.Node) {
		conditions := []configv1.ClusterOperatorStatusCondition{{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue}}
		if reason != "" {
			conditions = append(conditions, configv1.ClusterOperatorStatusCondition{
				Type: configv1.OperatorDegraded, Status: configv1.ConditionTrue, Reason: reason, Message: message,
			})
		}
		c.Operators[state.MachineConfigOperator] = &configv1.ClusterOperator{Status: configv1.ClusterOperatorStatus{Conditions: conditions}}
	}
}

// cannotRender adds a pool without nodes, which has the mark of a run or none.
func cannotRender(name, mark, message string) oddity {
	return func(c *state.Cluster, _ *corev1.Node) {
		pool := st.Pool(name, 0)
		pool.Labels = map[string]string{state.MarkLabel: mark}
		pool.Status.Conditions = []mcfgv1.MachineConfigPoolCondition{
			{Type: mcfgv1.MachineConfigPoolRenderDegraded, Status: corev1.ConditionTrue, Message: message},
			{Type: mcfgv1.MachineConfigPoolDegraded, Status: corev1.ConditionTrue},
		}
		c.Pools[name] = pool
	}
}

func configEditedBy(manager string) oddity {
	return func(c *state.Cluster, _ *corev1.Node) {
		c.Journal.Add(journal.Entry{What: journal.ConfigEdit, At: c.Clock(), By: manager, Pools: []string{"infra"}})
	}
}

func TestOnlyTheRunsOwnPoolMayBeDegraded(t *testing.T) {
	runAdmissions(t, Steady, []admission{
		{"this run's", having(inRun, cannotRender(itsPool, thisRun, "")), ""},
		{"another run's", having(inRun, cannotRender("nodelife-other-xyz", "other", "")), "a pool is degraded"},
		{"somebody's, for a plan", having(cannotRender("infra", "", "")), "a pool is degraded"},
	})
}

func TestTheOperatorAmongARunsPools(t *testing.T) {
	const degraded, occupied = "machine-config-operator-degraded", "machine-config-operator-occupied"
	during := func(c *state.Cluster) check.Verdict {
		return check.PoolSettled().Judge(c.Find(state.Named(st.NodeName(0))))
	}
	down := func(mark string) oddity {
		return func(_ *state.Cluster, node *corev1.Node) {
			node.Labels[state.MarkLabel] = mark
			st.SetReady(node, corev1.ConditionUnknown, 0)
		}
	}
	awaitsDaemons := operatorSays("MachineConfigDaemonFailed", "daemonset machine-config-daemon is not ready")
	awaitsInfra := operatorSays("RequiredPoolsFailed", "MachineConfigPool infra is not ready, retrying")
	failsOtherwise := operatorSays("RenderConfigFailed", "no")
	infraBroken := cannotRender("infra", "", "invalid config 99-infra")
	byProduct := configEditedBy("machine-config-controller")
	for name, test := range map[string]struct {
		judge    func(*state.Cluster) check.Verdict
		oddities []oddity
		code     string
	}{
		"during: healthy":                   {during, nil, ""},
		"during: a neighbour's pool":        {during, having(cannotRender(itsPool, thisRun, "")), occupied},
		"during: a neighbour's worker":      {during, having(awaitsDaemons, down(thisRun)), occupied},
		"during: somebody's worker":         {during, having(awaitsDaemons, down("")), degraded},
		"during: no worker is down":         {during, having(awaitsDaemons), degraded},
		"during: a worker explains nothing": {during, having(failsOtherwise, down(thisRun)), degraded},
		"after: healthy":                    {AfterOwnPools, nil, ""},
		"after: Degraded":                   {AfterOwnPools, having(failsOtherwise, infraBroken), degraded},
		"after: a person has broken a pool": {AfterOwnPools, having(infraBroken, configEditedBy("oc")), ""},
		"after: Degraded for that pool":     {AfterOwnPools, having(infraBroken, awaitsInfra), "operator-degraded-for-others-pool"},
		"after: the product broke it":       {AfterOwnPools, having(infraBroken, byProduct), "pool-degraded"},
		"after: it names the run's config":  {AfterOwnPools, having(cannotRender("infra", "", itsPool+"-00 not found")), "pool-degraded"},
	} {
		c := st.Healthy(4)
		for _, apply := range append(having(inRun, operatorSays("", "")), test.oddities...) {
			apply(c, c.Nodes[st.NodeName(1)])
		}
		if v := test.judge(c); v.Code != test.code || v.Met() != (test.code == "") {
			t.Errorf("%s: got %+v, want %q", name, v, test.code)
		}
	}
}
