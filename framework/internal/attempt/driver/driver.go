// Package driver runs a scenario's steps, and turns however they end into an error. It is all that the runner knows of how Ginkgo fails.
//
// Ginkgo runs one spec at a time, and ginkgo -p uses processes, which could not share the lease, the ledger or workers.
// So there are two drivers. [InSpec] gives a scenario a spec of its own, where all of Ginkgo works.
// [Plain] needs no spec, and serves every scenario that may run beside others, also when it happens to run alone.
package driver

import (
	"fmt"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/onsi/ginkgo/v2/types"
)

// Driver runs one repeat of a scenario's steps.
type Driver interface {
	// Run calls the steps, and returns why they did not pass.
	// That is the error given to Stop, a [*Failure], a skip or a panic.
	Run(steps func()) error
	// RunDeferred calls the cleanups that the steps have deferred, the last first, and returns the first failure. Call it after Run.
	RunDeferred() error
	// Steps returns what has been announced so far. It may be called from any goroutine.
	Steps() []Step

	// By, Defer and Stop are for the steps. Stop does not return.
	By(step string)
	Defer(cleanup func())
	Stop(err error)
}

// Step is one announcement of a scenario.
type Step struct {
	At   time.Time
	Text string
}

// Failure is a failed Expect, Eventually or Fail.
type Failure struct {
	Message string
	// Where is the file and the line of the call.
	Where string
	// FailedOn is the error that the assertion was given, if it was given one.
	FailedOn error
}

func (f *Failure) Error() string { return f.Where + ": " + f.Message }

func newFailure(message string, at types.CodeLocation) *Failure {
	return &Failure{Message: message, Where: where(at), FailedOn: errorBehind(message)}
}

func where(at types.CodeLocation) string {
	return fmt.Sprintf("%s:%d", filepath.Base(at.FileName), at.LineNumber)
}

// Catch calls code that may call a scenario's outside its steps, and turns a panic into an error.
func Catch(code func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicked(value, string(debug.Stack()))
		}
	}()
	return code()
}

func panicked(value any, stack string) error {
	return fmt.Errorf("the scenario or nodelife itself panicked, which is a bug in the suite\n\n%v\n%s", value, stack)
}
