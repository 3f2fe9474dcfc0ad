package ote

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

// timeLayout is the protocol's, chosen for BigQuery. Its zone is a literal, so times must be in UTC.
const timeLayout = "2006-01-02 15:04:05.000000 UTC"

type testResult struct {
	Name      string `json:"name"`
	Lifecycle string `json:"lifecycle"`
	// Duration is in milliseconds.
	Duration  int64  `json:"duration"`
	StartTime string `json:"startTime"`
	EndTime   string `json:"endTime"`
	// Result is passed, failed or skipped.
	Result  result.Outcome `json:"result"`
	Output  string         `json:"output"`
	Error   string         `json:"error,omitempty"`
	Details []detail       `json:"details,omitempty"`
}

type detail struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// CheckResultFormat refuses a format in which results cannot be written. Call it before running anything.
func CheckResultFormat(format Format) error {
	if format != JSON && format != JSONL {
		return fmt.Errorf("unknown output format %q: use %s or %s", format, JSON, JSONL)
	}
	return nil
}

// ReadNames reads the test names that "run-test" may be given on standard input, one to a line.
func ReadNames(r io.Reader) ([]string, error) {
	var names []string
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		if name := strings.TrimSpace(lines.Text()); name != "" {
			names = append(names, name)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading test names: %w", err)
	}
	return names, nil
}

// WriteResults answers "run-test" and "run-suite" with exactly one result for each distinct name,
// even if the run never reached that test. The protocol has no "could not test" and no result
// for cleanup, so both are failures that say what they are: a skip would leave the job green.
func WriteResults(w io.Writer, format Format, run *result.Run, names []string, lifecycle report.Lifecycle) error {
	if err := CheckResultFormat(format); err != nil {
		return err
	}
	var results []testResult
	for i, name := range names {
		if slices.Index(names, name) == i {
			each := newResult(run, scenarioNamed(run, name))
			each.Lifecycle = lifecycle.String()
			results = append(results, each)
		}
	}
	return writeList(w, format, results, func(r testResult) string { return r.Name })
}

func scenarioNamed(run *result.Run, name string) result.Scenario {
	if i := slices.IndexFunc(run.Scenarios, func(s result.Scenario) bool { return s.Name == name }); i >= 0 {
		return run.Scenarios[i]
	}
	return result.Scenario{Name: name, Result: result.Inconclusive, Message: cmp.Or(run.Message, "the test did not run")}
}

func newResult(run *result.Run, s result.Scenario) testResult {
	if s.Runs > 0 {
		// Cleanup has no result of its own, so each test that ran carries what cleanup could not check.
		s.Unchecked = slices.Concat(s.Unchecked, conclusion.CleanupUnchecked(run))
	}
	start := cmp.Or(s.Started, run.Started, time.Now()).UTC()
	took := time.Duration(s.Seconds * float64(time.Second))
	r := testResult{
		Name: s.Name, Result: s.Result, Output: report.Transcript(s),
		Duration: took.Milliseconds(), StartTime: start.Format(timeLayout), EndTime: start.Add(took).Format(timeLayout),
	}
	switch {
	case report.Untested(s) != "":
		r.Result, r.Error = result.Failed, "could not test: "+report.Untested(s)
	case s.Result == result.Failed:
		r.Error = cmp.Or(s.Message, "the scenario failed")
	case s.Result == result.Skipped && run.Message != "":
		r.Result, r.Error = result.Failed, "could not test: "+run.Message
	case s.Result == result.Skipped:
		r.Output += text.Printable(s.Message)
	}
	if len(run.Leftovers) > 0 && s.Runs > 0 {
		r.Result = result.Failed
		r.Error += "\n\ncleanup is incomplete: run nodelife cleanup\n" + strings.Join(run.Leftovers, "\n")
	}
	r.Error = strings.TrimSpace(text.Printable(r.Error))
	for _, d := range []detail{{"outcome", string(s.Result)}, {"stage", string(s.Stage)}, {"node", text.OneLine(s.Node)}} {
		if d.Value != "" {
			r.Details = append(r.Details, d)
		}
	}
	for _, claim := range s.Unchecked {
		r.Details = append(r.Details, detail{"unchecked", text.OneLine(claim)})
	}
	return r
}
