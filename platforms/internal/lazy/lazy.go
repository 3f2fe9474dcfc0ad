// Package lazy builds a client when it is first needed.
package lazy

import (
	"context"
	"sync"
)

// Value holds what was built. Unlike sync.OnceValues it forgets a failure, so that
// one cancelled call or dropped connection does not spoil the cleanup that follows.
type Value[T any] struct {
	mu    sync.Mutex
	value *T
}

// Get returns the value, building it if no earlier call has.
func (v *Value[T]) Get(ctx context.Context, build func(context.Context) (*T, error)) (*T, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.value == nil {
		value, err := build(ctx)
		if err != nil {
			return nil, err
		}
		v.value = value
	}
	return v.value, nil
}
