package scenarios

import (
	"testing"

	"github.com/nodelife/nodelife/framework/scenario"
)

// A disruptive scenario that declared no workers could not take any.
func TestOnlyDisruptiveScenariosHaveWorkers(t *testing.T) {
	for _, each := range All() {
		if each.Disruptive() != (each.Workers.AtOnce > 0) {
			t.Errorf("%s is %s, and declares %d workers", each.ID, each.Impact, each.Workers.AtOnce)
		}
	}
}

// Each scenario that runs alone adds all of its time to a parallel run.
func TestAScenarioWithAPoolOfItsOwnRunsBesideOthers(t *testing.T) {
	for _, each := range All() {
		if each.HasOwnPool() && (each.NeedsAlone() != scenario.Nothing || each.AtRest()) {
			t.Errorf("%s runs alone: with scenario.OwnPool() it needs neither Alone nor scenario.SettledPool", each.ID)
		}
	}
}
