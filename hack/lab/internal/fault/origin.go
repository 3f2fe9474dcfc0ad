package fault

import (
	"fmt"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// Carrier says whether a component's stand-in, its original or both can carry a fault.
type Carrier struct {
	Component component.Name `json:"component"`
	StandIn   bool           `json:"standIn"`
	Real      bool           `json:"real"`
}

func onlyStandIn(name component.Name) Carrier { return Carrier{Component: name, StandIn: true} }
func onlyReal(name component.Name) Carrier    { return Carrier{Component: name, Real: true} }
func either(name component.Name) Carrier      { return Carrier{Component: name, StandIn: true, Real: true} }

// Note returns the words that follow a fault's cause in the list of faults.
func (c Carrier) Note() string {
	switch {
	case c.Real && c.StandIn:
		return fmt.Sprintf(" (modelled without --real %s)", c.Component)
	case c.Real:
		return fmt.Sprintf(" (needs %s)", c.Component.Flag())
	case c.StandIn:
		return fmt.Sprintf(" (not with --real %s)", c.Component)
	}
	return ""
}

// Way is how a real program is brought to produce a symptom.
type Way string

// The ways.
const (
	// Surroundings means that the program is as released, and that what it is given is wrong.
	Surroundings Way = "surroundings"
	// FixReverted means that the pinned version is built without one fix. That is not the release that had the bug.
	FixReverted Way = "fix reverted"
	// FixAbsent means that the pinned version is older than the fix, or that the project has none yet.
	FixAbsent Way = "fix absent"
	// BugPutIn means that the pinned version is built with an edit of the lab's own. No release is known to have had that bug.
	BugPutIn Way = "bug put in"
)

// Origin is the real program that produces a fault's symptom.
type Origin struct {
	// Program is a command, or the Debian package that has it.
	Program string `json:"program"`
	Way     Way    `json:"way"`
	// Fix is the commit of the program's repository that is reverted or absent.
	Fix string `json:"fix,omitempty"`

	// reverts are applied while the fault is set, and backports while it is not.
	reverts, backports []upstream.Revert
}

func around(program string) Origin { return Origin{Program: program, Way: Surroundings} }

func lacking(fix string, program upstream.Program) Origin {
	return Origin{Program: program.Name(), Way: FixAbsent, Fix: fix}
}

func reverting(fix string, reverts ...upstream.Revert) Origin {
	return Origin{Program: reverts[0].Program.Name(), Way: FixReverted, Fix: fix, reverts: reverts}
}

// backporting is for a fix that the pinned version lacks, and without which a healthy lab would fail a scenario.
// The fault then runs the pinned version as it is. Each edit must compile without the others, as a user's patch may displace it.
func backporting(fix string, edits ...upstream.Revert) Origin {
	for i, edit := range edits {
		edits[i].Fixed, edits[i].Unfixed = edit.Unfixed, edit.Fixed
	}
	return Origin{Program: edits[0].Program.Name(), Way: FixAbsent, Fix: fix, backports: edits}
}

// Reverts returns the edits to real programs: the fixes that the active faults take out, and those that the others put in.
func Reverts(active func(name string) bool) []upstream.Revert {
	var reverts []upstream.Revert
	for _, f := range Catalogue() {
		if active(f.Name) {
			reverts = append(reverts, f.Origin.reverts...)
			continue
		}
		for _, edit := range f.Origin.backports {
			edit.Fault = f.Name
			reverts = append(reverts, edit)
		}
	}
	return reverts
}
