// Package poll waits for a provider to show a state.
package poll

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodelife/nodelife/framework/platform"
)

// Until asks at once and then ever less often, to stay inside the provider's rate limits.
// Only the context bounds it.
func Until(ctx context.Context, what string, done func(context.Context) (bool, error)) error {
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 10, Cap: 5 * time.Second}
	if err := backoff.DelayFunc().Until(ctx, true, true, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

// State waits until an instance is in the wanted state. One that vanishes instead ends the wait.
func State(ctx context.Context, inspector platform.Inspector, id string, want platform.State) error {
	return StateUnless(ctx, inspector, id, want, func(platform.Instance) error { return nil })
}

// StateUnless is [State], and also ends with the error that hopeless returns for any read of the instance.
func StateUnless(
	ctx context.Context, inspector platform.Inspector, id string, want platform.State, hopeless func(platform.Instance) error,
) error {
	return Until(ctx, fmt.Sprintf("%s to be %s", id, want), func(ctx context.Context) (bool, error) {
		instance, err := inspector.Instance(ctx, platform.Ref{ID: id})
		if err != nil {
			return false, err
		}
		if instance.State == platform.Gone && want != platform.Gone {
			return false, fmt.Errorf("it is gone (%s)", instance.Detail)
		}
		return instance.State == want, hopeless(instance)
	})
}
