package suitetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
)

// busyRun is one scenario's result on a busy lab, with the acts that were under way during it.
type busyRun struct {
	Round, ID, Result, Message string
	Acts                       []busy.Act
	// Flaws are the harm and the leftovers of a whole round. The round's first run holds them.
	Flaws []string `json:",omitempty"`
}

type busyRuns []busyRun

func hasPassed(run busyRun) bool    { return run.Result == "passed" }
func hasFailed(run busyRun) bool    { return run.Result == "failed" }
func overlapped(run busyRun) bool   { return len(run.Acts) > 0 }
func wasDisturbed(run busyRun) bool { return slices.ContainsFunc(run.Acts, busy.Act.Disturbs) }

func (runs busyRuns) where(fits func(busyRun) bool) busyRuns {
	return slices.DeleteFunc(slices.Clone(runs), func(run busyRun) bool { return !fits(run) })
}

func (runs busyRuns) count(fits func(busyRun) bool) int { return len(runs.where(fits)) }

func (runs busyRuns) of(id string) busyRuns {
	return runs.where(func(run busyRun) bool { return run.ID == id })
}

func roundName(lab string, round int) string { return fmt.Sprint(lab, "_round-", round) }

// nextRound returns the number of a lab's next round, and those of its scenarios that still lack runs or passes.
func (runs busyRuns) nextRound(lab string, ids []string) (round int, due []string) {
	var earlier busyRuns
	for round = 1; round <= busyRoundsAtMost; round++ {
		done := runs.where(func(run busyRun) bool { return run.Round == roundName(lab, round) })
		if len(done) == 0 {
			return round, slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
				return len(earlier.of(id)) >= busyRunsEach && earlier.of(id).count(hasPassed) >= busyPassesEach
			})
		}
		earlier = append(earlier, done...)
	}
	return round, nil
}

// shortfalls says what keeps the runs from showing that the suite can be used on a busy cluster.
func (runs busyRuns) shortfalls(ids []string) (all []string) {
	lacks := func(short bool, format string, args ...any) {
		if short {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	lacks(len(runs) < 100, "there were %d runs, not 100", len(runs))
	lacks(runs.count(hasPassed) < 70, "%d runs passed, not 70", runs.count(hasPassed))
	lacks(runs.count(hasFailed) > 0, "%d runs blamed a healthy cluster", runs.count(hasFailed))
	lacks(2*runs.count(overlapped) <= len(runs), "only %d of %d runs met a neighbour's act", runs.count(overlapped), len(runs))
	for _, id := range ids {
		own := runs.of(id)
		lacks(len(own) < busyRunsEach, "%s ran %d times, not %d", id, len(own), busyRunsEach)
		lacks(own.count(hasPassed) < busyPassesEach, "%s passed %d times, not %d", id, own.count(hasPassed), busyPassesEach)
	}
	for _, run := range runs {
		lacks(len(run.Flaws) > 0, "%s: %s", run.Round, strings.Join(run.Flaws, "; "))
	}
	return all
}

// table has a row for each scenario, and then a line for each run that did not pass.
func (runs busyRuns) table() string {
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	slices.Sort(ids)
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tRUNS\tPASSED\tNO VERDICT\tFAILED\tMET AN ACT\tOTHER THAN reap-scratch")
	row := func(title string, r busyRuns) {
		passes, failures := r.count(hasPassed), r.count(hasFailed)
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\n",
			title, len(r), passes, len(r)-passes-failures, failures, r.count(overlapped), r.count(wasDisturbed))
	}
	for _, id := range slices.Compact(ids) {
		row(id, runs.of(id))
	}
	row("total", runs)
	fmt.Fprintln(table)
	for _, run := range runs.where(func(run busyRun) bool { return !hasPassed(run) }) {
		var kinds []busy.Kind
		for _, act := range run.Acts {
			kinds = append(kinds, act.Kind)
		}
		slices.Sort(kinds)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s %v\n", run.Round, run.ID, run.Result, run.Message, slices.Compact(kinds))
	}
	_ = table.Flush() // a Builder takes everything
	return text.String()
}

// save adds a round's runs to those of all labs, and brings the summary up to date.
func (runs busyRuns) save(dir, round string) error {
	data, err := json.Marshal(runs)
	if err != nil {
		return err
	}
	// Other labs read the directory meanwhile, so a file appears whole.
	put := func(name string, content []byte) error {
		draft := filepath.Join(dir, round+".draft")
		return errors.Join(os.WriteFile(draft, content, 0o644), os.Rename(draft, filepath.Join(dir, name)))
	}
	if err := put(round+".json", data); err != nil {
		return err
	}
	all, err := readBusyRuns(dir)
	return errors.Join(err, put("summary.txt", []byte(all.table())))
}

func readBusyRuns(dir string) (all busyRuns, err error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.json"))
	for _, file := range files {
		var runs busyRuns
		data, readErr := os.ReadFile(file)
		err = errors.Join(err, readErr, json.Unmarshal(data, &runs))
		all = append(all, runs...)
	}
	return all, err
}

func TestBusyShortfalls(t *testing.T) {
	// Scenario a has the first four runs. These runs are just enough in every respect.
	enough := make(busyRuns, 100)
	for i := range enough {
		enough[i] = busyRun{ID: "b", Result: "inconclusive"}
		if i < 4 {
			enough[i].ID = "a"
		}
		if i >= 1 && i < 71 {
			enough[i].Result = "passed"
		}
		if i < 51 {
			enough[i].Acts = []busy.Act{{Kind: busy.Cordon}}
		}
	}
	for want, spoil := range map[string]func(busyRuns) busyRuns{
		"":                                func(r busyRuns) busyRuns { return r },
		"there were 99 runs, not 100":     func(r busyRuns) busyRuns { return r[:99] },
		"69 runs passed, not 70":          func(r busyRuns) busyRuns { r[50].Result = "skipped"; return r },
		"1 runs blamed a healthy cluster": func(r busyRuns) busyRuns { r[99].Result = "failed"; return r },
		"only 50 of 100 runs met a neighbour's act": func(r busyRuns) busyRuns { r[0].Acts = nil; return r },
		"a ran 3 times, not 4":                      func(r busyRuns) busyRuns { r[0].ID = "b"; return r },
		"a passed 2 times, not 3":                   func(r busyRuns) busyRuns { r[2].Result, r[99].Result = "", "passed"; return r },
		"x: harm":                                   func(r busyRuns) busyRuns { r[9].Round, r[9].Flaws = "x", []string{"harm"}; return r },
	} {
		if got := strings.Join(spoil(slices.Clone(enough)).shortfalls([]string{"a", "b"}), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABusyLabGoesOnWithWhatItLacks(t *testing.T) {
	runs := busyRuns{{Round: roundName("another", 1), ID: "shy", Result: "passed"}}
	for want := 1; ; want++ {
		round, due := runs.nextRound("lab", []string{"sure", "shy"})
		wantDue := []string{"sure", "shy"}
		switch {
		case want > busyRoundsAtMost:
			wantDue = nil
		case want > busyRunsEach:
			wantDue = []string{"shy"}
		}
		if round != want || !slices.Equal(due, wantDue) {
			t.Fatalf("round %d runs %q, want round %d with %q", round, due, want, wantDue)
		}
		if len(due) == 0 {
			return
		}
		for _, id := range due {
			result := map[string]string{"sure": "passed", "shy": "inconclusive"}[id]
			runs = append(runs, busyRun{Round: roundName("lab", round), ID: id, Result: result})
		}
	}
}

func TestEveryScenarioHasABusyLab(t *testing.T) {
	var all []string
	for _, share := range busyLabs {
		all = append(all, strings.Fields(share.scenarios)...)
	}
	for _, id := range scenarioIDs(t) {
		if !slices.Contains(all, id) {
			t.Errorf("no busy lab runs %s", id)
		}
	}
}
