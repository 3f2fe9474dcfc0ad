package attempt

import (
	"testing"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/state/journal"
)

func TestACodeThatIsPutTogetherStandsForOneFault(t *testing.T) {
	var faults []check.Fault
	for _, from := range []origin{hostNetworkPod, ordinaryPod} {
		for _, to := range []destination{apiService, podService, nodePort, fullSizeToPods} {
			faults = append(faults, from.cannotReach(to))
		}
	}
	for _, what := range journal.Changes {
		if breaches[what].code == "" {
			t.Errorf("%s has no code", what)
		}
		for _, change := range []journal.Entry{{What: what, Node: "a"}, {What: what, Pool: "a"}} {
			for _, ownWorker := range []bool{false, true} {
				v := verdictOn(change, actor.Attribution{}, finding, ownWorker)
				fault := check.NewFault(v.Code, v.Cause)
				faults = append(faults, fault,
					whoseDoing(fault, actor.Attribution{Actor: actor.Unknown, Course: actor.Outage}),
					whoseDoing(fault, actor.Attribution{Actor: actor.Suite}),
					whoseDoing(fault, actor.Attribution{Actor: actor.Unknown}))
			}
		}
	}
	for i, fault := range faults {
		for _, other := range faults[:i] {
			if (fault.Code == other.Code) != (fault.Cause == other.Cause) {
				t.Errorf("%+v clashes with %+v", fault, other)
			}
		}
	}
}
