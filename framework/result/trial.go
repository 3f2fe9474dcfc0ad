package result

import (
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/stage"
)

// Trial is one repeat of a run with --interrupt.
type Trial struct {
	// Interrupt is the value of --interrupt that asks for exactly its interruptions. It is empty for the undisturbed repeat.
	Interrupt     string         `json:"interrupt"`
	Interruptions []Interruption `json:"interruptions,omitempty"`
	// Result is how the scenario ended, whether or not the interruptions landed.
	Result Outcome     `json:"result"`
	Stage  stage.Stage `json:"stage,omitempty"`
	Code   string      `json:"code,omitempty"`
}

// Had reports whether each interruption of a value of --interrupt was among this repeat's, and whether each also came in time.
func (t Trial) Had(interrupt string) (among, landed bool) {
	landed = true
	for name := range strings.SplitSeq(interrupt, ",") {
		i := slices.IndexFunc(t.Interruptions, func(i Interruption) bool { return i.Name == name })
		if i < 0 {
			return false, false
		}
		landed = landed && t.Interruptions[i].Missed == ""
	}
	return true, landed
}

// Interruption is one restart of a program.
type Interruption struct {
	// Name is PROGRAM@POINT, and Node is the worker that came to the point.
	Name string `json:"name"`
	Node string `json:"node,omitempty"`
	// At is when the program was stopped, and Back is when it worked again. Either is missing if that was not seen.
	At   time.Time `json:"at,omitzero"`
	Back time.Time `json:"back,omitzero"`
	// Missed says why it did not land at its point, or is empty.
	Missed string `json:"missed,omitempty"`
}
