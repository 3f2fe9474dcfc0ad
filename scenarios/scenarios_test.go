package scenarios

import (
	"slices"
	"testing"
)

func TestABugsStageIsItsScenarios(t *testing.T) {
	for _, scenario := range All() {
		for bug, at := range scenario.BugShowsAt {
			if !slices.Contains(scenario.Bugs, bug) || !slices.Contains(scenario.FailsAt, at) {
				t.Errorf("%s has bug %s at %s, but lists %v and fails at %v", scenario.ID, bug, at, scenario.Bugs, scenario.FailsAt)
			}
		}
	}
}

// One that declared none would escape --max-extra-workers.
func TestOnlyDisruptiveScenariosHaveWorkers(t *testing.T) {
	for _, scenario := range All() {
		if scenario.Disruptive() != (scenario.Workers.AtOnce > 0) {
			t.Errorf("%s is %s, and declares %d workers", scenario.ID, scenario.Impact, scenario.Workers.AtOnce)
		}
	}
}
