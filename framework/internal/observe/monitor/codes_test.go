package monitor

import (
	"testing"

	"github.com/nodelife/nodelife/framework/state/journal"
)

func TestEachBreachHasACodeThatStandsForOneChange(t *testing.T) {
	for _, what := range journal.Changes {
		breach := breaches[what]
		if breach.code == "" {
			t.Errorf("%s has no code", what)
		}
		for _, other := range breaches {
			if (breach.code == other.code) != (breach.did == other.did) {
				t.Errorf("%s is %q, and %s is %q", breach.code, breach.did, other.code, other.did)
			}
		}
	}
}
