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
		best = max(best, compareSignature(signature, failure))
	}
	return best
}

func compareSignature(signature result.Signature, failure result.Scenario) Likeness {
	switch {
	case signature == result.Signature{Stage: failure.Stage}:
		return Resembles // The stage is all that is known of the bug.
	case signature.Stage != "" && signature.Stage != failure.Stage:
		return Differs
	}
	cause := compareCause(failure.Code, failure.Cause, signature.Code, signature.Cause)
	likely := compareCause(failure.LikelyCode, failure.LikelyCause, signature.LikelyCode, signature.LikelyCause)
	if signature.LikelyCode == "" && signature.LikelyCause == "" && failure.LikelyCause != "" {
		likely = Undecided // The evidence points somewhere, and nothing says whether the bug would leave it.
	}
	return min(cause, likely)
}

// compareCause compares a failure's cause, or its likely cause, with the code and the part of a sentence that a signature wants.
func compareCause(code, sentence, wantCode, wantPart string) Likeness {
	switch {
	case (wantCode == "" || code == wantCode) && strings.Contains(sentence, wantPart):
		return Resembles
	case sentence == "":
		return Undecided
	}
	return Differs
}
