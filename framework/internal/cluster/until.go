package cluster

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// Lister is the part of a typed or dynamic client that following objects needs.
type Lister[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Until follows one object until done accepts it, passing nil while it does not exist.
// An informer would do, but backs off for up to half a minute after the API was away.
func Until[T, L runtime.Object](ctx context.Context, client Lister[L], name string, done func(T) bool) error {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	for {
		list, err := client.List(ctx, options)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return err
		}
		var current T
		if len(items) > 0 {
			current, _ = items[0].(T)
		}
		if done(current) {
			return nil
		}
		from := options
		if from.ResourceVersion, err = meta.NewAccessor().ResourceVersion(list); err != nil {
			return err
		}
		// However a watch fails or ends, listing again finds out what it missed.
		if changes, err := client.Watch(ctx, from); err == nil && follow(changes, done) {
			return nil
		}
		if err := Sleep(ctx, 250*time.Millisecond); err != nil {
			return err
		}
	}
}

func follow[T runtime.Object](changes watch.Interface, done func(T) bool) bool {
	defer changes.Stop()
	for event := range changes.ResultChan() {
		var current T
		switch event.Type {
		case watch.Added, watch.Modified:
			current, _ = event.Object.(T)
		case watch.Deleted:
		default:
			return false
		}
		if done(current) {
			return true
		}
	}
	return false
}

// Sleep pauses between two looks at something that cannot be watched.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// Elapsed is time.Since, and also counts the time for which a laptop slept, which the monotonic clock leaves out.
func Elapsed(since time.Time) time.Duration {
	return max(time.Since(since), time.Since(since.Round(0)))
}
