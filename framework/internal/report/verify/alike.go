package verify

import (
	"cmp"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/report/payload"
	"github.com/nodelife/nodelife/framework/internal/report/variant"
	"github.com/nodelife/nodelife/framework/result"
)

// checkOrder objects if the pass is on the older payload. Such a pair shows a regression.
func (r *Record) checkOrder() {
	failed, passed := payload.Of(r.before.Cluster), payload.Of(r.after.Cluster)
	switch order := payload.Compare(failed, passed); {
	case failed.Version == "" || passed.Version == "" || failed == passed:
	case order > 0:
		r.object("The second run's payload, %s, is older than the first run's, %s. A pass before a failure shows a regression, and no fix.",
			passed.Version, failed.Version)
	case order < 0:
	case failed.Version == passed.Version && r.after.Started.Before(r.before.Started):
		r.object("The payloads are two builds of %s, and the second run's was tested first, so it counts as the older.", failed.Version)
	default:
		r.caution("The versions do not tell which payload is the newer. Check that it is the second run's.")
	}
}

// checkSameWorkers objects if the second run may have passed only because its workers were different.
func (r *Record) checkSameWorkers() {
	if r.before.Cluster.Version == "" || r.after.Cluster.Version == "" {
		return // A run that never reached its cluster is refused for that reason instead.
	}
	before, after := variant.Of(r.before), variant.Of(r.after)
	if r.before.Cluster.ID == r.after.Cluster.ID { // Only another cluster has other names for the same things.
		before.MachineSet, after.MachineSet = variant.Source(r.before), variant.Source(r.after)
	}
	if r.before.ProviderSpecPatch != r.after.ProviderSpecPatch && before.Patch != after.Patch {
		r.object("The runs patched their workers' provider specs differently, so the pass may not be due to the fix.")
	}
	if was, is := r.before.Config, r.after.Config; was != nil && is != nil && was.Digest != is.Digest {
		r.object("The runs were given different configs with --config, so the pass may not be due to the fix.")
	}
	for _, each := range []struct{ what, before, after string }{
		{"MachineSets", before.MachineSet, after.MachineSet},
		{"architectures", before.Architecture, after.Architecture},
		{"topologies", before.Topology, after.Topology},
	} {
		if each.before != "" && each.after != "" && each.before != each.after {
			r.object("The runs had different %s, %s and %s, so the pass may not be due to the fix.", each.what, each.before, each.after)
		}
	}
	if before.Job != after.Job && r.before.Variant != nil && r.after.Variant != nil {
		r.caution("The runs are of different jobs, %s and %s, whose clusters may be set up differently.",
			cmp.Or(before.Job, "none"), cmp.Or(after.Job, "none"))
	}
}

// checkSameInterruptions objects if the second run never met the restarts under which the first failed.
func (r *Record) checkSameInterruptions(was, now result.Scenario) {
	passedThem := func(t result.Trial) bool {
		_, landed := t.Had(was.Interrupt)
		return landed && t.Result == result.Passed
	}
	if was.Interrupt != "" && !slices.ContainsFunc(now.Trials, passedThem) {
		r.object("In the first run %s failed with --interrupt %s, and the second did not pass with those interruptions.",
			was.ID, was.Interrupt)
	}
}

// underSameInterruptions counts only the repeats that had those interruptions. A sweep's other repeats say nothing of a bug's rate.
func underSameInterruptions(s result.Scenario, interruptions string) result.Scenario {
	if interruptions == "" {
		return s
	}
	s.Runs, s.Passes = 0, 0
	for _, trial := range s.Trials {
		if among, landed := trial.Had(interruptions); among && trial.Result != result.Passed {
			s.Runs++
		} else if landed {
			s.Runs, s.Passes = s.Runs+1, s.Passes+1
		}
	}
	return s
}
