package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/scenarios"
)

// needlessProgram is the value of asProgram that gives this binary the built-in scenarios with every need met.
// Its plan is therefore the longest that a cluster with MachineSets can have.
const needlessProgram = "needless"

func needlessScenarios() []scenario.Scenario {
	all := scenarios.All()
	for i := range all {
		all[i].Needs = slices.Clone(all[i].Needs)
		for j, need := range all[i].Needs {
			all[i].Needs[j] = scenario.Need{Name: need.Name}
		}
	}
	return all
}

func readCI[T any](t *testing.T, pattern string) (parsed T) {
	t.Helper()
	g := NewWithT(t)
	paths, err := filepath.Glob(filepath.Join("../../ci", pattern))
	g.Expect(paths, err).To(HaveLen(1), pattern)
	data, err := os.ReadFile(paths[0])
	g.Expect(err).To(Succeed())
	g.Expect(yaml.Unmarshal(data, &parsed)).To(Succeed())
	return parsed
}

type ciSteps struct {
	Workflow string
	Env      map[string]string
}

type ciJob struct {
	ShardCount int `json:"shard_count"`
	Steps      ciSteps
}

// TestTheWholeCatalogueFitsTheCIStep is for the workflows that select no scenarios, and so get each new one.
func TestTheWholeCatalogueFitsTheCIStep(t *testing.T) {
	t.Parallel()
	// margin is for a stage that times out, and for a slow cloud.
	const margin = 1.25
	step := readCI[struct {
		Ref struct{ Timeout metav1.Duration }
	}](t, "step-registry/nodelife/run/*-ref.yaml")
	jobs := readCI[struct{ Tests []ciJob }](t, "jobs/*__nightly-?.??.yaml").Tests
	for _, dir := range []string{"aws", "azure", "vsphere/ipi"} {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			g, cluster := NewWithT(t), live.Start(t, live.Options{})
			workflow := readCI[struct{ Workflow struct{ Steps ciSteps } }](t, "step-registry/nodelife/"+dir+"/*-workflow.yaml").Workflow
			i := slices.IndexFunc(jobs, func(job ciJob) bool { return job.Steps.Workflow == "nodelife-"+strings.ReplaceAll(dir, "/", "-") })
			g.Expect(i).NotTo(Equal(-1), "no job has the workflow")
			args := []string{"plan", "-o=json"}
			for variable, flag := range map[string]string{"PARALLEL": "--parallel", "MAX_EXTRA_WORKERS": "--max-extra-workers"} {
				if value := workflow.Steps.Env["NODELIFE_"+variable]; value != "" {
					args = append(args, flag, value)
				}
			}
			shards := max(1, jobs[i].ShardCount)
			for shard := 1; shard <= shards; shard++ {
				command := newCommand(t, cluster, append(slices.Clip(args), fmt.Sprintf("--shard=%d/%d", shard, shards))...)
				command.program = needlessProgram
				plan := command.plan()
				g.Expect(plan.Scenarios).NotTo(ContainElement(HaveField("Outcome", "could not test")))
				takes := time.Duration(margin * plan.Estimate.Minutes * float64(time.Minute))
				g.Expect(takes).To(BeNumerically("<=", step.Ref.Timeout.Duration), "shard %d of %d needs %s", shard, shards, takes)
			}
		})
	}
}
