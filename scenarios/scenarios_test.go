package scenarios

import "testing"

// A disruptive scenario that declared no workers could not take any.
func TestOnlyDisruptiveScenariosHaveWorkers(t *testing.T) {
	for _, each := range All() {
		if each.Disruptive() != (each.Workers.AtOnce > 0) {
			t.Errorf("%s is %s, and declares %d workers", each.ID, each.Impact, each.Workers.AtOnce)
		}
	}
}
