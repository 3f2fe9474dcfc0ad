package kube

import (
	"context"
	"fmt"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/jitter"
)

// Loop is a controller. Unlike controller-runtime's it can put off its reaction to
// a change, as the machine-config controllers do, and it needs no manager.
type Loop struct {
	Name string
	// Watch lists the kinds whose changes call Sync.
	Watch []client.Object
	// PerObject calls Sync with each changed object's name, several at a time.
	// Otherwise all changes share one call, with an empty name.
	PerObject bool
	// Delay passes between a change and Sync.
	Delay time.Duration
	// A failed Sync is repeated after a pause that doubles from MinBackoff to MaxBackoff.
	MinBackoff, MaxBackoff time.Duration
	Sync                   func(ctx context.Context, name string) error
}

// Start runs the loop in the background until ctx ends.
func (l Loop) Start(ctx context.Context, informers cache.Informers) error {
	queue := workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](l.MinBackoff, l.MaxBackoff))
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(object any) {
		var name toolscache.ObjectName
		if l.PerObject {
			name, _ = toolscache.DeletionHandlingObjectToName(object) // informers hold only named objects
		}
		queue.AddAfter(name.Name, jitter.Add(l.Delay))
	}
	for _, kind := range l.Watch {
		informer, err := informers.GetInformer(ctx, kind)
		var handler toolscache.ResourceEventHandlerRegistration
		if err == nil {
			handler, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
				AddFunc: enqueue, DeleteFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) },
			})
		}
		if err != nil {
			return fmt.Errorf("%s: watching %T: %w", l.Name, kind, err)
		}
		context.AfterFunc(ctx, func() { _ = informer.RemoveEventHandler(handler) }) // It fails only for another informer's handler.
	}
	const workers = 10 // the queue never hands one name to two of them
	for range workers {
		go l.work(ctx, queue)
	}
	return nil
}

func (l Loop) work(ctx context.Context, queue workqueue.TypedRateLimitingInterface[string]) {
	for {
		name, stopped := queue.Get()
		if stopped || ctx.Err() != nil {
			return
		}
		if err := l.Sync(ctx, name); err != nil {
			klog.ErrorS(err, "Reconciler error", "controller", l.Name, "name", name)
			queue.AddRateLimited(name)
		} else {
			queue.Forget(name)
		}
		queue.Done(name)
	}
}

// StartCache runs a cache in the background until ctx ends, and returns once it can be read.
func StartCache(ctx context.Context, c cache.Cache) error {
	go func() {
		if err := c.Start(ctx); err != nil {
			klog.ErrorS(err, "The cache stopped")
		}
	}()
	if !c.WaitForCacheSync(ctx) {
		return fmt.Errorf("starting informers: %w", context.Cause(ctx))
	}
	return nil
}
