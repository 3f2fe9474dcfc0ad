package timeline

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/state"
)

type object interface {
	runtime.Object
	metav1.Object
}

// feed starts informers and collects what Start has to wait for.
type feed struct {
	timeline *Timeline
	unsynced sync.WaitGroup
	refused  context.CancelCauseFunc
}

// Start returns a timeline that already holds the cluster's state, and is kept current until ctx ends.
func Start(ctx context.Context, c *cluster.Cluster) (*Timeline, error) {
	// Broken watches are expected and accounted for; client-go need not log them.
	ctx = klog.NewContext(ctx, logr.Discard())
	syncing, refused := context.WithCancelCause(ctx)
	defer refused(nil)
	t := New(state.New(c.Platform()))
	t.cluster.ServerTime = c.Now
	t.NoticeSuspensions(ctx)
	f := &feed{timeline: t, refused: refused}

	inform(ctx, f, "Node", c.Kube.CoreV1().Nodes(), "", &corev1.Node{}, t.node)
	inform(ctx, f, "CSR", c.Kube.CertificatesV1().CertificateSigningRequests(), "", &certificatesv1.CertificateSigningRequest{}, t.csr)
	inform(ctx, f, "ClusterOperator", c.OpenShift.ClusterOperators(), "metadata.name=machine-config", &configv1.ClusterOperator{}, t.operator)
	if c.Serves(machinev1.GroupName) {
		inform(ctx, f, "Machine", c.MachineAPI.Machines(cluster.MachineNamespace), "", &machinev1.Machine{}, t.machine)
	}
	if c.Serves(mcfgv1.GroupName) {
		inform(ctx, f, "MachineConfigPool", c.MCO.MachineConfigPools(), "", &mcfgv1.MachineConfigPool{}, t.pool)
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

func inform[T object, L runtime.Object](ctx context.Context, f *feed, kind string, client cluster.Lister[L], fields string, example T, apply func(_ T, gone bool)) {
	t := f.timeline
	store := &mirror[T]{timeline: t, apply: apply, objects: map[string]T{}}
	f.unsynced.Add(1)
	synced := sync.OnceFunc(f.unsynced.Done)
	store.replaced = func() {
		t.SetWatching(kind, true)
		synced()
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = fields
			list, err := client.List(ctx, options)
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
			options.FieldSelector = fields
			w, err := client.Watch(ctx, options)
			// A watch that starts by sending every object is current only once it has.
			t.SetWatching(kind, apierrors.IsNotFound(err) || (err == nil && options.SendInitialEvents == nil))
			if err != nil {
				return nil, err
			}
			return trackedWatch{w, sync.OnceFunc(func() { t.SetWatching(kind, false) })}, nil
		},
	}
	// This is an informer's own engine. A whole informer would fix the back-off at up to a
	// minute, and leave a wait blind long after the API is back.
	reflector := cache.NewReflectorWithOptions(source, example, store, cache.ReflectorOptions{
		Name: kind, Backoff: &wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.5, Jitter: 0.5, Cap: 500 * time.Millisecond, Steps: 10},
	})
	go func() {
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
