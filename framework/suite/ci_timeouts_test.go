package suite_test

import (
	"fmt"
	"maps"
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
// Its plan is therefore the longest that a cluster with MachineSets can have. A scenario that the command line names
// and that adds a host by hand gets a Machine instead, which takes no other time in a plan.
const needlessProgram = "needless"

func needlessScenarios() []scenario.Scenario {
	all := scenarios.All()
	byHand := []scenario.Source{scenario.HostByHand, scenario.VirtualMachine, scenario.SpareHost}
	for i := range all {
		if slices.Contains(os.Args, all[i].ID) && slices.Contains(byHand, all[i].Workers.From) {
			all[i].Workers.From = scenario.NewMachine
		}
		all[i].Needs = slices.Clone(all[i].Needs)
		for j, need := range all[i].Needs {
			all[i].Needs[j] = scenario.Need{Name: need.Name}
		}
	}
	return all
}

// readCI parses each file below ci that matches the pattern.
func readCI[T any](t *testing.T, pattern string) []T {
	t.Helper()
	g := NewWithT(t)
	paths, err := filepath.Glob(filepath.Join("../../ci", pattern))
	g.Expect(paths, err).NotTo(BeEmpty(), pattern)
	parsed := make([]T, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		g.Expect(err).To(Succeed())
		g.Expect(yaml.Unmarshal(data, &parsed[i])).To(Succeed())
	}
	return parsed
}

type ciSteps struct {
	Workflow string
	Env      map[string]string
}

type ciJob struct {
	As         string
	ShardCount int `json:"shard_count"`
	Steps      ciSteps
}

// planArgs returns the arguments of the plan of what the job's step runs, and the scenarios that the job names or requires.
func (job ciJob) planArgs(t *testing.T) (args, asked []string) {
	t.Helper()
	dir := strings.ReplaceAll(job.Steps.Workflow, "-", "/")
	env := readCI[struct{ Workflow struct{ Steps ciSteps } }](t, "step-registry/"+dir+"/*-workflow.yaml")[0].Workflow.Steps.Env
	maps.Copy(env, job.Steps.Env)
	list := func(variable string) []string { return strings.Fields(strings.ReplaceAll(env[variable], ",", " ")) }
	args = append([]string{"plan", "-o=json"}, list("NODELIFE_SCENARIOS")...)
	for _, flag := range []string{"parallel", "max-extra-workers", "label-filter", "require", "interrupt"} {
		if value := env["NODELIFE_"+strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))]; value != "" {
			args = append(args, "--"+flag+"="+value)
		}
	}
	return args, slices.Concat(list("NODELIFE_SCENARIOS"), list("NODELIFE_REQUIRE"))
}

func TestEachExampleJobFitsItsStep(t *testing.T) {
	t.Parallel()
	// margin is for a stage that times out, for a slow cloud, and for the last cleanup.
	const margin = 1.25
	timeout := readCI[struct {
		Ref struct{ Timeout metav1.Duration }
	}](t, "step-registry/nodelife/run/*-ref.yaml")[0].Ref.Timeout.Duration
	for _, file := range readCI[struct{ Tests []ciJob }](t, "jobs/*.yaml") {
		NewWithT(t).Expect(file.Tests).NotTo(BeEmpty())
		for _, job := range file.Tests {
			t.Run(job.As, func(t *testing.T) {
				t.Parallel()
				g, cluster := NewWithT(t), live.Start(t, live.Options{})
				args, asked := job.planArgs(t)
				var counted []string
				for shard, shards := 1, max(1, job.ShardCount); shard <= shards; shard++ {
					command := newCommand(t, cluster, append(slices.Clip(args), fmt.Sprintf("--shard=%d/%d", shard, shards))...)
					command.program = needlessProgram
					plan := command.plan()
					g.Expect(plan.Scenarios).NotTo(ContainElement(HaveField("Outcome", "could not test")))
					takes := time.Duration(margin * plan.Estimate.Minutes * float64(time.Minute))
					g.Expect(takes).To(BeNumerically("<=", timeout), "shard %d of %d needs %s", shard, shards, takes)
					for _, each := range plan.Scenarios {
						if each.Outcome == "runs" {
							counted = append(counted, each.ID)
						}
					}
				}
				slices.Sort(asked)
				g.Expect(counted).To(ContainElements(slices.Compact(asked)), "the estimate has left out a scenario that the job runs")
			})
		}
	}
}
