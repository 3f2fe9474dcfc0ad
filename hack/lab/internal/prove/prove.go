// Package prove shows that each scenario passes on a healthy lab, and fails where predicted on a faulty one.
package prove

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
)

// exitRegression is the suite's exit code for a scenario that failed.
const exitRegression = 10

// Trial is one run of a scenario on a new lab. Fault is empty for a healthy lab.
type Trial struct{ Platform, Scenario, Fault string }

// Outcome is how a trial ended.
type Outcome struct {
	// Error says why there is no result, if there is none.
	Error string `json:"error,omitempty"`
	Exit  int    `json:"exit"`
	Stage string `json:"stage,omitempty"`
	Node  string `json:"node,omitempty"`
	// Message is the first line of the suite's diagnosis.
	Message string  `json:"message,omitempty"`
	Seconds float64 `json:"seconds"`
	// Artifacts is the directory of the run's reports and output.
	Artifacts string `json:"artifacts,omitempty"`

	// victims are the nodes that fit each description on the trial's lab.
	victims map[fault.Victim][]string
}

// Result is the verdict on one proof.
type Result struct {
	Fault string `json:"fault"`
	fault.Proof
	Grade fault.Grade `json:"grade"`
	Bugs  []string    `json:"bugs"`
	Holds bool        `json:"holds"`
	// Reason says why the proof does not hold.
	Reason  string  `json:"reason,omitempty"`
	Healthy Outcome `json:"healthy"`
	Faulty  Outcome `json:"faulty"`
}

// Run judges every proof of the faults, with some trials at a time.
// Proofs of one scenario on one platform share their healthy trial.
func Run(ctx context.Context, faults []fault.Fault, parallel int, try func(context.Context, Trial) Outcome) []Result {
	outcomes := map[Trial]*Outcome{}
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, f := range faults {
		for _, proof := range f.Proofs {
			for _, trial := range []Trial{{proof.Platform, proof.Scenario, f.Name}, {proof.Platform, proof.Scenario, ""}} {
				if outcomes[trial] != nil {
					continue
				}
				outcome := &Outcome{Error: "interrupted"}
				outcomes[trial] = outcome
				group.Go(func() error {
					if ctx.Err() == nil {
						*outcome = try(ctx, trial)
					}
					return nil
				})
			}
		}
	}
	_ = group.Wait() // a trial's error is in its outcome
	results := []Result{}
	for _, f := range faults {
		for _, proof := range f.Proofs {
			r := Result{
				Fault: f.Name, Proof: proof, Grade: f.Grade, Bugs: append([]string{}, f.Bugs...),
				Healthy: *outcomes[Trial{proof.Platform, proof.Scenario, ""}],
				Faulty:  *outcomes[Trial{proof.Platform, proof.Scenario, f.Name}],
			}
			r.Reason = r.flaw()
			r.Holds = r.Reason == ""
			results = append(results, r)
		}
	}
	return results
}

func (r Result) flaw() string {
	switch healthy, faulty := r.Healthy, r.Faulty; {
	case healthy.Error != "":
		return "without the fault: " + healthy.Error
	case healthy.Exit != 0:
		return fmt.Sprintf("without the fault it exited %d: %s", healthy.Exit, healthy.Message)
	case faulty.Error != "":
		return "with the fault: " + faulty.Error
	case faulty.Exit == 0:
		return "it passed with the fault"
	case faulty.Exit != exitRegression:
		return fmt.Sprintf("with the fault it exited %d: %s", faulty.Exit, faulty.Message)
	case faulty.Stage != r.Stage:
		return fmt.Sprintf("it failed at %q, not at %s: %s", faulty.Stage, r.Stage, faulty.Message)
	case r.Victim != "" && !slices.Contains(faulty.victims[r.Victim], faulty.Node):
		return fmt.Sprintf("it blamed %q, not %s (%s)", faulty.Node, r.Victim, strings.Join(faulty.victims[r.Victim], ", "))
	}
	return ""
}
