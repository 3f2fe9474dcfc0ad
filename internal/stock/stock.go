// Package stock keeps a run's disposable workers between its scenarios, and orders the next ahead of need.
// It has no goroutine: a worker boots by itself, and is judged by the scenario that takes it.
package stock

import (
	"context"
	"errors"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// DefaultLimit is small, as quota and vSphere leases are tight.
const DefaultLimit = 2

// Stock serves one scenario at a time: Begin, then Take and Refill as often as needed, then End.
type Stock struct {
	site  *site.Site
	shelf shelf
	fresh bool
	// ordersAhead is false while nothing may join, and on physical hosts, of which there are few.
	ordersAhead bool
}

// New returns an empty stock that lets the run have that many extra workers at a time.
// If they are to be fresh, it keeps none and orders none ahead.
func New(s *site.Site, limit int, fresh bool) *Stock {
	if s.Physical() { // One such host is kept, and none is ordered ahead.
		limit = min(limit, 1)
	}
	return &Stock{site: s, shelf: shelf{limit: limit}, fresh: fresh}
}

// Held counts the workers that wait for a scenario.
func (s *Stock) Held() int { return size(s.shelf.idle) }

// Begin turns to a scenario, and returns what the caller must undo first. If it needs
// the cluster at rest, Begin waits for the workers that are still joining, and none is ordered until End.
func (s *Stock) Begin(ctx context.Context, demand Demand, atRest bool, upcoming []Demand, note func(string)) []ledger.Entry {
	s.ordersAhead = !atRest && !s.fresh && !s.site.Physical()
	s.discard(ctx, note, func(lot *Lot) error {
		err := s.inspect(lot)
		if err == nil && atRest {
			err = s.awaitJoined(ctx, lot)
		}
		return err
	})
	return entries(s.shelf.begin(demand, upcoming))
}

// discard takes the idle lots that have a flaw out of use.
func (s *Stock) discard(ctx context.Context, note func(string), flaw func(*Lot) error) {
	for _, lot := range slices.Clone(s.shelf.idle) {
		if err := flaw(lot); err != nil && ctx.Err() == nil {
			note(fmt.Sprintf("not using the workers of MachineSet %s: %v", lot.Entry.MachineSet.Name, err))
			s.shelf.spoil(lot)
		}
	}
}

// Resting names the Machines of the idle workers that are known to be healthy.
func (s *Stock) Resting() (machines []string) {
	for _, lot := range s.shelf.idle {
		machines = append(machines, lot.Proven...)
	}
	return machines
}

// Take gives the scenario a lot with at least one worker, which may still be booting.
func (s *Stock) Take(ctx context.Context, note func(string)) (*Lot, error) {
	// One that was ordered during this scenario may have found the account full.
	s.discard(ctx, note, s.inspect)
	if lot := s.shelf.take(); lot != nil {
		return lot, nil
	}
	// A set that the scenario has emptied serves again, and waits for the physical host that it has just freed.
	if i := slices.IndexFunc(s.shelf.taken, func(lot *Lot) bool { return lot.Size == 0 }); i >= 0 {
		lot := s.shelf.taken[i]
		lot.Served = nil
		return lot, s.grow(ctx, lot)
	}
	return s.order(ctx, &s.shelf.taken)
}

// Refill orders the workers that later scenarios will take and that there is room for. It returns their MachineSets.
func (s *Stock) Refill(ctx context.Context) (sets []string, err error) {
	for s.ordersAhead && err == nil {
		order, lot := s.shelf.next()
		switch {
		case order && lot == nil:
			lot, err = s.order(ctx, &s.shelf.idle)
		// A scenario that wants its workers in one set tells them apart by age.
		case order && len(s.healthy(lot)) == lot.Size:
			err = s.grow(ctx, lot)
		default:
			return sets, nil
		}
		if err == nil {
			sets = append(sets, lot.Entry.MachineSet.Name)
		}
	}
	s.ordersAhead = false
	return sets, err
}

// Replaced frees the room that was kept for a Machine to overlap with its replacement.
func (s *Stock) Replaced() { s.shelf.current.Replaces = false }

// Joining reports whether a worker that the scenario has not asked for is still on its way.
func (s *Stock) Joining() bool {
	return slices.ContainsFunc(s.shelf.idle, func(lot *Lot) bool { return len(s.healthy(lot)) < lot.Size }) ||
		slices.ContainsFunc(s.shelf.taken, func(lot *Lot) bool { return lot.Size > s.shelf.current.Takes })
}

// End takes back what the scenario leaves, and returns what the caller must undo.
func (s *Stock) End(scenario string, passed bool) []ledger.Entry {
	for _, lot := range slices.Clone(s.shelf.taken) {
		// Only a worker that was ordered for a later scenario may be short of healthy.
		if lot.Served, lot.Proven = append(lot.Served, scenario), s.healthy(lot); len(lot.Proven) == 0 {
			s.shelf.spoil(lot)
		}
	}
	return entries(s.shelf.end(passed && !s.fresh))
}

// order makes a lot of one. Once it is in the ledger it is on the shelf too, whatever else goes wrong.
func (s *Stock) order(ctx context.Context, onto *[]*Lot) (*Lot, error) {
	entry, err := s.site.Clone(ctx, "")
	if entry.MachineSet == nil {
		return nil, err
	}
	lot := &Lot{Entry: entry}
	if *onto = append(*onto, lot); err != nil {
		return nil, err
	}
	return lot, s.grow(ctx, lot)
}

func (s *Stock) grow(ctx context.Context, lot *Lot) error {
	err := s.site.Scale(ctx, lot.Entry, lot.Size+1)
	if err == nil {
		lot.Size++
	}
	return err
}

func entries(lots []*Lot) (all []ledger.Entry) {
	for _, lot := range lots {
		all = append(all, lot.Entry)
	}
	return all
}

// unmet returns why a Machine's host is no working member, as far as the API's objects tell, or nil.
func unmet(c *state.Cluster, machine string) error {
	host := c.Find(state.OfMachine(machine))
	for _, check := range judge.Of(node.Joined()...) {
		if verdict := check.Judge(host); !verdict.Met() {
			return fmt.Errorf("%s is at %s: %s", host.Name, check.Stage, verdict.Cause)
		}
	}
	return nil
}

// healthy names the lot's Machines whose hosts are working members now.
func (s *Stock) healthy(lot *Lot) (names []string) {
	s.site.Timeline.Read(func(c *state.Cluster) {
		for _, machine := range c.MachinesOf(lot.Entry.MachineSet.Name) {
			if unmet(c, machine.Name) == nil {
				names = append(names, machine.Name)
			}
		}
	})
	return names
}

// inspect refuses a lot with a worker that has stopped being healthy, or never will be.
func (s *Stock) inspect(lot *Lot) (err error) {
	if lot.Size == 0 {
		return errors.New("it was never scaled up")
	}
	s.site.Timeline.Read(func(c *state.Cluster) {
		for _, name := range lot.Proven {
			if err == nil {
				err = unmet(c, name)
			}
		}
		machines := c.MachinesOf(lot.Entry.MachineSet.Name)
		if len(machines) > lot.Size {
			err = errors.New("somebody else has scaled it up")
		}
		for _, machine := range machines {
			if state.Phase(machine) == machinev1.PhaseFailed {
				err = unmet(c, machine.Name)
			}
		}
	})
	return err
}

func (s *Stock) awaitJoined(ctx context.Context, lot *Lot) error {
	limit := s.site.Budgets[stage.Instance]
	limited, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it lacks a Machine after %s", limit))
	defer cancel()
	var machines []*machinev1.Machine
	err := s.site.Timeline.Until(limited, func(c *state.Cluster) bool {
		machines = c.MachinesOf(lot.Entry.MachineSet.Name)
		return len(machines) >= lot.Size
	})
	for _, machine := range machines {
		if err == nil {
			_, err = s.site.Quiet().Await(ctx, wait.Request{Target: state.OfMachine(machine.Name), Checks: judge.Of(node.Joined()...)})
		}
	}
	return err
}
