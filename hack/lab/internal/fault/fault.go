// Package fault is the catalogue of bugs that the lab can carry, and the record of which it does.
package fault

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// Grade says how much of a proof is real.
type Grade string

// The grades.
const (
	// Real components produce the symptom.
	Real Grade = "real"
	// Modelled means that a stand-in reverts the fix.
	Modelled Grade = "modelled"
	// Staged means that only the symptom is set.
	Staged Grade = "staged"
)

// Victim is the node that a failure must name.
type Victim string

// The victims.
const (
	// Newcomer is a host that the scenario added.
	Newcomer Victim = "a host that the scenario added"
	// FirstWorker is, by name, the first of the workers that the lab came up with.
	FirstWorker Victim = "the first worker"
)

// Proof predicts how a scenario fails on a platform that carries a fault.
type Proof struct {
	Platform string `json:"platform"`
	Scenario string `json:"scenario"`
	Stage    string `json:"stage"`
	Victim   Victim `json:"-"`
	// Real is the component that the proof's lab runs in the original, if any.
	Real component.Name `json:"real,omitempty"`
	// Interrupt is set if the fault shows only under that value of --interrupt.
	Interrupt string `json:"interrupt,omitempty"`
}

func on(platform, scenario, stage string, victim Victim) Proof {
	return Proof{Platform: platform, Scenario: scenario, Stage: stage, Victim: victim}
}

// withReal returns the proof on a lab that has a component's original.
func (p Proof) withReal(name component.Name) Proof {
	p.Real = name
	return p
}

// onBoth returns a proof on a component's stand-in, and the same on its original.
func onBoth(name component.Name, proof Proof) []Proof { return []Proof{proof, proof.withReal(name)} }

// Fault is one bug. A stand-in that carries it asks Set.Active; any other
// fault acts through its hooks, all of which are optional.
type Fault struct {
	Name  string `json:"name"`
	Cause string `json:"cause"`
	Grade Grade  `json:"grade"`
	// Bugs are the public reports that it stands for.
	Bugs []string `json:"bugs"`
	// Only lists the platforms on which it has an effect; empty means all.
	Only   []string `json:"only,omitempty"`
	Proofs []Proof  `json:"proofs"`
	// Carrier is set if the fault's effect depends on whether a component is real.
	Carrier Carrier `json:"carrier,omitzero"`
	// Origin is set if the grade is Real.
	Origin Origin `json:"origin,omitzero"`

	// OnSet and OnClear run after the record has changed. OnClear must heal the lab.
	OnSet, OnClear Action `json:"-"`
	// OnNodeDeleted and OnFirstBoot run while the fault is set.
	OnNodeDeleted Action                                 `json:"-"`
	OnFirstBoot   func(*hardware.Host, *ignition.Config) `json:"-"`
}

// Action changes a running lab. It must be safe to repeat.
type Action func(context.Context, Lab) error

// Lab is what an action can reach.
type Lab struct {
	Client   client.Client
	Rack     *hardware.Rack
	Topology provider.Topology
}

// Fits refuses a lab on which the fault would do nothing.
func (f Fault) Fits(platform string, isReal func(component.Name) bool) error {
	switch c := f.Carrier; {
	case len(f.Only) > 0 && !slices.Contains(f.Only, platform):
		return fmt.Errorf("fault %s has no effect on %s, only on %s", f.Name, platform, strings.Join(f.Only, ", "))
	case c.Component != "" && isReal(c.Component) && !c.Real:
		return fmt.Errorf("fault %s has no effect with --real %s: only the stand-in carries it", f.Name, c.Component)
	case c.Component != "" && !isReal(c.Component) && !c.StandIn:
		return fmt.Errorf("fault %s needs a lab that was started with %s", f.Name, c.Component.Flag())
	}
	return nil
}

// GradeOf grades one of the fault's proofs. Where a stand-in takes the real program's part, it is at best modelled.
func (f Fault) GradeOf(proof Proof) Grade {
	if f.Grade == Real && f.Carrier.Real && proof.Real != f.Carrier.Component {
		return Modelled
	}
	return f.Grade
}

// Set records which faults are set, on disk, so that stand-ins in pods see them too.
// It implements site.Faults.
type Set struct{ dir string }

// In returns the record that is kept in a lab's share.
func In(share string) Set { return Set{filepath.Join(share, "faults")} }

// Active reports whether a fault is set.
func (s Set) Active(name string) bool {
	_, err := os.Stat(filepath.Join(s.dir, name))
	return err == nil
}

// Record notes that a fault is set or clear.
func (s Set) Record(name string, active bool) error {
	if active {
		return os.MkdirAll(filepath.Join(s.dir, name), 0o755)
	}
	return os.RemoveAll(filepath.Join(s.dir, name))
}

// List returns the faults that are set.
func (s Set) List() []Fault {
	return slices.DeleteFunc(Catalogue(), func(f Fault) bool { return !s.Active(f.Name) })
}
