package conclusion

import (
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/result"
)

// Likeness is how a failure compares with a bug.
type Likeness int

// The likenesses, the least first.
const (
	// Differs means that the failure's stage, cause or likely cause contradicts the bug's.
	Differs Likeness = iota
	// Undecided means that nothing contradicts the bug, and that the failure lacks what would tell it from others.
	Undecided
	// Resembles means that the failure has all that is known of the bug.
	Resembles
)

// Compare says how a scenario's failure compares with the bug.
func Compare(b result.Bug, failure result.Scenario) Likeness {
	if !slices.Contains(b.FailsAt, failure.Stage) {
		return Differs
	}
	if len(b.Signatures) == 0 {
		return Resembles
	}
	best := Differs
	for _, signature := range b.Signatures {
		likely := compare(failure.LikelyCause, signature.LikelyCause)
		if signature.LikelyCause == "" && failure.LikelyCause != "" {
			likely = Undecided // The evidence points somewhere, and nothing says whether the bug would leave it.
		}
		best = max(best, min(compare(failure.Cause, signature.Cause), likely))
	}
	return best
}

func compare(got, want string) Likeness {
	switch {
	case strings.Contains(got, want):
		return Resembles
	case got == "":
		return Undecided
	}
	return Differs
}
