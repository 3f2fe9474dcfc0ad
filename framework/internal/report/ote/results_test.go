package ote

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestResultShape(t *testing.T) {
	run := &result.Run{Scenarios: []result.Scenario{{
		Name: "a", Result: result.Failed, Stage: stage.Ready, Node: "n", Message: "stuck\n{\x1b", Trigger: "it happened",
		Started: time.Date(2026, 3, 2, 12, 0, 0, 0, time.FixedZone("", 2*3600)), Seconds: 1.5,
	}}}
	const want = `{"name":"a","lifecycle":"blocking","duration":1500,"startTime":"2026-03-02 10:00:00.000000 UTC",` +
		`"endTime":"2026-03-02 10:00:01.500000 UTC","result":"failed","output":"trigger   it happened\n","error":"stuck\n{\\x1b",` +
		`"details":[{"name":"outcome","value":"failed"},{"name":"stage","value":"ready"},{"name":"node","value":"n"}]}` + "\n"
	if got := output(t, func(w io.Writer) error { return WriteResults(w, JSONL, run, []string{"a", "a"}, "") }); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if err := WriteResults(io.Discard, Names, run, nil, ""); err == nil {
		t.Error("results were written as names")
	}
}

func TestEveryEndingHasOneOfTheProtocolsThreeResults(t *testing.T) {
	ended := func(outcome result.Outcome, runs int, leftovers ...string) result.Run {
		return result.Run{Scenarios: []result.Scenario{{Name: "a", Result: outcome, Runs: runs, Message: "why"}}, Leftovers: leftovers}
	}
	for want, run := range map[string]result.Run{
		"passed: ":                    ended(result.Passed, 1),
		"skipped: why":                ended(result.Skipped, 0),
		"failed: could not test: why": ended(result.Inconclusive, 1),
		"failed: could not test: the run was interrupted before this scenario started": ended(result.Interrupted, 0),
		"failed: cleanup is incomplete: run nodelife cleanup\nVM x":                    ended(result.Passed, 1, "VM x"),
		"failed: could not test: unreachable":                                          {Message: "unreachable"},
		"failed: could not test: the test did not run":                                 {},
	} {
		var got []struct{ Name, Result, Output, Error string }
		text := output(t, func(w io.Writer) error { return WriteResults(w, JSON, &run, []string{"a"}, "") })
		if err := json.Unmarshal([]byte(text), &got); err != nil || len(got) != 1 {
			t.Fatalf("%v: %s", err, text)
		}
		if r := got[0]; r.Name != "a" || r.Result+": "+r.Output+r.Error != want {
			t.Errorf("got %+v, want %q", r, want)
		}
	}
}

func TestReadNames(t *testing.T) {
	got, err := ReadNames(strings.NewReader("[sig-node] a b\r\n\n c"))
	if err != nil || !slices.Equal(got, []string{"[sig-node] a b", "c"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAResultShowsItsOwnUncheckedClaimsAndCleanups(t *testing.T) {
	run := &result.Run{Unchecked: []string{"removed: a VM: no login"}, Scenarios: []result.Scenario{
		{Name: "a", Result: result.Passed, Runs: 1, Unchecked: []string{"workload: n1: no pods"}},
		{Name: "b", Result: result.Passed, Runs: 1, Unchecked: []string{"workload: n2: no pods"}},
	}}
	conclusion.Decide(run)
	const want = `"result":"passed","output":"unchecked workload: n1: no pods\nunchecked removed: a VM: no login\n",` +
		`"details":[{"name":"outcome","value":"passed"},{"name":"unchecked","value":"workload: n1: no pods"},` +
		`{"name":"unchecked","value":"removed: a VM: no login"}]}`
	if got := output(t, func(w io.Writer) error { return WriteResults(w, JSONL, run, []string{"a"}, "") }); !strings.Contains(got, want) {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
