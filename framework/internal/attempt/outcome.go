package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
)

// Setup wraps what went wrong before the scenario got to its own claim.
type Setup struct {
	Doing string
	Err   error
}

func (s *Setup) Error() string { return fmt.Sprintf("could not %s: %v", s.Doing, s.Err) }

func (s *Setup) Unwrap() error { return s.Err }

// Interference is the error of a scenario that somebody else's act kept from being tested.
type Interference struct {
	Act premise.Act
	// Err is what the scenario saw of it, and may be nil.
	Err error
}

func (i *Interference) Error() string {
	message := fmt.Sprintf("%s\n\n  %s", i.Act.Cause, i.Act.Detail)
	if i.Err != nil {
		message += "\n\n" + i.Err.Error()
	}
	return message
}

func (i *Interference) Unwrap() error { return i.Err }

// untested marks an error of the suite's own as one that says nothing of the product.
type untested struct{ error }

func (u untested) Unwrap() error { return u.error }

// UntestedUnlessStuck prepares the error of a wait for a scenario's Expect.
// Unless the wait found the host at fault, it did not test.
func UntestedUnlessStuck(err error) error {
	if _, judged := errors.AsType[*wait.Failure](err); err == nil || judged {
		return err
	}
	return untested{err}
}

// decidesItself reports whether an error that an assertion failed on says by its type what the outcome is.
// That is so for the suite's own errors, and for those of the API and the network. Any other is the scenario's finding.
func decidesItself(err error) bool {
	var apiStatus apierrors.APIStatus
	return is[*wait.Failure](err) || is[untested](err) || is[*platform.SettingError](err) || Skips(err) ||
		errors.As(err, &apiStatus) || is[net.Error](err) || meta.IsNoMatchError(err) ||
		errors.Is(err, context.Canceled) || errors.Is(err, io.ErrUnexpectedEOF)
}

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// Skips reports whether an error means that the scenario does not apply.
func Skips(err error) bool { return is[*platform.NotApplicableError](err) }

// OutcomeOf blames the product only for a stage that it did not reach, or a failed assertion.
// An error of the API, the provider or the scenario's own setup means that it was not tested.
func OutcomeOf(err error) result.Outcome {
	failure, stuck := errors.AsType[*wait.Failure](err)
	switch {
	case err == nil:
		return result.Passed
	case Skips(err):
		return result.Skipped
	case is[*Setup](err), is[*Interference](err):
		return result.Inconclusive
	case is[*Assertion](err), stuck && !failure.Inconclusive:
		return result.Failed
	}
	return result.Inconclusive
}
