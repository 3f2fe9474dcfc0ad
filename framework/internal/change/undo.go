package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// UndoOrder returns entries as they are undone: newest first, with four exceptions. A restarted controller is awaited first,
// as the rest may need it. A pool and its config go after every worker, as a node that outlived them would degrade the worker pool. Health
// checks resume once every node is back or gone. The namespace, which undoing may need, goes last.
func UndoOrder(entries []ledger.Entry) []ledger.Entry {
	rank := func(entry ledger.Entry) int {
		switch {
		case entry.Controller != nil:
			return -1
		case isPoolOrConfig(entry):
			return 1
		case entry.HealthCheck != nil, entry.NodeHealthCheck != nil:
			return 2
		case entry.Namespace != nil:
			return 3
		}
		return 0
	}
	ordered := slices.Clone(entries)
	slices.Reverse(ordered)
	slices.SortStableFunc(ordered, func(a, b ledger.Entry) int { return rank(a) - rank(b) })
	return ordered
}

func isPoolOrConfig(entry ledger.Entry) bool {
	return entry.Object != nil && entry.Object.Group == mcfgv1.GroupName
}

// UndoAll undoes entries, calling starting before each. One that fails stays open and does not stop
// the rest, except that a pool and its config stay for as long as an added worker does.
func (c *Client) UndoAll(ctx context.Context, entries []ledger.Entry, starting func(ledger.Entry)) error {
	var errs []error
	var acts []int
	var workerStays bool
	for _, entry := range UndoOrder(entries) {
		if ctx.Err() != nil {
			return errors.Join(append(errs, context.Cause(ctx))...)
		}
		if entry.Act != nil {
			acts = append(acts, entry.ID)
			continue
		}
		if workerStays && isPoolOrConfig(entry) {
			errs = append(errs, fmt.Errorf("%s: it stays until the added workers have gone", entry))
			continue
		}
		starting(entry)
		if err := c.Undo(ctx, entry); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", entry, err))
			workerStays = workerStays || entry.MachineSet != nil || entry.Host != nil
		}
	}
	if len(acts) > 0 {
		errs = append(errs, c.Ledger.Close(ctx, acts...))
	}
	return errors.Join(errs...)
}

// Undo undoes an entry, and closes it once the thing is seen gone or restored.
func (c *Client) Undo(ctx context.Context, entry ledger.Entry) error {
	var err error
	switch {
	case entry.Namespace != nil:
		err = c.undoNamespace(ctx, entry)
	case entry.MachineSet != nil:
		err = c.undoMachineSet(ctx, entry)
	case entry.Host != nil:
		err = c.undoHost(ctx, entry)
	case entry.Object != nil:
		err = c.undoObject(ctx, entry)
	case entry.Patch != nil:
		err = c.undoPatch(ctx, entry.Patch)
	case entry.Worker != nil:
		err = c.undoWorker(ctx, entry.Worker)
	case entry.HealthCheck != nil, entry.NodeHealthCheck != nil:
		return c.undoPause(ctx, entry)
	case entry.Restart != nil:
		err = c.undoRestart(ctx, entry)
	case entry.Controller != nil:
		err = c.undoController(ctx, entry.Controller)
	default:
		err = errors.New("use a newer nodelife")
	}
	if err != nil {
		return err
	}
	return c.Ledger.Close(ctx, entry.ID)
}

func ours(object metav1.Object, entry ledger.Entry) bool {
	return object.GetLabels()[state.MarkLabel] == entry.Run
}

// bounded gives the timeout of the removed stage to a step that waits for no stage, and so has no timeout of its own.
func (c *Client) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return within(ctx, c.Timeouts[stage.Removed])
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was not done after %s", limit))
}
