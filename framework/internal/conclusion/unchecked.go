package conclusion

import (
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// AllUnchecked returns a new list of the run's unchecked claims and then its scenarios', each once.
func AllUnchecked(r *result.Run) []string {
	var all []string
	add := func(claims []string) {
		for _, claim := range claims {
			if !slices.Contains(all, claim) {
				all = append(all, claim)
			}
		}
	}
	add(r.Unchecked)
	for _, s := range r.Scenarios {
		add(s.Unchecked)
	}
	return all
}

// CleanupUnchecked returns the run's unchecked claims that belong to no scenario.
func CleanupUnchecked(r *result.Run) []string {
	return slices.DeleteFunc(slices.Clone(r.Unchecked), func(claim string) bool {
		return slices.ContainsFunc(r.Scenarios, func(s result.Scenario) bool { return slices.Contains(s.Unchecked, claim) })
	})
}

// UncheckedAt returns those of the unchecked claims that are about one stage.
func UncheckedAt(claims []string, at stage.Stage) []string {
	return slices.DeleteFunc(slices.Clone(claims), func(claim string) bool { return !strings.HasPrefix(claim, string(at)+":") })
}
