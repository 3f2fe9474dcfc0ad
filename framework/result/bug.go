package result

import (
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
