package run

import (
	"reflect"
	"runtime"
	"slices"

	"github.com/onsi/ginkgo/v2"
	ginkgotypes "github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/result"
)

// RunSpecs registers a spec for each repeat of each scenario, has Ginkgo run those that its filters
// select, and returns the finished run. Ginkgo allows that once in a process.
func (r *Runner) RunSpecs(t ginkgo.GinkgoTestingT, scenarios []Selected) *result.Run {
	// With --parallel, those that look at the cluster as it was found go first, and those that must run alone go last.
	first, last := scenarios, []Selected(nil)
	if r.options.Parallel > 1 {
		first = slices.DeleteFunc(slices.Clone(scenarios), Selected.Disruptive)
		last = slices.DeleteFunc(slices.Clone(scenarios), func(s Selected) bool { return !s.Disruptive() })
		r.planned = slices.Concat(first, last)
	}
	ginkgo.BeforeSuite(r.start)
	ginkgo.Describe("", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		var current *repeat
		ginkgo.BeforeEach(func() { current = nil })
		ginkgo.JustAfterEach(func() {
			if current != nil && current.attempt != nil {
				current.reviewSpec()
			}
		})
		for _, selected := range first {
			r.register(selected, &current)
		}
		if len(last) > 0 {
			ginkgo.It("the scenarios that can run side by side", func() { r.overlap(last) })
		}
		for _, selected := range last {
			r.register(selected, &current)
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

// register adds a spec for each repeat of a scenario. A spec that runs sets current.
func (r *Runner) register(selected Selected, current **repeat) {
	s := &series{Selected: selected}
	for number := 1; number <= r.options.Repeat; number++ {
		ginkgo.It(s.TestName(), ginkgo.Label(s.Labels()...), locate(s.Run), func() {
			if r.overlapped[s.ID] {
				ginkgo.Skip("it has run beside others")
			}
			if number == 1 {
				r.begin(s)
			}
			switch {
			case !s.over:
				*current = r.main.newRepeat(s, number)
				(*current).startSpec()
			case number == 1:
				endSpec(s.record)
			default:
				ginkgo.Skip("an earlier repeat ended the scenario")
			}
		})
	}
}

func (p *repeat) startSpec() {
	if p.open() {
		ginkgo.DeferCleanup(p.finishSpec) // The first to be registered is the last to run.
		p.attempt.Execute(p.steps)
	}
}

func (p *repeat) reviewSpec() { p.review(p.attempt.Err(ginkgo.CurrentSpecReport())) }

func (p *repeat) finishSpec() {
	if p.once.Result == result.Passed && ginkgo.CurrentSpecReport().Failed() { // One of the scenario's own cleanups has failed.
		p.reviewSpec()
	}
	p.finish()
}

// endSpec gives Ginkgo the result of the current spec. If the spec has failed already, the
// result is attached to it, since a review may since have found that the product is not to blame.
func endSpec(once result.Scenario) {
	switch state := ginkgo.CurrentSpecReport().State; {
	case once.Result == result.Passed:
	case state.Is(ginkgotypes.SpecStateFailureStates | ginkgotypes.SpecStateSkipped):
		ginkgo.AddReportEntry(string(once.Result), once.Message)
	case once.Result == result.Skipped:
		ginkgo.Skip(once.Message)
	default:
		ginkgo.Fail(once.Message)
	}
}

// locate points Ginkgo's reports and --focus-file at the scenario's own file.
func locate(function any) ginkgotypes.CodeLocation {
	entry := reflect.ValueOf(function).Pointer()
	file, line := runtime.FuncForPC(entry).FileLine(entry)
	return ginkgotypes.CodeLocation{FileName: file, LineNumber: line}
}
