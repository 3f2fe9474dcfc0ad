// Package suite makes Ginkgo specs of scenarios, for the command and for go test alike.
package suite

import (
	"reflect"
	"runtime"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/internal/result"
	"github.com/nodelife/nodelife/internal/runner"
)

// Run registers a spec for each scenario, has Ginkgo run those that its filters select, and
// returns the finished run. Ginkgo allows that once in a process.
func Run(t ginkgo.GinkgoTestingT, r *runner.Runner, scenarios []runner.Selected) *result.Run {
	ginkgo.BeforeSuite(r.Start)
	// The runner does its own cleanup, under a context of its own: Ginkgo's is skipped on a
	// second signal, and cut short by the first.
	ginkgo.Describe("", ginkgo.Ordered, ginkgo.ContinueOnFailure, func() {
		for _, selected := range scenarios {
			ginkgo.It(selected.TestName(), ginkgo.Label(selected.Labels()...), locate(selected.Run), func() {
				switch record := r.Run(selected); record.Result {
				case result.Passed:
				case result.Skipped:
					ginkgo.Skip(record.Message)
				default:
					ginkgo.Fail(record.Message)
				}
			})
		}
	})
	suite, reporter := ginkgo.GinkgoConfiguration()
	// Each stage has a budget; a suite's deadline would cut a diagnosis or a cleanup short.
	suite.Timeout = 0
	// A retry would hide the very races that the suite is for.
	suite.FlakeAttempts = 0
	ginkgo.RunSpecs(t, "nodelife", suite, reporter)
	return r.Finish()
}

// locate points Ginkgo's reports and --focus-file at the scenario's own file.
func locate(function any) types.CodeLocation {
	entry := reflect.ValueOf(function).Pointer()
	file, line := runtime.FuncForPC(entry).FileLine(entry)
	return types.CodeLocation{FileName: file, LineNumber: line}
}
