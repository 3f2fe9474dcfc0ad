package run

import (
	"context"
	"maps"
	"reflect"
	"runtime"
	"slices"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/internal/attempt/driver"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

// RunSpecs registers a spec for each repeat of each scenario, has Ginkgo run those that its filters
// select, and returns the finished run. Ginkgo allows that once in a process.
func (r *Runner) RunSpecs(t ginkgo.GinkgoTestingT, scenarios []catalogue.Selected) *result.Run {
	// With --parallel, those that look at the cluster as it was found go first, and those that must run alone go last.
	first, last := scenarios, []catalogue.Selected(nil)
	if r.session.Options.Parallel > 1 {
		first = slices.DeleteFunc(slices.Clone(scenarios), catalogue.Selected.Disruptive)
		last = slices.DeleteFunc(slices.Clone(scenarios), func(s catalogue.Selected) bool { return !s.Disruptive() })
		r.planned = slices.Concat(first, last)
	}
	ginkgo.BeforeSuite(r.start)
	ginkgo.Describe("", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		for _, selected := range first {
			r.register(selected)
		}
		if len(last) > 0 {
			ginkgo.It("the scenarios that can run side by side", func() {
				driver.HostPlain(func() { r.runSideBySide(r.session.Signals.Work, last) }, func(misuse error) {
					r.noteMisuse(misuse, slices.Collect(maps.Keys(r.inLanes))...)
				})
			})
		}
		for _, selected := range last {
			r.register(selected)
		}
	})
	suite, reporter := ginkgo.GinkgoConfiguration()
	// Each stage has a timeout; a suite's deadline would cut a diagnosis or a cleanup short.
	suite.Timeout = 0
	// A retry would hide the very races that the suite is for.
	suite.FlakeAttempts = 0
	ginkgo.RunSpecs(t, "nodelife", suite, reporter)
	return r.finish()
}

// register adds a spec for each repeat of a scenario.
func (r *Runner) register(selected catalogue.Selected) {
	s := &series{scenario: selected}
	for number := 1; number <= r.session.Options.MostRepeats(); number++ {
		ginkgo.It(r.session.Options.TestName(selected.Scenario), ginkgo.Label(selected.Labels()...), locate(selected.Run), func() {
			if r.inLanes[selected.ID] {
				ginkgo.Skip("it has run beside others")
			}
			if number == 1 {
				r.begin(s)
			}
			switch {
			case !s.over:
				r.runInMain(r.session.Signals.Work, s, number)
			case number == 1:
				endSpec(s.record)
			default:
				ginkgo.Skip("an earlier repeat ended the scenario")
			}
		})
	}
}

// runInMain runs one repeat as the current spec. The driver follows from the scenario's declaration and not from --parallel,
// so a scenario behaves in a serial run as it will in a lane.
func (r *Runner) runInMain(ctx context.Context, s *series, number int) {
	if s.scenario.NeedsAlone() != scenario.Nothing {
		driver.InSpec(func(d driver.Driver) { endSpec(newLife(r.main, s, number, d).live(ctx)) })
		return
	}
	var record result.Scenario
	driver.HostPlain(func() { record = newLife(r.main, s, number, &driver.Plain{}).live(ctx) }, func(misuse error) {
		r.noteMisuse(misuse, s.scenario.ID)
		endSpec(record)
	})
}

// noteMisuse keeps the scenarios that shared a spec from passing, since Ginkgo may have swallowed a failure of any of them.
func (r *Runner) noteMisuse(misuse error, scenarios ...string) {
	if misuse != nil {
		r.results.distrust(scenarios, r.session.Redactor.Clean(misuse.Error()))
	}
}

// endSpec gives Ginkgo the result of the current spec. If the spec has failed already, the
// result is attached to it, since a review may since have found that the product is not to blame.
func endSpec(record result.Scenario) {
	switch state := ginkgo.CurrentSpecReport().State; {
	case record.Result == result.Passed:
	case state.Is(types.SpecStateFailureStates | types.SpecStateSkipped):
		ginkgo.AddReportEntry(string(record.Result), record.Message)
	case record.Result == result.Skipped:
		ginkgo.Skip(record.Message)
	default:
		ginkgo.Fail(record.Message)
	}
}

// locate points Ginkgo's reports and --focus-file at the scenario's own file.
func locate(function any) types.CodeLocation {
	entry := reflect.ValueOf(function).Pointer()
	file, line := runtime.FuncForPC(entry).FileLine(entry)
	return types.CodeLocation{FileName: file, LineNumber: line}
}
