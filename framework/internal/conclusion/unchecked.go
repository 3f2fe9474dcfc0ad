package conclusion

import (
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// Unchecked is a claim that could not be checked. A result holds it as text, "STAGE: the claim: why".
type Unchecked struct {
	Stage      stage.Stage
	Claim, Why string
}

const uncheckedSeparator = ": "

// String leaves out the parts that are empty.
func (u Unchecked) String() string {
	parts := slices.DeleteFunc([]string{string(u.Stage), u.Claim, u.Why}, func(part string) bool { return part == "" })
	return strings.Join(parts, uncheckedSeparator)
}

// ParseUnchecked reads a result's text. A line without a stage, such as a watch's "and 3 more", is all claim.
func ParseUnchecked(line string) Unchecked {
	at, rest, hasStage := strings.Cut(line, uncheckedSeparator)
	if !hasStage {
		return Unchecked{Claim: line}
	}
	claim, why, _ := strings.Cut(rest, uncheckedSeparator)
	return Unchecked{Stage: stage.Stage(at), Claim: claim, Why: why}
}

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
	return slices.DeleteFunc(slices.Clone(claims), func(claim string) bool { return ParseUnchecked(claim).Stage != at })
}
