package timeline

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

// feed starts informers and collects what Start has to wait for.
type feed struct {
	timeline *Timeline
	unsynced sync.WaitGroup
	refused  context.CancelCauseFunc
}

// Start returns a timeline that already holds the cluster's state, and is kept current until ctx ends.
// The recorder may be nil.
func Start(ctx context.Context, c *cluster.Connection, recorder *recording.Recorder) (*Timeline, error) {
	t := New(state.New(c.Platform()))
	t.cluster.ServerTime, t.recorder = c.Now, recorder
	if _, err := t.start(ctx, c); err != nil {
		return nil, err
	}
	t.Update(store.OpenJournal)
	return t, nil
}

// Handler takes an event under the timeline's lock.
type Handler func(kind state.Kind, event store.Event)

// Follow is [Start] for a caller that keeps the state itself.
// The timeline then keeps nothing that grows, and only reports outages of the API and suspensions of the process.
func Follow(ctx context.Context, c *cluster.Connection, handle Handler) (*Timeline, error) {
	t := New(nil)
	t.handle = handle
	return t.start(ctx, c)
}

func (t *Timeline) start(ctx context.Context, c *cluster.Connection) (*Timeline, error) {
	// Broken watches are expected and accounted for; client-go need not log them.
	ctx = klog.NewContext(ctx, logr.Discard())
	syncing, refused := context.WithCancelCause(ctx)
	defer refused(nil)
	t.NoticeSuspensions(ctx)
	f := &feed{timeline: t, refused: refused}

	for _, resource := range store.Resources() {
		var choose chooser
		if resource.Group == machinev1.GroupName && c.Serves(clusterapi.Group) {
			choose = f.informOfClusterAPI(ctx, c, resource)
		}
		if !c.Serves(resource.Group) {
			continue
		}
		client, err := c.ListWatch(resource)
		if err != nil {
			return nil, err
		}
		f.inform(ctx, resource, client, resource.New(), &mirror{kind: resource.Name, choose: choose})
	}
	synced := make(chan struct{})
	go func() {
		f.unsynced.Wait()
		close(synced)
	}()
	select {
	case <-synced:
	case <-syncing.Done():
	}
	if err := context.Cause(syncing); err != nil {
		return nil, fmt.Errorf("reading the cluster's state: %w", err)
	}
	return t, nil
}

func (f *feed) inform(ctx context.Context, resource store.Resource, client *cache.ListWatch, like runtime.Object, store *mirror) {
	t, kind := f.timeline, string(resource.Name)
	store.timeline, store.objects = t, map[string]state.Object{}
	f.unsynced.Add(1)
	synced := sync.OnceFunc(f.unsynced.Done)
	store.replaced = func() {
		t.SetWatching(kind, true)
		synced()
	}
	ctx, stop := context.WithCancel(ctx)
	// doWithout ends the watch of a kind that only tells who made a change, if the user may not read it or the cluster lacks it.
	doWithout := func(err error) bool {
		unavailable := resource.Evidence && (apierrors.IsForbidden(err) || apierrors.IsNotFound(err))
		if unavailable {
			stop()
			t.SetWatching(kind, true)
		}
		return unavailable
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := client.ListWithContext(ctx, options)
			if doWithout(err) || (err != nil && ctx.Err() != nil) {
				return nil, err
			}
			if apierrors.IsNotFound(err) {
				// A hosted cluster serves some of a group's kinds and not others.
				return &metav1.List{}, nil
			}
			if err != nil {
				f.refused(err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			w, err := client.WatchWithContext(ctx, options)
			if doWithout(err) {
				return nil, err
			}
			// A watch that starts by sending every object is current only once it has.
			t.SetWatching(kind, apierrors.IsNotFound(err) || (err == nil && options.SendInitialEvents == nil))
			if err != nil {
				return nil, err
			}
			return trackedWatch{w, sync.OnceFunc(func() { t.SetWatching(kind, false) })}, nil
		},
	}
	// This is an informer's own engine. A whole informer would fix the back-off at up to a
	// minute, and leave a wait without news long after the API is back.
	reflector := cache.NewReflectorWithOptions(source, like, store, cache.ReflectorOptions{
		Name:    kind,
		Backoff: &wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.5, Jitter: 0.5, Cap: 500 * time.Millisecond, Steps: 10},
	})
	go func() {
		defer stop()
		defer synced()
		reflector.RunWithContext(ctx)
	}()
}

// trackedWatch reports its end, which the reflector marks by stopping it.
type trackedWatch struct {
	watch.Interface
	ended func()
}

func (w trackedWatch) Stop() {
	w.ended()
	w.Interface.Stop()
}
