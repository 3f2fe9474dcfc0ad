package busy

import (
	"slices"
	"time"
)

// Kind is what a neighbour does.
type Kind string

// The neighbours' acts.
const (
	Cordon      Kind = "cordon"
	Scale       Kind = "scale"
	Autoscale   Kind = "autoscale"
	PausePool   Kind = "pause-pool"
	Deploy      Kind = "deploy"
	ReapScratch Kind = "reap-scratch"
	ReapSuite   Kind = "reap-suite"
)

// Act is one thing that a neighbour did, from its first write until it was undone.
type Act struct {
	Kind    Kind      `json:"kind"`
	Target  string    `json:"target"`
	Started time.Time `json:"started"`
	// Ended is zero while the act is under way.
	Ended time.Time `json:"ended,omitzero"`
	// Error says what did not go as the neighbour meant it to.
	Error string `json:"error,omitempty"`
}

// Disturbs reports whether the act touches anything that a scenario could rest on.
func (a Act) Disturbs() bool { return a.Kind != ReapScratch }

// Injury is a way in which a tenant can be harmed.
type Injury string

// The injuries.
const (
	// DataLost is a claim or a volume that was deleted, or data that is no longer on its disk.
	DataLost Injury = "data-lost"
	// BudgetBroken is a pod that ended without an eviction that its budget allowed.
	BudgetBroken Injury = "budget-broken"
	// Misplaced is a pod on a worker that neither the installer nor a neighbour added.
	Misplaced Injury = "misplaced"
)

// Harm is something that happened to a tenant. No neighbour causes any.
type Harm struct {
	At     time.Time `json:"at"`
	Injury Injury    `json:"injury"`
	Text   string    `json:"text"`
}

// Record is all that has happened on a busy lab, oldest first.
type Record struct {
	Seed   uint64 `json:"seed"`
	Paused bool   `json:"paused"`
	// VolumeNode is the worker that has the tenants' data and the finalizer.
	VolumeNode string `json:"volumeNode"`
	Acts       []Act  `json:"acts"`
	Harm       []Harm `json:"harm"`
}

// During returns the acts that were under way at some moment between two times.
func (r Record) During(from, to time.Time) []Act {
	return slices.DeleteFunc(slices.Clone(r.Acts), func(act Act) bool {
		return act.Started.After(to) || !act.Ended.IsZero() && act.Ended.Before(from)
	})
}

// UnderWay returns the acts that have not ended.
func (r Record) UnderWay() []Act {
	return slices.DeleteFunc(slices.Clone(r.Acts), func(act Act) bool { return !act.Ended.IsZero() })
}
