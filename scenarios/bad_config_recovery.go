package scenarios

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// A config can be bad in two ways. A file whose owner does not exist fails on the node, which the pool must then rescue.
// A new group is refused by the render controller from OpenShift 4.16, and by the daemon before. Either way the pool must say Degraded.
var badConfigRecovery = scenario.Scenario{
	ID:      "bad-config-recovery",
	Claim:   "a MachineConfig that cannot be applied degrades only its pool, which recovers when it is deleted",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.MachineConfig, stage.Ready, stage.Identity, stage.Drain},
	BugSignatures: map[string][]result.Signature{
		"1707212": {{Stage: stage.MachineConfig, Code: "degraded-node-not-rescued"}},
	},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs:   []scenario.Need{scenario.OwnPool(), scenario.DegradesPool},
	Takes:   24 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("moving a disposable worker into a pool of its own")
		pool := env.NewPool(ctx)
		worker := env.TakeWorker(ctx)
		Expect(pool.AwaitRendered(ctx)).To(Succeed())
		pool.Join(ctx, worker)
		Expect(worker.Await(ctx, pool.Assigned())).To(Succeed())
		Expect(worker.Await(ctx, check.Of(stage.MachineConfig)...)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())

		const rescue = "whether a pool gives a good config to a node that fails on a bad one"
		err := signingKeysCostNothing(ctx, env.Dynamic())
		if drains, ok := errors.AsType[*platform.NotApplicableError](err); ok {
			env.Unchecked(stage.MachineConfig, rescue, drains.Reason)
		} else {
			env.Must("read the node disruption policies", err)
			env.By("creating a MachineConfig with a file whose owner does not exist")
			if nodeFailed := degradeAndMend(ctx, env, pool, worker, fileOfNobody()); !nodeFailed {
				env.Unchecked(stage.MachineConfig, rescue, "the operator refused the config before the node was given it")
			}
		}

		env.By("creating a MachineConfig that adds a group")
		degradeAndMend(ctx, env, pool, worker, scenario.MachineConfigOf(`"passwd": {"groups": [{"name": "nodelife"}]}`))
	},
}

// fileOfNobody renders on every release, and fails in the daemon before that has written the file.
// The file is one that needs no drain: a drain would leave the node cordoned, and a pool gives a cordoned node no config.
func fileOfNobody() *mcfgv1.MachineConfig {
	const file = `{"path": %q, "mode": 420, "overwrite": true, "user": {"name": "nodelife-nobody"}, "contents": {"source": "data:,"}}`
	return scenario.MachineConfigOf(`"storage": {"files": [` + fmt.Sprintf(file, signingKeyFile) + `]}`)
}

// degradeAndMend gives the worker's pool a config, sees the pool Degraded, deletes the config, and sees
// the pool recover. It reports whether the node itself was failing in between.
func degradeAndMend(
	ctx context.Context, env *scenario.Env, pool *scenario.Pool, worker *scenario.Worker, config *mcfgv1.MachineConfig,
) (nodeFailed bool) {
	rebooted := check.NewFault("rebooted-for-bad-config", "the node rebooted for a config that cannot be applied")
	unharmed := sameBoot(worker.Node().Status.NodeInfo.BootID, rebooted)
	pool.Add(ctx, config)
	degraded := []check.Check{unharmed, notAskedToDrain(pool.Name()), degradedAlone(pool.Name())}
	Expect(worker.Settle(ctx, append(degraded, check.Of(stage.Ready)...)...)).To(Succeed())
	env.Triggered("pool %s is Degraded by its MachineConfig", pool.Name())
	nodeFailed = !isDone(worker.Node())

	env.By("deleting the MachineConfig, and following the pool until it has settled")
	pool.Remove(ctx, config)
	Expect(worker.Await(ctx, pool.Rendered(), rescued(pool))).To(Succeed())
	stillFailing := check.NewFault("daemon-stuck-after-good-config", "the node has a good config again, and its daemon has not recovered")
	Expect(worker.Await(ctx, doneAgain(env.Now(), stillFailing))).To(Succeed())
	Expect(worker.Await(ctx, notDegraded(pool.Name()))).To(Succeed())
	Expect(worker.AwaitRecovered(ctx)).To(Succeed())
	Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	return nodeFailed
}

// complaintOfPool returns what a Degraded pool says is wrong.
func complaintOfPool(pool *mcfgv1.MachineConfigPool) (complaint string, degraded bool) {
	for _, condition := range pool.Status.Conditions {
		if strings.HasSuffix(string(condition.Type), "Degraded") && condition.Status == corev1.ConditionTrue {
			complaint += condition.Message
			degraded = degraded || condition.Type == mcfgv1.MachineConfigPoolDegraded
		}
	}
	return complaint, degraded
}

// degradedAlone holds while the pool is Degraded, and no other pool complains of its config or of its node.
func degradedAlone(name string) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: func(host state.Host) check.Verdict {
		v := check.NewFault("bad-config-unnoticed", "a config that cannot be applied has not degraded its pool").
			Unmet(check.Waiting, "pool "+name)
		for _, pool := range state.Sorted(host.Cluster.Pools) {
			switch complaint, degraded := complaintOfPool(pool); {
			case !degraded:
			case pool.Name == name:
				v = silent
			case strings.Contains(complaint, name), strings.Contains(complaint, "Node "+host.Name+" "):
				return check.NewFault("bad-config-spread", "one pool's bad config has degraded another pool").
					Unmet(check.Terminal, "pool "+pool.Name+" says: "+complaint)
			}
		}
		return v
	}}
}

// rescued is [scenario.Pool.Assigned] for a node that may be failing on the bad config.
func rescued(pool *scenario.Pool) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: check.OnNode(func(host state.Host) check.Verdict {
		v := pool.Assigned().Judge(host)
		if v.Status == check.Waiting {
			return v.Because(check.NewFault("degraded-node-not-rescued",
				"the pool has a good config again, and has not given it to its degraded node"))
		}
		return v
	})}
}

func notDegraded(name string) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: func(host state.Host) check.Verdict {
		pool := host.Cluster.Pools[name]
		if pool == nil {
			return check.PoolMissing.Unmet(check.Blocked, "pool "+name)
		}
		if complaint, degraded := complaintOfPool(pool); degraded {
			return check.NewFault("pool-stays-degraded", "the pool is still Degraded after its trouble has gone").
				Unmet(check.Waiting, "pool "+name+" says: "+complaint)
		}
		return silent
	}}
}
