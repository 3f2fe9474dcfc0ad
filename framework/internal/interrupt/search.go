package interrupt

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

const (
	// tries is how often a sweep aims at a point that it keeps missing. Only a miss is tried again, and never a failure.
	tries = 3
	// A random repeat has between that many interruptions.
	fewestDrawn, mostDrawn = 2, 4
	// reruns is how often a reduced set is run again, to tell how surely it shows the failure.
	reruns = 2
)

// Outcome is how one repeat went.
type Outcome struct {
	// Passed is true if the scenario passed. Failure is the same for two repeats that failed alike, and "" for one that did not fail.
	Passed  bool
	Failure string
	// Passages are those that its workers came to, in order.
	Passages []Passage
	// Missed is true if none of its interruptions landed in time.
	Missed bool
}

// Search chooses the interruptions of each repeat of one scenario, in a sweep or at random.
//
// Only the scenario's code knows which points it has. So the first repeat is undisturbed, and shows them.
type Search struct {
	mode    Mode
	repeats int
	chance  *rand.Rand
	// available holds the programs that the cluster has.
	available []Program

	// queue starts with the set of the next repeat.
	queue    []Set
	surveyed bool
	misses   map[Interruption]int
	// found is the failure that is being reduced, or nil.
	found *reduction
}

// NewSearch returns nil unless the request is for a sweep or for random repeats.
func NewSearch(request Request, seed uint64, repeats int) *Search {
	if request.Mode != Sweep && request.Mode != Random {
		return nil
	}
	return &Search{
		mode: request.Mode, repeats: repeats, chance: rand.New(rand.NewPCG(seed, 0)),
		queue: []Set{nil}, misses: map[Interruption]int{},
	}
}

// MostRepeats is how many repeats a request can come to.
func MostRepeats(request Request, repeats int) int {
	switch request.Mode {
	case Sweep:
		return 1 + len(swept(everyPoint(), Programs))*tries*repeats
	case Random:
		return 1 + repeats + mostDrawn + reruns
	}
	return repeats
}

func everyPoint() (passages []Passage) {
	for _, point := range Points() {
		passages = append(passages, Passage{point, 1})
	}
	return passages
}

// Use tells the search which programs the cluster has. It must know by the end of the first repeat.
func (s *Search) Use(available []Program) { s.available = available }

// Next returns the interruptions of the next repeat, and false if there is to be none.
func (s *Search) Next() (Set, bool) {
	if len(s.queue) == 0 {
		return nil, false
	}
	return s.queue[0], true
}

// Learn takes the outcome of the repeat that Next has given. It reports whether that repeat is now the best witness of a failure.
func (s *Search) Learn(outcome Outcome) (witness bool) {
	tried := s.queue[0]
	s.queue = s.queue[1:]
	switch {
	case !s.surveyed:
		s.surveyed = true
		if outcome.Passed {
			s.queue = s.plan(outcome.Passages)
		}
	case s.found != nil:
		witness = s.found.learn(tried, outcome)
		s.queue = s.found.next()
	case s.mode == Random && outcome.Failure != "":
		s.found = &reduction{failure: outcome.Failure, drawn: len(tried), set: tried, untried: tried, runs: 1, shown: 1}
		s.queue, witness = s.found.next(), true
	case s.mode == Sweep && outcome.Passed && outcome.Missed:
		s.misses[tried[0]]++
		if s.misses[tried[0]] < tries {
			s.queue = slices.Insert(s.queue, 0, tried)
		}
	}
	return witness
}

func (s *Search) plan(passages []Passage) (sets []Set) {
	if s.mode == Sweep {
		return slices.Repeat(swept(passages, s.available), s.repeats)
	}
	concerned := func(row pointRow) []Program { return slices.Concat(row.responsible, row.involved) }
	candidates := interruptionsAt(passages, s.available, concerned)
	uses := map[Interruption]int{}
	for len(candidates) > 0 && len(sets) < s.repeats {
		sets = append(sets, s.draw(candidates, uses))
	}
	return sets
}

// swept has a set for each point and each responsible program. That set interrupts the first join or removal, and every update:
// one that takes a file away can go wrong where one that adds a file cannot.
func swept(passages []Passage, available []Program) (sets []Set) {
	for _, each := range interruptionsAt(passages, available, func(row pointRow) []Program { return row.responsible }) {
		i := slices.IndexFunc(sets, func(set Set) bool { return set[0].Program == each.Program && set[0].Point == each.Point })
		if i < 0 {
			sets = append(sets, Set{each})
		} else if each.Point.ofUpdate() {
			sets[i] = append(sets[i], each)
		}
	}
	return sets
}

func interruptionsAt(passages []Passage, available []Program, programsOf func(pointRow) []Program) (all Set) {
	for i, passage := range passages {
		// An update that is meant to fail ends without a reboot, and its scenario asserts that.
		rebootFollows := passage.Point == Rebooted || (i+1 < len(passages) && passages[i+1].Point == Rebooted)
		for _, program := range programsOf(rowOf(passage.Point)) {
			if slices.Contains(available, program) && (program != Power || rebootFollows) {
				all = append(all, Interruption{program, passage})
			}
		}
	}
	return all.sorted()
}

// draw picks interruptions of different programs, since a program that is away cannot be restarted again.
// It takes the least used first: a repeat takes many minutes, and blind draws leave some point untried after a dozen.
func (s *Search) draw(candidates Set, uses map[Interruption]int) (drawn Set) {
	want := fewestDrawn + s.chance.IntN(mostDrawn-fewestDrawn+1)
	order := s.chance.Perm(len(candidates))
	slices.SortStableFunc(order, func(i, j int) int { return uses[candidates[i]] - uses[candidates[j]] })
	for _, i := range order {
		sameProgram := func(other Interruption) bool { return other.Program == candidates[i].Program }
		if len(drawn) < want && !slices.ContainsFunc(drawn, sameProgram) {
			drawn = append(drawn, candidates[i])
			uses[candidates[i]]++
		}
	}
	return drawn.sorted()
}

// Reduced says what has become of a random failure, or returns "".
func (s *Search) Reduced() string {
	if s.found == nil {
		return ""
	}
	return fmt.Sprintf("from %d interruptions to %d, which showed this failure in %d of %d repeats",
		s.found.drawn, len(s.found.set), s.found.shown, s.found.runs)
}

// reduction leaves out one interruption after another, and keeps each omission under which the same failure comes again.
type reduction struct {
	failure string
	drawn   int
	// set is the smallest that has shown the failure, and untried holds those of it that have yet to be left out.
	set, untried Set
	// runs and shown count the repeats with that set, and those of them that showed the failure.
	runs, shown int
}

func (r *reduction) next() []Set {
	switch {
	case len(r.untried) > 0 && len(r.set) > 1:
		return []Set{slices.DeleteFunc(slices.Clone(r.set), func(i Interruption) bool { return i == r.untried[0] })}
	case r.runs <= reruns:
		return []Set{r.set}
	}
	return nil
}

func (r *reduction) learn(tried Set, outcome Outcome) (smaller bool) {
	alike := outcome.Failure == r.failure
	if len(tried) == len(r.set) {
		r.runs++
		if alike {
			r.shown++
		}
		return false
	}
	r.untried = r.untried[1:]
	if alike {
		r.set, r.runs, r.shown = tried, 1, 1
	}
	return alike
}
