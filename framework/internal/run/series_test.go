package run

import (
	"testing"

	"github.com/nodelife/nodelife/framework/result"
)

func TestOneFailureDecidesAllRepeats(t *testing.T) {
	var record result.Scenario
	var decided *result.Scenario
	for _, once := range []result.Scenario{
		{Result: result.Passed, Runs: 1},
		{Result: result.Failed, Node: "first", Code: "a-code", Runs: 1},
		{Result: result.Failed, Node: "second", Runs: 1},
		{Result: result.Passed, Runs: 1},
	} {
		decided = worse(decided, once)
		record = tally(record, decided, once)
	}
	if record.Result != result.Failed || record.Node != "first" || record.Code != "a-code" || record.Runs != 4 || record.Passes != 2 {
		t.Errorf("got %+v", record)
	}
}
