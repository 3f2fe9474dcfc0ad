package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// LeaseName is the Lease's name in the default namespace.
	LeaseName = facts.LeaseName

	duration   = time.Minute
	renewEvery = 5 * time.Second
	// trustedFor is how long after a renewal nobody can have taken the lease, with half of the duration to spare.
	trustedFor        = duration / 2
	processAnnotation = state.Domain + "/process"
)

// ErrLeaseLost means that another process took the lease while this one was out of touch.
var ErrLeaseLost = errors.New("another nodelife took over the cluster's lease, or somebody deleted it")

// Lease is a held lease.
type Lease struct {
	client coordinationclient.LeaseInterface
	holder string
	stop   context.CancelFunc
	done   chan struct{}

	// renewing lets one renewal at a time use held.
	renewing *semaphore.Weighted
	held     *coordinationv1.Lease
	// renewed is when the last renewal that succeeded was sent.
	renewed atomic.Pointer[time.Time]
	isLost  atomic.Bool
	onLost  func()
}

// LeaseHolder describes who has a lease.
func LeaseHolder(lease *coordinationv1.Lease) string {
	holder := ptr.Deref(lease.Spec.HolderIdentity, "someone")
	if since := lease.Spec.AcquireTime; since != nil {
		holder += ", since " + since.UTC().Format(time.RFC3339)
	}
	return holder
}

// HolderHasExited is true only if the lease's holder ran on this machine and is certainly gone.
func HolderHasExited(lease *coordinationv1.Lease) bool {
	return hasExited(lease.Annotations[processAnnotation])
}

// AcquireLease takes the lease, or says who has it. It calls waiting if it has to watch whether a
// holder is alive, and lost if the lease is later taken away.
func AcquireLease(ctx context.Context, client coordinationclient.LeaseInterface, waiting func(holder string), lost func()) (*Lease, error) {
	l := &Lease{client: client, holder: identity(), done: make(chan struct{}), renewing: semaphore.NewWeighted(1), onLost: lost}
	l.renewed.Store(new(time.Now()))
	var err error
	if l.held, err = l.take(ctx, waiting); err != nil {
		return nil, err
	}
	// The lease has to outlast an interruption, since cleanup follows.
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go l.keep(ctx)
	return l, nil
}

func (l *Lease) ours(lease *coordinationv1.Lease) bool {
	return ptr.Deref(lease.Spec.HolderIdentity, "") == l.holder
}

// take acquires the Lease. It tells a live holder by watching for a renewal, and so trusts neither the holder's clock nor ours.
func (l *Lease) take(ctx context.Context, waiting func(string)) (*coordinationv1.Lease, error) {
	now := metav1.NowMicro()
	claim := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: LeaseName, Annotations: map[string]string{processAnnotation: thisProcess()}},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &l.holder, LeaseDurationSeconds: new(int32(duration.Seconds())), AcquireTime: &now, RenewTime: &now,
		},
	}
	var watchedVersion string
	var expiry time.Time
	for {
		current, err := l.client.Get(ctx, LeaseName, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			claim.ResourceVersion = ""
			current, err = l.client.Create(ctx, claim, metav1.CreateOptions{})
		case err != nil || l.ours(current):
		case watchedVersion != "" && current.ResourceVersion != watchedVersion:
			return nil, fmt.Errorf("another nodelife is using this cluster: %s", LeaseHolder(current))
		case HolderHasExited(current) || (watchedVersion != "" && time.Now().After(expiry)):
			claim.ResourceVersion = current.ResourceVersion
			current, err = l.client.Update(ctx, claim, metav1.UpdateOptions{})
		default:
			if watchedVersion == "" {
				watchedVersion, expiry = current.ResourceVersion, time.Now().Add(duration)
				waiting(LeaseHolder(current))
			}
			if err := cluster.Sleep(ctx, time.Second); err != nil {
				return nil, err
			}
			continue
		}
		if err == nil {
			return current, nil
		}
		if !apierrors.IsAlreadyExists(err) && !apierrors.IsConflict(err) {
			return nil, fmt.Errorf("taking Lease default/%s: %w", LeaseName, err)
		}
	}
}

// keep renews the Lease until ctx ends. It never gives up during an outage: while the API is down, nobody else can take the Lease.
func (l *Lease) keep(ctx context.Context) {
	defer close(l.done)
	for cluster.Sleep(ctx, renewEvery) == nil {
		if errors.Is(l.renew(ctx), ErrLeaseLost) {
			return
		}
	}
}

// Confirm returns nil only while the lease is certainly held. A process that has been suspended
// would otherwise go on writing until its next renewal told it of the new holder.
func (l *Lease) Confirm(ctx context.Context) error {
	for l.isLost.Load() || cluster.Elapsed(*l.renewed.Load()) > trustedFor {
		if err := l.renew(ctx); err != nil {
			return err
		}
	}
	return nil
}

// renew makes one attempt. It may succeed without having renewed, when it had to read the lease afresh.
func (l *Lease) renew(ctx context.Context) error {
	if err := l.renewing.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer l.renewing.Release(1)
	if l.isLost.Load() {
		return ErrLeaseLost
	}
	sent := time.Now()
	l.held.Spec.RenewTime = new(metav1.NewMicroTime(sent))
	current, err := l.client.Update(ctx, l.held, metav1.UpdateOptions{})
	if err == nil {
		l.renewed.Store(&sent)
	} else if apierrors.IsConflict(err) {
		current, err = l.client.Get(ctx, LeaseName, metav1.GetOptions{})
	}
	switch {
	case apierrors.IsNotFound(err), err == nil && !l.ours(current):
		l.isLost.Store(true)
		l.onLost()
		return ErrLeaseLost
	case err != nil:
		return fmt.Errorf("renewing Lease default/%s: %w", LeaseName, err)
	}
	l.held = current
	return nil
}

// Release deletes the lease if it is still ours.
func (l *Lease) Release(ctx context.Context) error {
	l.stop()
	<-l.done
	current, err := l.client.Get(ctx, LeaseName, metav1.GetOptions{})
	if err == nil && l.ours(current) {
		err = cluster.DeleteExactly(ctx, current, l.client.Delete)
	}
	if err = cluster.IgnoreNotFound(err); err != nil {
		return fmt.Errorf("releasing Lease default/%s, which expires by itself: %w", LeaseName, err)
	}
	return nil
}
