package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Premise is something that a scenario's verdict takes for granted, and that somebody else could change.
// The suite knows the general ones, such as other people's cordons, hooks and budgets. A scenario adds those about its own objects.
type Premise struct {
	// Act says what somebody else would have done. It becomes the cause, and so holds no names or times.
	Act string
	// Code names the act as that of a [check.Fault] does. It may be empty.
	Code string
	// Stages are those at which the act could make the scenario fail.
	Stages []stage.Stage
	// Evidence returns what shows that the act happened, or "". It must rest on something that the product does not do.
	// It is asked only after a failure, about the host that failed. That host is empty if no wait failed.
	Evidence func(ctx context.Context, failed state.Host) (string, error)
}

// Assume makes a failure "could not test" if the premise turns out to be broken. The function that it returns takes the premise back.
func (e *Env) Assume(p Premise) (release func()) {
	return e.attempt.Rely(func(ctx context.Context, f attempt.Failed) (*premise.Act, error) {
		if !f.At(p.Stages...) {
			return nil, nil
		}
		evidence, err := p.Evidence(ctx, f.Host)
		if evidence == "" {
			return nil, err
		}
		return &premise.Act{Fault: check.NewFault(p.Code, p.Act), Detail: evidence}, nil
	})
}

// AssumeUnchanged is the premise that nobody deletes or pauses an object that the scenario has created, or changes its spec.
// It covers failures at those stages, until the scenario itself patches or deletes the object.
// Do not use it for an object that the product may rightly change.
func (e *Env) AssumeUnchanged(object state.Object, stages ...stage.Stage) {
	made := object.DeepCopyObject().(state.Object)
	e.unchanged[made.GetUID()] = e.attempt.Rely(func(ctx context.Context, f attempt.Failed) (*premise.Act, error) {
		if !f.At(stages...) {
			return nil, nil
		}
		kind, name := made.GetObjectKind().GroupVersionKind().Kind, made.GetName()
		now := made.DeepCopyObject().(state.Object)
		err := e.Get(ctx, now)
		if cluster.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if apierrors.IsNotFound(err) || now.GetUID() != made.GetUID() || now.GetDeletionTimestamp() != nil {
			deleted := check.NewFault("object-deleted-by-others", "somebody else deleted the scenario's "+kind)
			return premise.Actf(deleted, "%s %s", kind, name), nil
		}
		was, wasErr := intentOf(made)
		is, isErr := intentOf(now)
		if err := errors.Join(wasErr, isErr); err != nil || equality.Semantic.DeepEqual(was, is) {
			return nil, err
		}
		if changedByProduct(now, was, is) {
			return nil, nil
		}
		changed := check.NewFault("object-changed-by-others", "somebody else changed or paused the scenario's "+kind)
		return premise.Actf(changed, "%s %s is not as it was made", kind, name), nil
	})
}

// changedByProduct reports whether managed fields trace a difference to the product, and none to anybody else.
func changedByProduct(now state.Object, was, is intent) bool {
	var writers []state.Writer
	if is.Paused != was.Paused {
		writers = state.WritersOf(now, "f:metadata", "f:annotations", "f:"+facts.HealthCheckPaused)
	}
	for field, value := range is.Spec {
		if !equality.Semantic.DeepEqual(was.Spec[field], value) {
			writers = append(writers, state.WritersOf(now, "f:spec", "f:"+field)...)
		}
	}
	return slices.ContainsFunc(writers, state.Writer.IsProduct) && !slices.ContainsFunc(writers, state.Writer.IsStranger)
}

// intent is what an object's creator decides.
type intent struct {
	Spec   map[string]any
	Paused bool
}

func intentOf(object state.Object) (intent, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return intent{}, fmt.Errorf("encoding %s: %w", object.GetName(), err)
	}
	spec, _, _ := unstructured.NestedMap(fields, "spec")
	// In a pool, the controller keeps the rendered config there, and writes the default of paused back.
	delete(spec, "configuration")
	if spec["paused"] == false {
		delete(spec, "paused")
	}
	_, paused := object.GetAnnotations()[facts.HealthCheckPaused]
	return intent{spec, paused}, nil
}
