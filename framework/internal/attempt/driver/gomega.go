package driver

import (
	"cmp"
	"reflect"
	"sync"

	"github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
)

// plainGomega is the one that the package's Expect and Eventually use by default.
var plainGomega = gomega.Default

// failedOn holds, by its message, the error that an assertion has last failed on. Gomega gives its fail handler
// only text, from which an error of the API could not be told from a regression.
var failedOn sync.Map

func errorBehind(message string) error {
	value, _ := failedOn.Load(message)
	err, _ := value.(error)
	return err
}

// useGomega has the package's Expect and Eventually fill failedOn, and then call a handler.
func useGomega(handler gomegatypes.GomegaFailHandler) {
	gomega.Default = asserter{plainGomega}
	gomega.RegisterFailHandler(handler)
}

// Fail fails the scenario of the calling goroutine as an Expect would. It is reported callerSkip frames above the caller.
func Fail(message string, callerSkip int) {
	// Failing through the plain Gomega keeps InterceptGomegaFailure working.
	plainGomega.ExpectWithOffset(callerSkip+1, nil).To(failWith(message))
}

// asserter gives each assertion a handler of its own, which knows the assertion's error.
type asserter struct{ gomegatypes.Gomega }

// Inner is how Gomega finds its own settings behind a wrapper.
func (g asserter) Inner() gomegatypes.Gomega { return g.Gomega }

// holding returns a Gomega for one assertion. If that fails, cause returns the error that it failed on, or nil.
func (g asserter) holding(cause func() error) gomegatypes.Gomega {
	return gomega.NewGomega(func(message string, callerSkip ...int) {
		failedOn.Store(message, cause())
		Fail(message, callerSkip[0]+1)
	})
}

func (g asserter) Expect(actual any, extra ...any) gomegatypes.Assertion {
	return g.ExpectWithOffset(0, actual, extra...)
}

func (g asserter) Ω(actual any, extra ...any) gomegatypes.Assertion {
	return g.Expect(actual, extra...)
}

func (g asserter) ExpectWithOffset(offset int, actual any, extra ...any) gomegatypes.Assertion {
	given := func() error { return errorAmong(append([]any{actual}, extra...)...) }
	return g.holding(given).ExpectWithOffset(offset, actual, extra...)
}

func (g asserter) Eventually(actual any, args ...any) gomegatypes.AsyncAssertion {
	return g.EventuallyWithOffset(0, actual, args...)
}

func (g asserter) EventuallyWithOffset(offset int, actual any, args ...any) gomegatypes.AsyncAssertion {
	last, all := watchPolls(actual, args)
	return g.holding(last).EventuallyWithOffset(offset, all[0], all[1:]...)
}

func (g asserter) Consistently(actual any, args ...any) gomegatypes.AsyncAssertion {
	return g.ConsistentlyWithOffset(0, actual, args...)
}

func (g asserter) ConsistentlyWithOffset(offset int, actual any, args ...any) gomegatypes.AsyncAssertion {
	last, all := watchPolls(actual, args)
	return g.holding(last).ConsistentlyWithOffset(offset, all[0], all[1:]...)
}

// watchPolls wraps the function among an asynchronous assertion's arguments, so that last returns the error of its latest poll.
func watchPolls(actual any, args []any) (last func() error, wrapped []any) {
	var latest error
	wrapped = append([]any{actual}, args...)
	for i, arg := range wrapped {
		poll := reflect.ValueOf(arg)
		if poll.Kind() != reflect.Func {
			continue
		}
		call := poll.Call
		if poll.Type().IsVariadic() {
			call = poll.CallSlice
		}
		wrapped[i] = reflect.MakeFunc(poll.Type(), func(in []reflect.Value) []reflect.Value {
			latest = nil
			if len(in) > 0 && in[0].Type() == reflect.TypeFor[gomegatypes.Gomega]() {
				in[0] = reflect.ValueOf(noting{in[0].Interface().(gomegatypes.Gomega), &latest})
			}
			for i := range in {
				in[i] = withGrace(in[i])
			}
			out := call(in)
			latest = nil // Each Expect within the poll has passed.
			for _, value := range out {
				latest = cmp.Or(latest, errorAmong(value.Interface()))
			}
			return out
		}).Interface()
	}
	return func() error { return latest }, wrapped
}

// noting is the Gomega that a polled function is given. It notes the error in each assertion, as the last one is the one that failed.
type noting struct {
	gomegatypes.Gomega
	latest *error
}

func (n noting) Expect(actual any, extra ...any) gomegatypes.Assertion {
	return n.ExpectWithOffset(0, actual, extra...)
}

func (n noting) Ω(actual any, extra ...any) gomegatypes.Assertion { return n.Expect(actual, extra...) }

func (n noting) ExpectWithOffset(offset int, actual any, extra ...any) gomegatypes.Assertion {
	*n.latest = errorAmong(append([]any{actual}, extra...)...)
	return n.Gomega.ExpectWithOffset(offset, actual, extra...)
}

func errorAmong(values ...any) error {
	for _, value := range values {
		if err, ok := value.(error); ok {
			return err
		}
	}
	return nil
}

// failWith is a matcher that fails with exactly that message.
type failWith string

func (failWith) Match(any) (bool, error)            { return false, nil }
func (m failWith) FailureMessage(any) string        { return string(m) }
func (m failWith) NegatedFailureMessage(any) string { return string(m) }
