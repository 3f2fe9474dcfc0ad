package attempt

import (
	"context"
	"runtime"
	"runtime/debug"
)

// stopped is the panic that ends the steps of a scenario that runs beside others. Ginkgo has room for one failure at a time, so it cannot be told.
type stopped struct {
	// err is nil for an assertion that was about the product.
	err     error
	message string
	file    string
	line    int
}

// AssertBeside has each failed Expect end the goroutine's own scenario, until a spec next calls [Attempt.Execute].
// Call it before any of the scenarios starts.
func AssertBeside() {
	useGomega(asserter{plainGomega, func(message string, err error, callerSkip int) {
		_, file, line, _ := runtime.Caller(callerSkip + 1)
		panic(stopped{err, message, file, line})
	}})
}

// ExecuteBeside runs the steps of a scenario that is no spec of its own, and returns why they did not pass.
func (a *Attempt) ExecuteBeside(steps func(context.Context)) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case stopped:
			if err = value.err; err == nil {
				err = a.failedAssertion(value.message, value.file, value.line)
			}
		default:
			err = panicked(value, string(debug.Stack()))
		}
	}()
	a.execute(steps)
	return nil
}
