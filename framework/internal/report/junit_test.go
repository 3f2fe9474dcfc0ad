package report

import (
	"bytes"
	"encoding/xml"
	"maps"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

// importedSuite is as much of JUnit as Sippy's loader sees.
type importedSuite struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Cases    []struct {
		Name    string    `xml:"name,attr"`
		Skipped *struct{} `xml:"skipped"`
		Failure *string   `xml:"failure"`
	} `xml:"testcase"`
}

func importJUnit(t *testing.T, run *result.Run, opts Options) importedSuite {
	t.Helper()
	var buf bytes.Buffer
	if err := JUnit(&buf, run, opts); err != nil {
		t.Fatal(err)
	}
	var doc struct {
		XMLName xml.Name      `xml:"testsuites"`
		Suite   importedSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal(buf.Bytes(), &doc); err != nil {
		t.Fatalf("%v in:\n%s", err, &buf)
	}
	return doc.Suite
}

// statuses applies Sippy's rules: a skip is dropped, and whatever has no failure element has passed.
func (s importedSuite) statuses() map[string]string {
	got := map[string]string{}
	for _, c := range s.Cases {
		switch {
		case c.Skipped != nil:
		case c.Failure == nil:
			got[c.Name] += "pass"
		default:
			got[c.Name] += "fail"
		}
	}
	return got
}

func TestOnlyAPassedRunReadsAsAPass(t *testing.T) {
	one := func(verdict, outcome result.Outcome) *result.Run {
		return runOf(verdict, scenario("a", outcome, "why"))
	}
	with := func(run *result.Run, edit func(*result.Run)) *result.Run { edit(run); return run }
	a := scenario("a", "", "").Name
	untested := map[string]string{couldTestCase: "fail"}

	for name, tc := range map[string]struct {
		run  *result.Run
		want map[string]string
	}{
		"passed": {
			runOf(result.Passed, scenario("a", result.Passed, ""), scenario("b", result.Skipped, "not AWS")),
			map[string]string{a: "pass", couldTestCase: "pass", cleanupCase: "pass"},
		},
		"failed": {one(result.Failed, result.Failed), map[string]string{a: "fail", couldTestCase: "pass", cleanupCase: "pass"}},
		"some repeats passed, which is no flake": {
			with(one(result.Failed, result.Failed), func(r *result.Run) { r.Scenarios[0].Runs, r.Scenarios[0].Passes = 5, 4 }),
			map[string]string{a: "fail", couldTestCase: "pass", cleanupCase: "pass"},
		},
		"all skipped":     {one(result.Inconclusive, result.Skipped), untested},
		"panicked":        {one(result.Inconclusive, result.Inconclusive), untested},
		"interrupted":     {one(result.Interrupted, result.Interrupted), untested},
		"unknown outcome": {one(result.Passed, "errored"), untested},
		"zero value":      {&result.Run{}, untested},
		"never started":   {with(runOf(result.Inconclusive), func(r *result.Run) { r.Message = "unreachable" }), untested},
		"interrupted during cleanup": {
			one(result.Interrupted, result.Passed), map[string]string{a: "pass", couldTestCase: "fail"},
		},
		"verdict not yet decided": {one("", result.Passed), map[string]string{a: "pass", couldTestCase: "fail", cleanupCase: "pass"}},
		"required scenario skipped": {
			with(one(result.Passed, result.Passed), func(r *result.Run) {
				r.Scenarios = append(r.Scenarios, result.Scenario{ID: "b", Result: result.Skipped, Required: true})
			}),
			map[string]string{a: "pass", couldTestCase: "fail", cleanupCase: "pass"},
		},
		"leftovers": {
			with(one(result.Passed, result.Passed), func(r *result.Run) { r.Leftovers = []string{"VM x"} }),
			map[string]string{a: "pass", couldTestCase: "pass", cleanupCase: "fail"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			suite := importJUnit(t, tc.run, Options{})
			if got := suite.statuses(); !maps.Equal(got, tc.want) {
				t.Errorf("got %v, want %v", got, tc.want)
			}
			if suite.Tests != len(suite.Cases) || (suite.Failures == 0) != (name == "passed") {
				t.Errorf("tests=%d failures=%d", suite.Tests, suite.Failures)
			}
			if tone, _, _ := banner(tc.run); (tone == result.Passed) != (name == "passed") {
				t.Errorf("the HTML banner is %s", tone)
			}
		})
	}
}

func TestJUnitNames(t *testing.T) {
	suite := importJUnit(t, stuckRun(), Options{})
	if got := importJUnit(t, stuckRun(), Options{SuiteName: "E2E Suite"}).Name; got != "E2E Suite" || suite.Name != "nodelife" {
		t.Errorf("the suites are named %q and %q", got, suite.Name)
	}
	for i, want := range []string{
		"[sig-node] host-network [Serial]", "[sig-node] public-ip [Serial]",
		`[sig-ci][Jira:"Test Framework"] nodelife is able to test the cluster`,
		`[sig-ci][Jira:"Test Framework"] nodelife leaves nothing behind`,
	} {
		if got := suite.Cases[i].Name; got != want {
			t.Errorf("case %d is named %q, want %q: CI keeps history by name", i, got, want)
		}
	}
}

func TestAWatchDoesNotTurnTheFailureOfARunInItsJobIntoAFlake(t *testing.T) {
	const couldWatch = `[sig-ci][Jira:"Test Framework"] nodelife is able to watch the cluster`
	updates := scenario("watch-updates", result.Passed, "")
	watch := runOf(result.Passed, updates)
	watch.Watch = &result.Watch{}
	run := runOf(result.Inconclusive, scenario("a", result.Inconclusive, "no quota"))
	run.Leftovers = []string{"VM x"}

	job := importJUnit(t, watch, Options{})
	job.Cases = append(job.Cases, importJUnit(t, run, Options{}).Cases...)
	want := map[string]string{updates.Name: "pass", couldWatch: "pass", couldTestCase: "fail", cleanupCase: "fail"}
	if got := job.statuses(); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	watch.Verdict, watch.Message = result.Inconclusive, "the time of --for has run out"
	if got := importJUnit(t, watch, Options{}).statuses()[couldWatch]; got != "fail" {
		t.Errorf("the case of a watch that could not test is %q", got)
	}
}

func TestJUnitFailureTextIsTheWholeDiagnosis(t *testing.T) {
	run := hostileRun()
	suite := importJUnit(t, run, Options{SuiteName: hostile})
	if got, want := *suite.Cases[0].Failure, text.Printable(run.Scenarios[0].Message); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, c := range suite.Cases[len(run.Scenarios):][:2] {
		if !strings.Contains(*c.Failure, text.Printable(hostile)) {
			t.Errorf("%s lacks its reason: %q", c.Name, *c.Failure)
		}
	}
}
