package workers

// Demand is what a scenario does with workers beyond the cluster's own.
type Demand struct {
	// AtOnce is the most that it has at a time, not counting one whose Machine is being deleted.
	AtOnce int
	// Takes counts the healthy workers that it asks for, where any will do. A worker whose
	// join is the thing under test is not among them.
	Takes int
	// Leaves counts those that are healthy when it has passed.
	Leaves int
	// Sets says how the workers that it takes must be spread over MachineSets.
	Sets Sets
	// Replaces is true if its MachineSet makes a Machine while the one before is still being deleted.
	Replaces bool
	// ByHand is true if its workers are added without the Machine API.
	ByHand bool
}

// Sets says how a scenario's workers must be spread over MachineSets.
type Sets int

const (
	// AnySet is for a scenario that leaves the MachineSet alone.
	AnySet Sets = iota
	// OneEach is for one that scales a worker's set down, or spends all of it.
	OneEach
	// OneForAll is for one that has a controller choose among its workers. They differ in age.
	OneForAll
)

// wanted reports whether one more idle worker, on top of the others, would save an upcoming scenario a boot.
func wanted(others int, upcoming []Demand, limit int) bool {
	return boots(others+1, upcoming, limit) < boots(others, upcoming, limit)
}

// boots counts the workers whose boot the upcoming scenarios must wait for, if held workers are idle before the first scenario.
func boots(held int, upcoming []Demand, limit int) (total int) {
	for _, demand := range upcoming {
		if demand.AtOnce > limit {
			held = 0 // It takes every physical host that there is, and wants them free.
		}
		// What the scenario does not take must fit beside what it boots.
		taken := min(held, demand.Takes)
		idle := min(held-taken, max(0, limit-demand.AtOnce))
		total += demand.Takes - taken
		held = idle + demand.Leaves
	}
	return total
}

// nextSets returns the Sets of the next scenario that does not accept AnySet.
func nextSets(upcoming []Demand) Sets {
	for _, demand := range upcoming {
		if demand.Sets != AnySet {
			return demand.Sets
		}
	}
	return AnySet
}
