// Package node has the suite's shared assertions, for any Ginkgo suite or Go test to call.
//
// A [Watcher] follows a cluster through one set of informers and changes nothing. Its waits
// return as soon as the answer is certain, and their errors name the stage, the node and the cause.
package node

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Target says which host to follow. Its Node need not exist yet.
type Target = state.Target

// Failure is the error of a wait that did not pass. Its fields are Stage, Node, Cause, and
// Inconclusive, which is true when the product is not to blame.
type Failure = wait.Failure

// Named follows whichever Node has that name.
func Named(name string) Target { return state.Named(name) }

// Existing follows a Node that is expected to keep its UID and address.
func Existing(node *corev1.Node) Target { return state.Existing(node) }

// Replacing follows the Node that takes the name of a deleted one.
func Replacing(old *corev1.Node) Target { return state.Replacing(old) }

// OfMachine follows the host of a Machine in openshift-machine-api, from its creation on.
func OfMachine(name string) Target { return state.OfMachine(name) }

// Joined returns the stages of a full member that can be judged from the API's objects alone.
func Joined() []stage.Stage { return check.JoinedStages() }

// Watcher is safe for concurrent use.
type Watcher struct {
	waiter wait.Waiter
	settle time.Duration
}

// Option changes a [Watcher]'s timing.
type Option func(*Watcher)

// WithTimeout sets how long a stage may be the first unmet one.
func WithTimeout(s stage.Stage, timeout time.Duration) Option {
	return func(w *Watcher) { w.waiter.Timeouts[s], w.waiter.MetalTimeouts[s] = timeout, timeout }
}

// WithSettle sets how long a wait's stages must hold together. The default is a minute.
func WithSettle(settle time.Duration) Option {
	return func(w *Watcher) { w.settle = settle }
}

// Watch follows the cluster until ctx ends. In Ginkgo, give it a context that outlives the
// setup node, and start it before the act that you want to see the effect of.
func Watch(ctx context.Context, config *rest.Config, options ...Option) (*Watcher, error) {
	c, err := cluster.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	line, err := timeline.Start(ctx, c, nil)
	if err != nil {
		return nil, err
	}
	timeouts := wait.DefaultTimeouts(facts.DefaultTraits(c.Platform()))
	base := Watcher{
		waiter: wait.Waiter{Timeline: line, Timeouts: timeouts, MetalTimeouts: wait.MetalTimeouts(nil)},
		settle: wait.DefaultSettle,
	}
	return base.With(options...), nil
}

// With returns a watcher on the same informers with other timing.
func (w *Watcher) With(options ...Option) *Watcher {
	changed := *w
	changed.waiter.Timeouts = maps.Clone(w.waiter.Timeouts)
	changed.waiter.MetalTimeouts = maps.Clone(w.waiter.MetalTimeouts)
	for _, option := range options {
		option(&changed)
	}
	return &changed
}

// Await waits until the stages hold together. It refuses those that take a pod on the node.
func (w *Watcher) Await(ctx context.Context, target Target, stages ...stage.Stage) error {
	for _, s := range stages {
		if _, err := stage.Parse(string(s)); err != nil {
			return err
		}
		if definition := check.DefinitionOf(s); definition.NeedsProbe {
			return fmt.Errorf("stage %s takes a probe, and a Watcher only reads", s)
		}
	}
	_, err := w.waiter.Await(ctx, wait.Request{Target: target, Checks: check.Strictly(stages...), Settle: w.settle})
	return err
}

// AwaitAnnotations waits until the Node's machine-config annotations say that it has its
// pool's config, and it and its Machine, if any, point at each other.
func (w *Watcher) AwaitAnnotations(ctx context.Context, target Target) error {
	return w.Await(ctx, target, stage.Registered, stage.MachineLink, stage.MachineConfig)
}

// AwaitCSRApproval waits until the host has its client certificate and no serving CSR is
// outstanding. Having no CSRs is fine for a Node: clusters sweep issued ones after an hour.
func (w *Watcher) AwaitCSRApproval(ctx context.Context, target Target) error {
	return w.Await(ctx, target, stage.Boot, stage.ClientCSR, stage.Registered, stage.ServingCSR)
}

// AwaitReady waits until the Node is initialised, Ready and schedulable.
func (w *Watcher) AwaitReady(ctx context.Context, target Target) error {
	return w.Await(ctx, target, stage.Registered, stage.CloudProvider, stage.Ready)
}
