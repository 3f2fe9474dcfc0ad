package suite_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
)

// planned is what a program reads of a plan.
type planned struct {
	Schema    int
	Scenarios []struct {
		ID, Outcome, Reason, Alone string
		StartMinute                float64
	}
	Estimate struct {
		Lanes                  int
		Minutes, SerialMinutes float64
	}
}

func planOf(t *testing.T, cluster *live.Cluster, args ...string) planned {
	t.Helper()
	return newCommand(t, cluster, append([]string{"plan", "-o=json"}, args...)...).plan()
}

// plan runs a command that prints a plan as JSON.
func (c *command) plan() (plan planned) {
	c.t.Helper()
	NewWithT(c.t).Expect(json.Unmarshal([]byte(c.run().output), &plan)).To(Succeed())
	return plan
}

func TestThePlanEstimatesAParallelRun(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	// These take 1, 18, 25, 10 and 12 minutes.
	chosen := []string{"host-network-api", "node-reregister", rollingOut, "machine-metadata", "kubelet-restart"}
	plan := planOf(t, cluster, append(chosen, "--parallel=2")...)
	g.Expect(plan.Schema).To(Equal(1))
	g.Expect(plan.Estimate).To(And(HaveField("Lanes", 2), HaveField("Minutes", 44.0), HaveField("SerialMinutes", 66.0)))
	g.Expect(plan.Scenarios).To(HaveExactElements(
		HaveField("StartMinute", 0.0),
		And(HaveField("StartMinute", 26.0), HaveField("Alone", "it needs the worker pool to itself")),
		And(HaveField("StartMinute", 1.0), HaveField("Alone", "")),
		HaveField("StartMinute", 13.0),
		HaveField("StartMinute", 1.0),
	))
	g.Expect(planOf(t, cluster, chosen...).Estimate.Minutes).To(Equal(66.0))
	g.Expect(cluster.Changes()).To(BeEmpty())
}

func TestThePlanIsATable(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	output := newCommand(t, cluster, "plan", "--parallel=8", "--max-extra-workers=10").run().output
	g.Expect(output).To(MatchRegexp(`(?m)^pool-rollout-order +\d+ +35 +2 +side by side$`))
	g.Expect(output).To(ContainSubstring("clones of MachineSet " + live.WorkerSet))
	g.Expect(output).To(MatchRegexp(`(?m)^.*baremetal-worker.*: skipped: `))
	const headAndFoot = 22
	g.Expect(strings.Count(output, "\n")).To(BeNumerically("<=", len(planOf(t, cluster).Scenarios)+headAndFoot))

	g.Expect(newCommand(t, cluster, "plan", "-o=wide").run().output).To(ContainSubstring("\npool-rollout-order: runs, about 35 min"))
	g.Expect(newCommand(t, cluster, "plan", "-o=yaml").run()).To(Satisfy(func(o outcome) bool { return o.exit == 2 }))
}

func TestThePlanSaysWhyNoMachineSetCanBeCloned(t *testing.T) {
	t.Parallel()
	cluster := live.Start(t, live.Options{})
	clustertest.Edit(cluster.As(live.Person), clustertest.MachineSet(live.WorkerSet, 0), func(set *machinev1.MachineSet) {
		set.Spec.Template.Spec.AuthoritativeAPI = machinev1.MachineAuthorityClusterAPI
	})
	want := "the cluster has no MachineSet with a ready worker that can be cloned: " + live.WorkerSet +
		" is moving to or from Cluster API, or its side there cannot be read"
	NewWithT(t).Expect(planOf(t, cluster, "machineset-scale", rollingOut).Scenarios).To(HaveEach(HaveField("Reason", want)))
}
