package interrupt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/stage"
)

// Passage is the nth time that a worker of a scenario comes to a point, counted from 1.
type Passage struct {
	Point Point
	Nth   int
}

func (p Passage) String() string {
	if p.Nth == 1 {
		return string(p.Point)
	}
	return fmt.Sprintf("%s:%d", p.Point, p.Nth)
}

// Interruption is one restart of one program.
type Interruption struct {
	Program Program
	Passage
}

func (i Interruption) String() string { return fmt.Sprintf("%s@%s", i.Program, i.Passage) }

// Set is the interruptions of one repeat.
type Set []Interruption

// String is the value of --interrupt that asks for exactly these.
func (s Set) String() string {
	names := make([]string, len(s))
	for i, each := range s {
		names[i] = each.String()
	}
	return strings.Join(names, ",")
}

// sorted is in the order of a worker's life, so that one set has one name.
func (s Set) sorted() Set {
	key := func(i Interruption) []int {
		return []int{i.Nth, slices.Index(Points(), i.Point), slices.Index(Programs, i.Program)}
	}
	return slices.Compact(slices.SortedFunc(slices.Values(s), func(a, b Interruption) int { return slices.Compare(key(a), key(b)) }))
}

// Mode is how the interruptions of each repeat are chosen.
type Mode string

// The modes.
const (
	Off    Mode = ""
	Exact  Mode = "exact"
	Sweep  Mode = "sweep"
	Random Mode = "random"
)

// Request is the value of --interrupt.
type Request struct {
	Mode Mode
	// Exactly is set in the mode Exact.
	Exactly Set
}

// Set reads "sweep", "random" or "PROGRAM@POINT,...".
func (r *Request) Set(value string) error {
	if mode := Mode(strings.TrimSpace(value)); mode == Sweep || mode == Random || mode == Off {
		*r = Request{Mode: mode}
		return nil
	}
	var set Set
	for item := range strings.SplitSeq(value, ",") {
		each, err := parse(strings.TrimSpace(item))
		if err != nil {
			return err
		}
		set = append(set, each)
	}
	*r = Request{Exact, set.sorted()}
	return nil
}

func parse(item string) (Interruption, error) {
	program, passage, found := strings.Cut(item, "@")
	if !found {
		return Interruption{}, fmt.Errorf("%q is not sweep, random or PROGRAM@POINT, such as machine-api@provisioning", item)
	}
	point, count, counted := strings.Cut(passage, ":")
	parsed := Interruption{Program(program), Passage{Point(point), 1}}
	if err := oneOf("program", parsed.Program, Programs); err != nil {
		return parsed, err
	}
	if err := oneOf("point", parsed.Point, Points()); err != nil {
		return parsed, err
	}
	if counted {
		var err error
		if parsed.Nth, err = strconv.Atoi(count); err != nil || parsed.Nth < 1 {
			return parsed, fmt.Errorf("in %q, the number after the colon must count from 1, as in %s:2", item, point)
		}
	}
	if !parsed.Program.mayStopAt(parsed.Point) {
		others := slices.DeleteFunc(Points(), func(p Point) bool { return !parsed.Program.mayStopAt(p) })
		return parsed, fmt.Errorf("%s could fail a scenario on a healthy cluster: %s takes only %s", item, program, list(others))
	}
	return parsed, nil
}

// StageOf returns the stage of an interruption's point, by the name that a result has for it.
func StageOf(name string) stage.Stage {
	parsed, err := parse(name)
	if err != nil {
		return ""
	}
	return parsed.Point.Stage()
}

func oneOf[Name ~string](kind string, given Name, known []Name) error {
	if slices.Contains(known, given) {
		return nil
	}
	return fmt.Errorf("unknown %s %q: did you mean %s? The %ss are %s",
		kind, given, text.Nearest(string(given), words(known)), kind, list(known))
}

func words[Name ~string](names []Name) (all []string) {
	for _, name := range names {
		all = append(all, string(name))
	}
	return all
}

func list[Name ~string](names []Name) string { return strings.Join(words(names), ", ") }

func (r *Request) String() string {
	if r.Mode == Exact {
		return r.Exactly.String()
	}
	return string(r.Mode)
}

// Type names the flag's value in help text.
func (*Request) Type() string { return "PROGRAM@POINT,..." }

// Programs returns those that the request may restart.
func (r *Request) Programs() []Program {
	return slices.DeleteFunc(slices.Clone(Programs), func(program Program) bool {
		named := slices.ContainsFunc(r.Exactly, func(i Interruption) bool { return i.Program == program })
		return r.Mode == Off || (r.Mode == Exact && !named)
	})
}

// UsualSweep is how many repeats the sweep of a join and a removal has. That of an update has about as many.
const UsualSweep = 8

// Lengthen returns about how long a scenario takes with the request's restarts, from how long it takes undisturbed.
func (r *Request) Lengthen(undisturbed time.Duration) time.Duration {
	switch r.Mode {
	case Sweep:
		return UsualSweep * (undisturbed + leaseWaitedOut)
	case Random:
		return undisturbed + fewestDrawn*leaseWaitedOut
	}
	for _, each := range r.Exactly {
		undisturbed += controllers[each.Program].Away
	}
	return undisturbed
}
