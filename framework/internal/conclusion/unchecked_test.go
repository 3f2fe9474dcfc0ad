package conclusion

import (
	"slices"
	"testing"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestDecideListsEachUncheckedClaimOnceAndStillPasses(t *testing.T) {
	const cleanup, leak, probe = "removed: a VM: no login", "removed: an instance: no credentials", "service-network: n1: no pods"
	callers := []string{cleanup, "spare", "spare"}
	run := result.Run{Unchecked: callers[:1], Scenarios: []result.Scenario{
		{Result: result.Passed, Unchecked: []string{leak, probe}}, {Result: result.Passed, Unchecked: []string{leak}},
	}}
	for range 2 {
		Decide(&run)
		if !slices.Equal(run.Unchecked, []string{cleanup, leak, probe}) || run.ExitCode() != result.ExitPassed {
			t.Errorf("unchecked %q, exit code %d", run.Unchecked, run.ExitCode())
		}
	}
	if got := CleanupUnchecked(&run); !slices.Equal(got, []string{cleanup}) {
		t.Errorf("cleanup's own are %q", got)
	}
	if got := UncheckedAt(run.Unchecked, stage.Removed); !slices.Equal(got, []string{cleanup, leak}) {
		t.Errorf("those at removed are %q", got)
	}
	run.Unchecked[0] = "changed"
	if !slices.Equal(callers, []string{cleanup, "spare", "spare"}) {
		t.Errorf("the caller's slice became %q", callers)
	}
}

func TestAnUncheckedClaimIsReadAsItWasWritten(t *testing.T) {
	for line, want := range map[string]Unchecked{
		"removed: whether a VM is left: logging in: refused": {stage.Removed, "whether a VM is left", "logging in: refused"},
		"dns: whether UDP passes":                            {Stage: stage.DNS, Claim: "whether UDP passes"},
		"and 3 more":                                         {Claim: "and 3 more"},
	} {
		if got := ParseUnchecked(line); got != want || want.String() != line {
			t.Errorf("%q is read as %#v, and written as %q", line, got, want)
		}
	}
}
