package workers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// DefaultLimit is small, as quota and vSphere leases are tight.
const DefaultLimit = 2

// Manager serves one scenario at a time: Begin, then Take and Refill as often as needed, then End.
type Manager struct {
	client  *change.Client
	planner planner
	fresh   bool
	// ordersAhead is false while nothing may join, and on physical hosts, of which there are few.
	ordersAhead bool
}

// New returns a manager that lets the run have that many extra workers at a time.
// If they are to be fresh, it keeps none and orders none ahead.
func New(client *change.Client, limit int, fresh bool) *Manager {
	if client.Traits.Physical { // One such host is kept, and none is ordered ahead.
		limit = min(limit, 1)
	}
	return &Manager{client: client, planner: planner{limit: limit}, fresh: fresh}
}

// Held counts the workers that wait for a scenario.
func (m *Manager) Held() int { return size(m.planner.idle) }

// Begin turns to a scenario, and returns what the caller must undo first. If it needs
// the cluster at rest, Begin waits for the workers that are still joining, and none is ordered until End.
func (m *Manager) Begin(ctx context.Context, demand Demand, atRest bool, upcoming []Demand, note func(string)) []ledger.Entry {
	m.ordersAhead = !atRest && !m.fresh && !m.client.Traits.Physical
	m.discardFlawed(ctx, note, func(set *Set) error {
		err := m.inspect(set)
		if err == nil && atRest {
			err = m.awaitJoined(ctx, set)
		}
		return err
	})
	return entries(m.planner.begin(demand, upcoming))
}

// discardFlawed takes the idle sets that have a flaw out of use.
func (m *Manager) discardFlawed(ctx context.Context, note func(string), flaw func(*Set) error) {
	for _, set := range slices.Clone(m.planner.idle) {
		if err := flaw(set); err != nil && ctx.Err() == nil {
			note(fmt.Sprintf("not using the workers of MachineSet %s: %v", set.Entry.MachineSet.Name, err))
			m.planner.discard(set)
		}
	}
}

// Resting names the Machines of the idle workers that are known to be healthy.
func (m *Manager) Resting() (machines []string) {
	for _, set := range m.planner.idle {
		machines = append(machines, set.Proven...)
	}
	return machines
}

// Take gives the scenario a set with at least one worker, which may still be booting.
func (m *Manager) Take(ctx context.Context, note func(string)) (*Set, error) {
	// One that was ordered during this scenario may have found the account full.
	m.discardFlawed(ctx, note, m.inspect)
	if set := m.planner.take(); set != nil {
		return set, nil
	}
	// A set that the scenario has emptied serves again, and waits for the physical host that it has just freed.
	if i := slices.IndexFunc(m.planner.taken, func(set *Set) bool { return set.Size == 0 }); i >= 0 {
		set := m.planner.taken[i]
		set.Served = nil
		return set, m.grow(ctx, set)
	}
	return m.order(ctx, &m.planner.taken)
}

// Refill orders the workers that later scenarios will take and that there is room for. It returns their MachineSets.
func (m *Manager) Refill(ctx context.Context) (sets []string, err error) {
	for m.ordersAhead && err == nil {
		order, set := m.planner.next()
		switch {
		case order && set == nil:
			set, err = m.order(ctx, &m.planner.idle)
		// A scenario that wants its workers in one set tells them apart by age.
		case order && len(m.healthy(set)) == set.Size:
			err = m.grow(ctx, set)
		default:
			return sets, nil
		}
		if err == nil {
			sets = append(sets, set.Entry.MachineSet.Name)
		}
	}
	m.ordersAhead = false
	return sets, err
}

// OrderAhead is Refill for a manager that has yet to begin its first scenario with workers. It orders what it can.
func (m *Manager) OrderAhead(ctx context.Context, upcoming []Demand) (sets []string) {
	m.planner.current, m.planner.owed, m.planner.upcoming = Demand{}, 0, upcoming
	m.ordersAhead = !m.fresh && !m.client.Traits.Physical
	sets, _ = m.Refill(ctx) // Begin discards a set that was left half made.
	return sets
}

// Expect replaces the demands that Begin was told would follow.
func (m *Manager) Expect(upcoming []Demand) { m.planner.upcoming = upcoming }

// Replaced frees the room that was kept for a Machine to overlap with its replacement.
func (m *Manager) Replaced() { m.planner.current.Replaces = false }

// Joining reports whether a worker that the scenario has not asked for is still on its way.
func (m *Manager) Joining() bool {
	return slices.ContainsFunc(m.planner.idle, func(set *Set) bool { return len(m.healthy(set)) < set.Size }) ||
		slices.ContainsFunc(m.planner.taken, func(set *Set) bool { return set.Size > m.planner.current.Takes })
}

// End takes back what the scenario leaves, and returns what the caller must undo.
func (m *Manager) End(scenario string, passed bool) []ledger.Entry {
	for _, set := range slices.Clone(m.planner.taken) {
		// Only a worker that was ordered for a later scenario may be short of healthy.
		set.Served = append(set.Served, scenario)
		set.Proven = m.healthy(set)
		if len(set.Proven) == 0 {
			m.planner.discard(set)
		}
	}
	return entries(m.planner.end(passed && !m.fresh))
}

// order makes a clone with one replica, and appends it to onto. A clone that reached the ledger is appended even if a later step fails.
func (m *Manager) order(ctx context.Context, onto *[]*Set) (*Set, error) {
	entry, err := m.client.Clone(ctx, "", "", nil)
	if entry.MachineSet == nil {
		return nil, err
	}
	set := &Set{Entry: entry}
	*onto = append(*onto, set)
	if err != nil {
		return nil, err
	}
	return set, m.grow(ctx, set)
}

func (m *Manager) grow(ctx context.Context, set *Set) error {
	err := m.client.Scale(ctx, set.Entry, set.Size+1)
	if err == nil {
		set.Size++
	}
	return err
}

func entries(sets []*Set) (all []ledger.Entry) {
	for _, set := range sets {
		all = append(all, set.Entry)
	}
	return all
}

// unmet returns why a Machine's host is no working member, as far as the API's objects tell, or nil.
func unmet(c *state.Cluster, machine string) error {
	host := c.Find(state.OfMachine(machine))
	for _, stageCheck := range check.Strictly(check.JoinedStages()...) {
		if verdict := stageCheck.Judge(host); !verdict.Met() {
			return fmt.Errorf("%s is at %s: %s", host.Name, stageCheck.Stage, verdict.Cause)
		}
	}
	return nil
}

// healthy names the set's Machines whose hosts are working members now.
func (m *Manager) healthy(set *Set) (names []string) {
	m.client.Timeline.Read(func(c *state.Cluster) {
		for _, machine := range c.MachinesOf(set.Entry.MachineSet.Name) {
			if unmet(c, machine.Name) == nil {
				names = append(names, machine.Name)
			}
		}
	})
	return names
}

// inspect refuses a set with a worker that has stopped being healthy, or never will be.
func (m *Manager) inspect(set *Set) (err error) {
	if set.Size == 0 {
		return errors.New("it was never scaled up")
	}
	m.client.Timeline.Read(func(c *state.Cluster) {
		for _, name := range set.Proven {
			if err == nil {
				err = unmet(c, name)
			}
		}
		machines := c.MachinesOf(set.Entry.MachineSet.Name)
		if len(machines) > set.Size {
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

func (m *Manager) awaitJoined(ctx context.Context, set *Set) error {
	limit := m.client.Timeouts[stage.Instance]
	limited, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it lacks a Machine after %s", limit))
	defer cancel()
	var machines []*machinev1.Machine
	err := m.client.Timeline.Until(limited, func(c *state.Cluster) bool {
		machines = c.MachinesOf(set.Entry.MachineSet.Name)
		return len(machines) >= set.Size
	})
	for _, machine := range machines {
		if err == nil {
			_, err = m.client.Quiet().Await(ctx, wait.Request{
				Target: state.OfMachine(machine.Name),
				Checks: check.Strictly(check.JoinedStages()...),
			})
		}
	}
	return err
}
