package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
)

// PowerOff stops a disposable worker through its provider. The scenario must need [PowerSwitch].
func (w *Worker) PowerOff(ctx context.Context) {
	w.evictOthers(ctx)
	w.env.askReboot(w.target, "stop the host")
	w.power(ctx, "stop", platform.Stopped, platform.PowerSwitch.Stop)
}

// PowerOn starts a worker that [Worker.PowerOff] has stopped.
func (w *Worker) PowerOn(ctx context.Context) {
	w.power(ctx, "start", platform.Running, platform.PowerSwitch.Start)
}

func (w *Worker) power(
	ctx context.Context, verb string, want platform.State, set func(platform.PowerSwitch, context.Context, platform.Ref) error,
) {
	w.actOnDisposable(ctx, verb+" the host", fmt.Sprintf("had the provider %s %s", verb, w.Name()), func() error {
		ctx, cancel := context.WithTimeout(ctx, w.env.client.TimeoutsOf(w.Host())[stage.Instance])
		defer cancel()
		if managed, ok := w.env.Adapter().(platform.ManagedPower); ok && w.byHand == nil {
			switch object, err := managed.PowerObject(ctx, w.ref()); {
			case err != nil:
				return err
			case object != nil:
				return w.setOnline(ctx, object, want)
			}
		}
		provider, ok := w.env.Adapter().(platform.PowerSwitch)
		if !ok {
			return errors.New("the platform's adapter has no power switch: the scenario must need scenario.PowerSwitch")
		}
		return set(provider, ctx, w.ref())
	})
}

// setOnline returns when the host's operator reports the state. Nothing needs restoring: deleting the worker's Machine sets the field anew.
func (w *Worker) setOnline(ctx context.Context, object *unstructured.Unstructured, want platform.State) error {
	resource, err := w.env.prepare(ctx, object)
	if err != nil {
		return err
	}
	inspector, err := w.env.client.Provider(ctx)
	if err != nil {
		return err
	}
	if err := w.env.client.PatchOwn(ctx, w.env.scenario.ID, change.Edit{Resource: resource, Object: object, Change: func() {
		_ = unstructured.SetNestedField(object.Object, want == platform.Running, "spec", "online") // A stored spec is always an object.
	}}); err != nil {
		return err
	}
	if err := wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(ctx context.Context) (bool, error) {
		instance, err := inspector.Instance(ctx, w.ref())
		return instance.State == want, err
	}); err != nil {
		return fmt.Errorf("waiting for %s %s to be %s: %w", object.GetKind(), object.GetName(), want, err)
	}
	return nil
}
