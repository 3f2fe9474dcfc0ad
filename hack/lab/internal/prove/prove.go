// Package prove shows that each scenario fails where predicted under a fault, and passes without it.
package prove

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
)

// exitRegression is the suite's exit code for a scenario that failed.
const exitRegression = 10

// Series is the runs of one scenario on one new lab: a round under each fault in turn, and then
// under none. That last run would fail if a fault had outlived its clearing and tainted the next.
type Series struct {
	Platform, Scenario string
	// Real is the component that the lab runs in the original, if any.
	Real component.Name
	// Interrupt, if set, has a run under a fault be a sweep. A healthy run then has just that interruption.
	Interrupt string
	// Faults has an item for each run, which is empty for a healthy one.
	Faults []string
}

// Outcome is how a run ended.
type Outcome struct {
	// Error says why there is no result, if there is none.
	Error string `json:"error,omitempty"`
	Exit  int    `json:"exit"`
	Stage string `json:"stage,omitempty"`
	Node  string `json:"node,omitempty"`
	// Interrupt is the interruption under which a sweep has failed.
	Interrupt string `json:"interrupt,omitempty"`
	// Message is the first line of the suite's diagnosis.
	Message     string  `json:"message,omitempty"`
	LikelyCause string  `json:"likelyCause,omitempty"`
	Seconds     float64 `json:"seconds"`
	// Artifacts is the directory of the run's reports and output.
	Artifacts string `json:"artifacts,omitempty"`
	// Acts are what a busy lab's neighbours did during the run.
	Acts []busy.Act `json:"acts,omitempty"`
	// Repeats counts the runs before this one that could not test while a neighbour acted.
	Repeats int `json:"repeats,omitempty"`

	// victims are the nodes that fit each description on the run's lab.
	victims map[fault.Victim][]string
	// accepted holds the stages at which verify accepts a failure, by bug, and under "" for no bug.
	accepted map[string][]string
	// resembles holds the bugs that the diagnosis names.
	resembles []string
}

// Result is the verdict on one proof.
type Result struct {
	Fault string `json:"fault"`
	fault.Proof
	Grade fault.Grade `json:"grade"`
	Bugs  []string    `json:"bugs"`
	Holds bool        `json:"holds"`
	// Rounds counts how often in a row it held.
	Rounds int `json:"rounds"`
	// Reason says why the proof does not hold.
	Reason string `json:"reason,omitempty"`
	// Healthy and Faulty are the runs of the round in which the proof did not hold, or else of the last round.
	Healthy Outcome `json:"healthy"`
	Faulty  Outcome `json:"faulty"`

	// likelyCause is the one that the suite must name.
	likelyCause string
}

// Run judges every proof of the faults that many times, with some labs at a time. Try returns an outcome for each run.
func Run(ctx context.Context, faults []fault.Fault, rounds, parallel int, try func(context.Context, Series) []Outcome) []Result {
	results := []Result{}
	var groups [][]int // indexes into results, by lab and scenario
	for _, f := range faults {
		for _, proof := range f.Proofs {
			i := slices.IndexFunc(groups, func(group []int) bool {
				first := results[group[0]]
				return first.Platform == proof.Platform && first.Scenario == proof.Scenario && first.Real == proof.Real &&
					first.Interrupt == proof.Interrupt
			})
			if i < 0 {
				i, groups = len(groups), append(groups, nil)
			}
			groups[i] = append(groups[i], len(results))
			results = append(results, Result{
				Fault:       f.Name,
				Proof:       proof,
				Grade:       f.GradeOf(proof),
				Bugs:        append([]string{}, f.Bugs...),
				likelyCause: f.LikelyCause(),
			})
		}
	}
	// The longest series start first, so that none is left to run alone at the end.
	slices.SortStableFunc(groups, func(a, b []int) int { return len(b) - len(a) })
	var labs errgroup.Group
	labs.SetLimit(parallel)
	for _, group := range groups {
		labs.Go(func() error {
			var round []string
			for _, i := range group {
				round = append(round, results[i].Fault)
			}
			first := results[group[0]]
			faults := slices.Repeat(append(round, ""), rounds)
			outcomes := try(ctx, Series{first.Platform, first.Scenario, first.Real, first.Interrupt, faults})
			for round := range slices.Chunk(outcomes, len(group)+1) {
				for position, i := range group {
					results[i].judge(round[len(group)], round[position])
				}
			}
			return nil
		})
	}
	_ = labs.Wait() // a run's error is in its outcome
	return results
}

func (r *Result) judge(healthy, faulty Outcome) {
	if r.Reason != "" {
		return
	}
	r.Healthy, r.Faulty = healthy, faulty
	r.Reason = r.flaw()
	r.Holds = r.Reason == ""
	if r.Holds {
		r.Rounds++
	}
}

func (r *Result) flaw() string {
	switch healthy, faulty := r.Healthy, r.Faulty; {
	case faulty.Error != "":
		return "with the fault: " + faulty.Error
	case faulty.Exit == 0:
		return "it passed with the fault"
	case faulty.Exit != exitRegression:
		return fmt.Sprintf("with the fault it exited %d: %s", faulty.Exit, faulty.Message)
	case faulty.Interrupt != r.Interrupt:
		return fmt.Sprintf("it failed %s, not at %s: %s", cmp.Or(faulty.Interrupt, "undisturbed"), r.Interrupt, faulty.Message)
	case faulty.Stage != r.Stage:
		return fmt.Sprintf("it failed at %q, not at %s: %s", faulty.Stage, r.Stage, faulty.Message)
	case r.Victim != "" && !slices.Contains(faulty.victims[r.Victim], faulty.Node):
		return fmt.Sprintf("it blamed %q, not %s (%s)", faulty.Node, r.Victim, strings.Join(faulty.victims[r.Victim], ", "))
	case faulty.LikelyCause != r.likelyCause:
		return fmt.Sprintf("its likely cause is %q, not %q", faulty.LikelyCause, r.likelyCause)
	case healthy.Error != "":
		return "without the fault: " + healthy.Error
	case healthy.Exit != 0:
		return fmt.Sprintf("without the fault it exited %d: %s", healthy.Exit, healthy.Message)
	}
	for _, bug := range append([]string{""}, r.Bugs...) {
		// The suite cannot be asked for a GitHub issue, which is written owner/repository#n.
		switch {
		case strings.Contains(bug, "#"):
		case !slices.Contains(r.Faulty.accepted[bug], r.Stage):
			return fmt.Sprintf("verify would not accept it: the scenario does not declare %s for %s", r.Stage, cmp.Or(bug, "itself"))
		case bug != "" && !slices.Contains(r.Faulty.resembles, bug):
			return fmt.Sprintf("the failure does not have the signature of bug %s: %s", bug, r.Faulty.Message)
		}
	}
	return ""
}

// MostAlike is how many faults may share their stage, cause and likely cause with another.
const MostAlike = 5

// Alike returns the faults whose diagnosis is another fault's too, in a proof that holds.
func Alike(results []Result) (faults []string) {
	for _, r := range results {
		same := func(other Result) bool {
			// The diagnoses of Cluster API's faults name another component.
			sameAPI := (other.Real == component.ClusterAPI) == (r.Real == component.ClusterAPI)
			return other.Holds && other.Fault != r.Fault && sameAPI &&
				other.Faulty.Message == r.Faulty.Message && other.Faulty.LikelyCause == r.Faulty.LikelyCause
		}
		if r.Holds && slices.ContainsFunc(results, same) && !slices.Contains(faults, r.Fault) {
			faults = append(faults, r.Fault)
		}
	}
	return faults
}
