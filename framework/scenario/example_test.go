package scenario_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// A scenario's declaration gives it its test name and its labels.
func ExampleScenario() {
	powerCycle := scenario.Scenario{
		ID:      "power-cycle",
		Claim:   "a stopped worker comes back",
		Owner:   scenario.CloudCompute,
		Impact:  scenario.DisruptsNode,
		FailsAt: []stage.Stage{stage.Boot},
		Workers: scenario.SharesOne(scenario.DisposableHost),
		Needs:   []scenario.Need{scenario.PowerSwitch},
		Takes:   15 * time.Minute,
		Run: func(ctx context.Context, env *scenario.Env) {
			worker := env.TakeWorker(ctx)
			oldBoot := worker.Node().Status.NodeInfo.BootID

			By("stopping and starting the worker")
			worker.PowerOff(ctx)
			worker.PowerOn(ctx)
			Expect(worker.Await(ctx, check.NewBoot(oldBoot))).To(Succeed())
			env.Triggered("%s has booted again", worker.Name())

			By("following it until it is healthy")
			Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		},
	}
	fmt.Println(powerCycle.TestName())
	fmt.Println(powerCycle.Labels())
	// Output:
	// [sig-cluster-lifecycle][Jira:"Cloud Compute / Unknown"] nodelife power-cycle: a stopped worker comes back [Serial][Disruptive][Slow]
	// [id:power-cycle disrupts-node disruptive needs:disposable-host needs:power-switch]
}

// A scenario is listed for the platforms that all of its needs allow.
func ExampleScenario_Platforms() {
	publicAddress := scenario.Need{Name: "public-ip", Capable: scenario.Has[platform.PublicIP], Platforms: []string{"aws", "azure"}}
	s := scenario.Scenario{Needs: []scenario.Need{scenario.InstanceTermination, publicAddress}}
	fmt.Println(s.Platforms())
	// Output: [aws azure]
}
