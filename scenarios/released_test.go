package scenarios_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/scenarios"
)

// These types were released under internal/, where apidiff does not follow them. A program could use all of this.
func TestTheTypesThatMovedAreAsReleased(t *testing.T) {
	g, all := NewWithT(t), scenarios.All()
	s := all[slices.IndexFunc(all, func(s scenario.Scenario) bool { return s.ID == "node-reregister" })]

	g.Expect([]string{s.Claim, s.Owner.Sig, s.Owner.Component, string(s.Impact), s.TestName()}).NotTo(ContainElement(""))
	g.Expect(s.Bugs).To(ContainElement("1702626"))
	g.Expect(s.FailsAt).To(Equal([]stage.Stage{stage.Registered, stage.MachineConfig}))
	g.Expect(s.StagesOf("1702626")).To(Equal([]stage.Stage{s.BugShowsAt["1702626"]}))
	g.Expect([]string{s.Needs[0].Name, s.Needs[1].Name}).To(Equal([]string{"spare-worker", "machine-config"}))
	g.Expect([]int{s.Workers.AtOnce, s.Workers.Takes, s.Workers.Leaves, int(s.Workers.Sets)}).To(Equal([]int{1, 1, 1, 0}))
	g.Expect([]bool{s.Workers.Replaces, s.Disruptive(), s.AtRest(), s.Run != nil}).To(Equal([]bool{false, true, true, true}))
	g.Expect(s.Takes).To(Equal(18 * time.Minute))
	g.Expect(s.Platforms()).To(BeNil())
	g.Expect(s.Labels()).To(Equal([]string{
		"id:node-reregister", "disrupts-node", "disruptive", "bug:1702626", "bug:1885921", "needs:spare-worker", "needs:machine-config", "core",
	}))

	failure := &node.Failure{Stage: stage.Ready, Node: "worker", Cause: "a cause", Inconclusive: true}
	g.Expect([]string{failure.Error(), failure.FormattedGomegaError()}).To(HaveEach(HavePrefix("could not judge ready: a cause")))
	g.Expect(map[node.Target]bool{node.Named("worker"): true}).To(HaveKey(node.Named("worker")))
}
