package run

import (
	"reflect"
	"runtime"

	"github.com/onsi/ginkgo/v2"
	ginkgotypes "github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/result"
)

// RunSpecs registers a spec for each repeat of each scenario, has Ginkgo run those that its filters
// select, and returns the finished run. Ginkgo allows that once in a process.
func (r *Runner) RunSpecs(t ginkgo.GinkgoTestingT, scenarios []Selected) *result.Run {
	ginkgo.BeforeSuite(r.start)
	ginkgo.Describe("", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		var current *repeat
		ginkgo.JustAfterEach(func() {
			if current != nil {
				current.review()
			}
		})
		for _, selected := range scenarios {
			s := &series{Selected: selected}
			for number := 1; number <= r.options.Repeat; number++ {
				ginkgo.It(s.TestName(), ginkgo.Label(s.Labels()...), locate(s.Run), func() {
					if current = nil; number == 1 {
						r.begin(s)
					}
					switch {
					case !s.over:
						current = r.newRepeat(s, number)
						current.start()
					case number == 1:
						endSpec(s.record)
					default:
						ginkgo.Skip("an earlier repeat ended the scenario")
					}
				})
			}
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
