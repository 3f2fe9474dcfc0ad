package verify

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// pair is a run that reproduces a bug and one that shows its fix, with each one's scenario.
type pair struct {
	before, after *result.Run
	was, now      *result.Scenario
}

func fixed() pair {
	run := func(version string, day int, outcome result.Outcome) *result.Run {
		started := time.Date(2026, 3, day, 10, 0, 0, 0, time.UTC)
		return &result.Run{
			Verdict: outcome, Suite: "v0.1.0", Bug: "1702626", Started: started,
			Cluster: result.Cluster{ID: "c1", Version: version, Payload: "release.example/ocp:" + version, Platform: "aws"},
			Scenarios: []result.Scenario{{
				ID: "node-reregister", Claim: "a deleted worker rejoins", Result: outcome, Required: true, Runs: 1,
				Bugs: []result.Bug{
					{
						ID: "1702626", FailsAt: []stage.Stage{stage.MachineConfig},
						Signatures: []result.Signature{{Cause: "Degraded", LikelyCause: "fall back"}},
					},
				},
				FailsAt: []stage.Stage{stage.Registered, stage.MachineConfig},
				Steps:   []result.Step{{At: started, Text: "deleting its Node object"}},
				Trigger: "the UID changed",
				Rerun:   "nodelife run node-reregister --bug 1702626 --allow-disruption",
			}},
		}
	}
	p := pair{before: run("4.20.0", 1, result.Failed), after: run("4.20.1", 2, result.Passed)}
	p.was, p.now = &p.before.Scenarios[0], &p.after.Scenarios[0]
	p.was.Stage, p.was.Message = stage.MachineConfig, "node stuck at machine-config\n\n  worker-a is Degraded"
	p.was.Cause, p.was.LikelyCause = "the daemon is Degraded", "the daemon does not fall back on the disk"
	p.now.Passes, p.now.Observations = 1, []string{"the pool settled"}
	p.now.Spans = []result.Span{
		{Node: "worker-b", Stage: stage.Ready, Met: true}, {Node: "worker-a", Stage: stage.MachineConfig, Met: true},
	}
	return p
}

func says(sentences []string, part string) bool {
	return slices.ContainsFunc(sentences, func(s string) bool { return strings.Contains(s, part) })
}

func TestVerified(t *testing.T) {
	for name, tc := range map[string]struct {
		edit   func(pair)
		caveat string
	}{
		"by bug":                    {edit: func(pair) {}},
		"by name, at its own stage": {edit: func(p pair) { p.before.Bug, p.after.Bug, p.was.Stage = "", "", stage.Registered }},
		"by name and then by bug":   {edit: func(p pair) { p.before.Bug = "" }},
		"a bug that it does not list": {func(p pair) {
			p.before.Bug, p.after.Bug, p.was.Stage = "OCPBUGS-1", "OCPBUGS-1", stage.Registered
		}, "does not list bug OCPBUGS-1"},
		"old payload run last": {edit: func(p pair) { p.before.Started = p.after.Started.Add(time.Hour) }},
		"others do not apply": {edit: func(p pair) {
			p.after.Scenarios = append(p.after.Scenarios, result.Scenario{ID: "other", Result: result.Skipped})
		}},
		"no evidence": {func(p pair) { p.was.LikelyCause = "" }, "does not tell bug 1702626 from other failures"},
		"a result of the first release": {
			func(p pair) { p.was.Cause, p.was.LikelyCause, p.was.Bugs[0].Signatures = "", "", nil }, "another cause",
		},
		"same payload":     {func(p pair) { p.after.Cluster = p.before.Cluster }, "same payload"},
		"other nodelife":   {func(p pair) { p.after.Suite = "v0.2.0" }, "v0.1.0 and v0.2.0"},
		"no trigger":       {func(p pair) { p.now.Trigger = "" }, "no proof of the trigger"},
		"leftovers before": {func(p pair) { p.before.Leftovers = []string{"VM x"} }, "VM x"},
		"intermittent": {
			func(p pair) { p.was.Runs, p.was.Passes, p.now.Runs, p.now.Passes = 4, 2, 2, 2 }, "without a fix is 25%",
		},
	} {
		p := fixed()
		tc.edit(p)
		r := Compare(p.before, p.after)
		if !r.Verified || says(r.Caveats, tc.caveat) != (tc.caveat != "") {
			t.Errorf("%s: objections %q, caveats %q", name, r.Objections, r.Caveats)
		}
	}
}

func TestAnotherCauseAtTheSameStageIsNoReproduction(t *testing.T) {
	for _, edit := range []func(*result.Scenario){
		func(s *result.Scenario) { s.Cause = "the daemon is not running" },
		func(s *result.Scenario) { s.LikelyCause = "the node cannot pull an image" },
	} {
		p := fixed()
		edit(p.was)
		r := Compare(p.before, p.after)
		if r.Verified || !says(r.Objections, `bug 1702626 shows as the cause "Degraded" and the likely cause "fall back"`) {
			t.Errorf("objections %q", r.Objections)
		}
	}
}

func TestNotVerified(t *testing.T) {
	for objection, edit := range map[string]func(pair){
		"the same run":            func(p pair) { *p.after = *p.before },
		"The first run passed":    func(p pair) { *p.before, *p.after = *p.after, *p.before },
		"did not reproduce":       func(p pair) { p.before.Verdict, p.was.Result = result.Passed, result.Passed },
		"different bugs":          func(p pair) { p.after.Bug = "1796599" },
		"aws and azure":           func(p pair) { p.after.Cluster.Platform = "azure" },
		"failed at registered":    func(p pair) { p.was.Stage = stage.Registered },
		"failed at no stage":      func(p pair) { p.was.Stage = "" },
		"No scenario failed":      func(p pair) { p.before.Scenarios = nil },
		"first run was interrupt": func(p pair) { p.before.Verdict = result.Interrupted },
		"at registered or machine-config": func(p pair) {
			p.before.Bug, p.after.Bug, p.was.Stage = "", "", stage.Boot
		},
		"does not guard bug 1702626": func(p pair) {
			other := result.Scenario{ID: "other", Result: result.Failed, Stage: stage.Boot, FailsAt: []stage.Stage{stage.Boot}}
			p.before.Scenarios = append(p.before.Scenarios, other)
		},
		"first run was inconclusive (node-reregister: no quota)": func(p pair) {
			p.before.Verdict, p.was.Result, p.was.Message = result.Inconclusive, result.Inconclusive, "no quota\nmore"
		},
		"second run was inconclusive (unreachable)": func(p pair) {
			*p.after = result.Run{Verdict: result.Inconclusive, Message: "unreachable"}
		},
		"The second run failed":   func(p pair) { p.after.Verdict, p.now.Result = result.Failed, result.Failed },
		"did not include":         func(p pair) { p.now.ID = "other" },
		"skipped node-reregister": func(p pair) { p.now.Result = result.Skipped },
		"did not pass":            func(p pair) { p.now.Result = result.Inconclusive },
		"only 4 of 5":             func(p pair) { p.now.Runs, p.now.Passes = 5, 4 },
		"could not undo":          func(p pair) { p.after.Leftovers = []string{"VM x"} },
	} {
		p := fixed()
		edit(p)
		r := Compare(p.before, p.after)
		if r.Verified || !says(r.Objections, objection) {
			t.Errorf("want %q, got %q", objection, r.Objections)
		}
		if !strings.HasPrefix(r.Markdown(), "## Not verified") || !strings.HasPrefix(r.Jira(), "h2. Not verified") {
			t.Errorf("%s:\n%s", objection, r.Markdown())
		}
	}
}

func TestUncheckedClaims(t *testing.T) {
	const atFailure, elsewhere = "machine-config: whether n1 has its config: no pods", "removed: whether the VM is gone: no login"
	for name, tc := range map[string]struct {
		before, after, cleanup []string
		verified               bool
	}{
		"at another stage":            {after: []string{elsewhere}, verified: true},
		"in cleanup":                  {cleanup: []string{elsewhere}, verified: true},
		"only in the first run":       {before: []string{atFailure}, verified: true},
		"where the first run failed":  {after: []string{atFailure}},
		"the same claim in both runs": {before: []string{atFailure + " at all"}, after: []string{atFailure}, verified: true},
		"another claim in the first run": {
			before: []string{"machine-config: whether n2 has its config: no pods"}, after: []string{atFailure},
		},
	} {
		p := fixed()
		p.was.Unchecked, p.now.Unchecked, p.after.Unchecked = tc.before, tc.after, tc.cleanup
		r := Compare(p.before, p.after)
		if r.Verified != tc.verified || says(r.Objections, "did not check whether n1 has its config") == tc.verified {
			t.Errorf("%s: verified is %t, with objections %q", name, r.Verified, r.Objections)
		}
		for _, record := range []string{r.Markdown(), r.Jira()} {
			for run, items := range map[string][]string{"first": tc.before, "second": slices.Concat(tc.after, tc.cleanup)} {
				if len(items) > 0 && !strings.Contains(record, "Not checked in the "+run+" run: "+items[0]) {
					t.Errorf("%s: no caveat for the %s run in:\n%s", name, run, record)
				}
			}
			if len(tc.after) > 0 && (strings.Contains(record, "After: passed.") || strings.Contains(record, "in the second.")) {
				t.Errorf("%s: a plain pass in:\n%s", name, record)
			}
		}
	}
}

func TestThePassMustNotBeOnTheOlderPayload(t *testing.T) {
	const older, unordered = "is older than", "do not tell which payload"
	for _, tc := range []struct{ failed, passed, want string }{
		{"4.20.9", "4.20.10", ""},
		{"4.20.10", "4.20.9", older},
		{"4.20.0", "4.20.0-rc.2", older},
		{"4.10.0", "4.9.30", older},
		{"4.20.0-0.nightly-2026-03-01-020000", "4.20.0-0.ci-2026-03-02-020000", ""},
		{"4.20.0-0.nightly-2026-03-05-020000", "4.20.0-0.nightly-2026-03-03-020000", older},
		{"4.20.0-0.ci-2026-03-05-020000", "4.20.0-0.nightly-2026-03-03-020000", older},
		{"4.21.0-0.nightly-2026-03-01-020000", "4.20.0-0.nightly-2026-03-09-020000", older},
		{"4.21.0-0.nightly-2026-03-01-020000", "4.20.3", older},
		{"4.20.3", "4.20.0-0.nightly-2026-03-09-020000", unordered},
		{"custom", "4.20.3", unordered},
	} {
		p := fixed()
		p.before.Cluster.Version, p.after.Cluster.Version = tc.failed, tc.passed
		r := Compare(p.before, p.after)
		if r.Verified == (tc.want == older) || says(r.Objections, older) == r.Verified ||
			says(r.Caveats, unordered) != (tc.want == unordered) {
			t.Errorf("%+v: objections %q, caveats %q", tc, r.Objections, r.Caveats)
		}
	}
	p := fixed()
	p.after.Cluster.Version, p.after.Started = p.before.Cluster.Version, p.before.Started.Add(-time.Hour)
	if r := Compare(p.before, p.after); r.Verified || !says(r.Objections, "was tested first") {
		t.Errorf("an earlier build of one version: objections %q", r.Objections)
	}
}

func TestThePassMustBeWithTheSameKindOfWorker(t *testing.T) {
	onTwoClusters := func() pair {
		p := fixed()
		p.after.Cluster.ID = "c2"
		p.before.MachineSets, p.after.MachineSets = []string{"qe-x7k2p-worker-us-east-1a"}, []string{"qe-9zzbn-worker-us-west-2b"}
		p.before.ProviderSpecPatch, p.after.ProviderSpecPatch = `{"subnet":"qe-x7k2p-public"}`, `{"subnet":"qe-9zzbn-public"}`
		p.before.Variant = &result.Variant{Job: "aws-1of4", Architecture: "amd64", Topology: "HighlyAvailable"}
		p.after.Variant = &result.Variant{Job: "aws-2of4", Architecture: "amd64", Topology: "HighlyAvailable"}
		return p
	}
	alike := onTwoClusters()
	if r := Compare(alike.before, alike.after); !r.Verified || len(r.Caveats) > 0 {
		t.Errorf("objections %q, caveats %q", r.Objections, r.Caveats)
	}
	alike.after.Variant.Job = "upgrade"
	if r := Compare(alike.before, alike.after); !r.Verified || !says(r.Caveats, "different jobs, aws and upgrade") {
		t.Errorf("objections %q, caveats %q", r.Objections, r.Caveats)
	}
	for objection, edit := range map[string]func(after *result.Run){
		"provider specs differently": func(after *result.Run) { after.ProviderSpecPatch = "" },
		"worker and gpu":             func(after *result.Run) { after.MachineSets[0] = "qe-9zzbn-gpu-us-west-2b" },
		"amd64 and arm64":            func(after *result.Run) { after.Variant.Architecture = "arm64" },
		"different topologies":       func(after *result.Run) { after.Variant.Topology = "External" },
		"us-east-1a and qe-x7k2p-worker-us-east-1b": func(after *result.Run) {
			after.Cluster.ID, after.MachineSets[0] = "c1", "qe-x7k2p-worker-us-east-1b"
		},
	} {
		p := onTwoClusters()
		edit(p.after)
		if r := Compare(p.before, p.after); r.Verified || !says(r.Objections, objection) {
			t.Errorf("want %q, got %q", objection, r.Objections)
		}
	}
}

func TestTheTitleNamesOnlyWhatHadFailed(t *testing.T) {
	p := fixed()
	for _, run := range []*result.Run{p.before, p.after} {
		run.Bug = ""
		run.Scenarios = append(run.Scenarios, result.Scenario{ID: "other", Result: result.Passed, Required: true})
	}
	if record := Compare(p.before, p.after).Markdown(); !strings.HasPrefix(record, "## Verified: node-reregister\n") {
		t.Error(record)
	}
}

func TestABugWithCodesIsToldByThem(t *testing.T) {
	p := fixed()
	p.was.Bugs[0].Signatures = []result.Signature{{Code: "daemon-degraded", LikelyCode: "no-fallback"}}
	p.was.Code, p.was.Cause, p.was.LikelyCode = "daemon-degraded", "reworded", "no-fallback"
	if r := Compare(p.before, p.after); !r.Verified || len(r.Caveats) > 0 {
		t.Errorf("the same codes: objections %q, caveats %q", r.Objections, r.Caveats)
	}

	p.was.Code = "daemon-not-running"
	r := Compare(p.before, p.after)
	namesBoth := says(r.Objections, `the cause "reworded" (daemon-not-running)`) &&
		says(r.Objections, "shows as the cause daemon-degraded and the likely cause no-fallback")
	if r.Verified || !namesBoth {
		t.Errorf("another code: objections %q", r.Objections)
	}
}

func TestTheSecondRunMustMeetTheSameInterruptions(t *testing.T) {
	const found = "machine-config-daemon@config"
	trial := func(name, missed string, outcome result.Outcome) result.Trial {
		return result.Trial{Interrupt: name, Result: outcome, Interruptions: []result.Interruption{{Name: name, Missed: missed}}}
	}
	for name, tc := range map[string]struct {
		second   []result.Trial
		verified bool
	}{
		"the same":    {[]result.Trial{trial(found, "", result.Passed)}, true},
		"undisturbed": {nil, false},
		"others":      {[]result.Trial{trial("kubelet@ready", "", result.Passed)}, false},
		"too late":    {[]result.Trial{trial(found, "it came after the point had passed", result.Passed)}, false},
	} {
		p := fixed()
		p.was.Interrupt, p.was.Runs, p.was.Passes = found, 2, 1
		p.was.Trials = []result.Trial{trial("kubelet@ready", "", result.Passed), trial(found, "", result.Failed)}
		p.now.Trials = tc.second
		record := Compare(p.before, p.after)
		if record.Verified != tc.verified || says(record.Objections, "--interrupt "+found) == tc.verified {
			t.Errorf("%s: %q", name, record.Objections)
		}
		if says(record.Caveats, "intermittent") {
			t.Errorf("%s: the sweep's other points were taken for passes: %q", name, record.Caveats)
		}
	}
}
