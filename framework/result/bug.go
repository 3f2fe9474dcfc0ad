package result

import (
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/stage"
)

// Bug is a public bug, and how it shows.
type Bug struct {
	// ID is a Bugzilla number or OCPBUGS-n.
	ID      string        `json:"id"`
	FailsAt []stage.Stage `json:"failsAt"`
	// Signatures are the ways in which it shows at those stages. With none, the stage is all that is known.
	Signatures []Signature `json:"signatures,omitempty"`
}

// Signature is one way in which a bug shows.
type Signature struct {
	// Cause is a part of the failure's cause. If it is empty, any cause will do.
	Cause string `json:"cause,omitempty"`
	// LikelyCause is a part of the failure's likely cause. If it is empty, the bug is not known to leave such evidence.
	LikelyCause string `json:"likelyCause,omitempty"`
}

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
func (b Bug) Compare(failure Scenario) Likeness {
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
