package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/scenarios"
)

func TestSomeScenariosRunOnlyOnRequest(t *testing.T) {
	const burst = "machineset-burst"
	for name, test := range map[string]struct {
		flags selection
		named []string
		runs  bool
	}{
		"by default":             {selection{}, nil, false},
		"by a general label":     {selection{labelFilter: "adds-node"}, nil, false},
		"by leaving others out":  {selection{labelFilter: "!needs:power-switch"}, nil, false},
		"by name":                {selection{}, []string{burst}, true},
		"by its own label":       {selection{labelFilter: "id:" + burst}, nil, true},
		"by the label of a kind": {selection{labelFilter: "core || on-request"}, nil, true},
		"as required":            {selection{require: []string{burst}}, nil, true},
	} {
		test.flags.all = scenarios.All()
		selected, _, err := test.flags.choose(test.named)
		runs := slices.ContainsFunc(selected, func(s catalogue.Selected) bool { return s.ID == burst })
		if err != nil || runs != test.runs {
			t.Errorf("%s: it runs: %t, %v", name, runs, err)
		}
	}
}

func readYAML[T any](t *testing.T, path string) (value T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(data, &value)
	}
	NewWithT(t).Expect(err).To(Succeed())
	return value
}

// The estimates count scenarios that the job's platform skips, and no saving from shared workers.
func TestEachExampleJobFitsItsStep(t *testing.T) {
	const ci, lastCleanup = "../../../ci", 10 * time.Minute
	type steps struct {
		Workflow string
		Env      map[string]string
	}
	g := NewWithT(t)
	step := readYAML[struct{ Ref struct{ Timeout string } }](t, ci+"/step-registry/nodelife/run/nodelife-run-ref.yaml")
	timeout, err := time.ParseDuration(step.Ref.Timeout)
	g.Expect(err).To(Succeed())
	jobs := readYAML[struct {
		Tests []struct {
			As     string
			Shards int `json:"shard_count"`
			Steps  steps
		}
	}](t, ci+"/jobs/nodelife-nodelife-main__nightly-4.22.yaml").Tests
	g.Expect(jobs).NotTo(BeEmpty())
	for _, job := range jobs {
		path := filepath.Join(ci, "step-registry", strings.ReplaceAll(job.Steps.Workflow, "-", "/"), job.Steps.Workflow+"-workflow.yaml")
		workflow := readYAML[struct{ Workflow struct{ Steps steps } }](t, path).Workflow.Steps
		if workflow.Env["NODELIFE_PARALLEL"] != "" {
			continue // Its time is no sum. TestTheWholeCatalogueFitsTheCIStep holds it against the plan.
		}
		named := strings.FieldsFunc(workflow.Env["NODELIFE_SCENARIOS"], func(r rune) bool { return r == ',' })
		shards := max(job.Shards, 1)
		for i := range shards {
			choice := selection{
				all:         scenarios.All(),
				shard:       fmt.Sprint(i+1, "/", shards),
				labelFilter: workflow.Env["NODELIFE_LABEL_FILTER"],
			}
			choice.require = strings.Split(workflow.Env["NODELIFE_REQUIRE"], ",")
			selected, _, err := choice.choose(named)
			g.Expect(err).To(Succeed(), job.As)
			takes := lastCleanup
			for _, each := range selected {
				takes += each.Takes
			}
			g.Expect(takes).To(BeNumerically("<=", timeout), job.As)
		}
	}
}

func TestABugBesideAScenarioIsOnlyRecorded(t *testing.T) {
	for given, want := range map[string]string{"ocpbugs-99999": "OCPBUGS-99999", "1702626": "1702626"} {
		selected, bug, err := (&selection{all: scenarios.All(), bug: given}).choose([]string{"node-reboot"})
		if err != nil || bug != want || len(selected) != 1 || selected[0].ID != "node-reboot" {
			t.Errorf("%s: got bug %q, %d scenarios, %v", given, bug, len(selected), err)
		}
	}
	if _, _, err := (&selection{all: scenarios.All(), bug: "soon"}).choose([]string{"node-reboot"}); err == nil {
		t.Error("an ID that is not well formed was accepted")
	}
}
