package scenarios

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The file is the scenario's own, in a pool of its own, so the worker pool stays healthy and nothing reads what is changed.
var configDrift = scenario.Scenario{
	ID:      "config-drift",
	Claim:   "a change to a file that a MachineConfig owns degrades the node, which recovers when the file is put back",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.MachineConfig},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs:   []scenario.Need{scenario.OwnPool(rebootsForFile), scenario.DegradesPool},
	Takes:   22 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("giving a disposable worker a file through a pool of its own")
		pool := env.NewPool(ctx, configWithFile(rolloutFile))
		worker := env.TakeWorker(ctx)
		Expect(pool.AwaitRendered(ctx)).To(Succeed())
		rollout := pool.Follow(ctx, worker)
		pool.Join(ctx, worker)
		Expect(rollout.AwaitReboot(ctx)).To(Succeed())
		// The daemon starts to watch its files just after it is Done, and never learns of a change from before that.
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())

		env.By("changing the file on the host")
		worker.Run(ctx, "printf changed >>"+rolloutFile)
		env.Triggered("%s was changed on %s", rolloutFile, worker.Name())
		Expect(worker.Await(ctx, noticesDrift(rolloutFile))).To(Succeed())

		env.By("putting the file back, and following the worker until its pool has settled")
		worker.Run(ctx, "printf "+fileText+" >"+rolloutFile)
		stillFailing := check.NewFault("daemon-stuck-after-drift", "the file has been put back, and the daemon has not recovered")
		Expect(worker.Await(ctx, doneAgain(env.Now(), stillFailing))).To(Succeed())
		Expect(worker.Await(ctx, notDegraded(pool.Name()))).To(Succeed())
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

// noticesDrift holds once the daemon is Degraded, and names the file.
func noticesDrift(file string) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: check.OnNode(func(host state.Host) check.Verdict {
		switch daemon, reason := host.Node.Annotations[state.ConfigState], host.Node.Annotations[state.ConfigReason]; {
		case daemon != "Degraded":
			return check.NewFault("drift-unnoticed", "the daemon has not noticed a change to a file that it manages").
				Unmet(check.Waiting, file, "the daemon is "+daemon)
		case !strings.Contains(reason, file):
			return check.NewFault("drifted-file-not-named", "the daemon is Degraded, and does not name the file that was changed").
				Unmet(check.Waiting, file, reason)
		}
		return silent
	})}
}
