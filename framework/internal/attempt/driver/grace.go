package driver

import (
	"context"
	"errors"
	"reflect"
	"time"
)

// pollGrace is how long a poll may outlast its Eventually.
const pollGrace = 5 * time.Second

var errPollUnanswered = errors.New("the last poll had not returned when Eventually timed out")

// withGrace returns a polled function's argument, with a later deadline if the argument is a context that has one.
// Gomega ends that context at Eventually's timeout. A request under way would then fail with an error of the network,
// and so turn a value that was wrong all along into "could not test".
func withGrace(argument reflect.Value) reflect.Value {
	if argument.Type() != reflect.TypeFor[context.Context]() || argument.IsNil() {
		return argument
	}
	ctx := argument.Interface().(context.Context)
	deadline, has := ctx.Deadline()
	if !has {
		return argument
	}
	later, cancel := context.WithDeadlineCause(context.WithoutCancel(ctx), deadline.Add(pollGrace), errPollUnanswered)
	context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
	return reflect.ValueOf(later)
}
