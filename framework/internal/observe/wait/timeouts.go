package wait

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// DefaultSettle is how long all stages must hold together, unless the user says otherwise.
const DefaultSettle = time.Minute

// Timeouts holds the time that each stage may spend as the first unmet one.
type Timeouts map[stage.Stage]time.Duration

// Grace is how long a stage may stay blocked: two minutes of a ten-minute timeout.
func (t Timeouts) Grace(s stage.Stage) time.Duration { return min(t[s]/5, 2*time.Minute) }

// DefaultTimeouts returns the timeouts of the built-in stages and of any added ones. They fit real clusters.
func DefaultTimeouts(traits platform.Traits, added ...check.Definition) Timeouts {
	timeouts := Timeouts{}
	for _, definition := range append(check.Definitions(), added...) {
		timeouts[definition.Stage] = definition.Timeout
		if traits.Physical && definition.PhysicalTimeout > 0 {
			timeouts[definition.Stage] = definition.PhysicalTimeout
		}
	}
	return timeouts
}

// MetalTimeouts returns the timeouts of a cloud's bare-metal instances: those of physical hosts, but for the ones that the user gave.
func MetalTimeouts(given Timeouts, added ...check.Definition) Timeouts {
	timeouts := DefaultTimeouts(platform.Traits{Physical: true}, added...)
	maps.Copy(timeouts, given)
	return timeouts
}

// For returns a host's timeouts: metal if it is a bare-metal instance, and otherwise t. Metal may be nil.
func (t Timeouts) For(host state.Host, metal Timeouts) Timeouts {
	if metal != nil && facts.IsMetalInstance(host) {
		return metal
	}
	return t
}

// spanned returns the time of the other stages whose work a verdict includes, as a config update includes a boot.
func (t Timeouts) spanned(verdict check.Verdict) (sum time.Duration) {
	for _, s := range verdict.Spans {
		sum += t[s]
	}
	return sum
}

// TimeoutFlag is the --timeout flag.
type TimeoutFlag struct {
	Timeouts Timeouts
	// Added are the stages that it takes besides the built-in ones.
	Added []check.Definition
}

// Set reads "STAGE=DURATION", or several separated by commas.
func (f TimeoutFlag) Set(value string) error {
	for item := range strings.SplitSeq(value, ",") {
		name, text, ok := strings.Cut(strings.TrimSpace(item), "=")
		if !ok {
			return fmt.Errorf("%q is not STAGE=DURATION, such as boot=30m", item)
		}
		if !slices.Contains(f.stages(), name) {
			return fmt.Errorf("unknown stage %q: the stages are %s", name, strings.Join(f.stages(), ", "))
		}
		timeout, err := time.ParseDuration(text)
		if err != nil || timeout <= 0 {
			return fmt.Errorf("%q is not a positive duration, such as 90s or 30m", text)
		}
		f.Timeouts[stage.Stage(name)] = timeout
	}
	return nil
}

func (f TimeoutFlag) stages() (names []string) {
	for _, definition := range append(check.Definitions(), f.Added...) {
		names = append(names, string(definition.Stage))
	}
	return names
}

func (f TimeoutFlag) String() string {
	var items []string
	for _, name := range f.stages() {
		if timeout, ok := f.Timeouts[stage.Stage(name)]; ok {
			items = append(items, fmt.Sprintf("%s=%s", name, timeout))
		}
	}
	return strings.Join(items, ",")
}

// Type names the flag's value in help text.
func (TimeoutFlag) Type() string { return "STAGE=DURATION" }
