package component

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
)

// LeasesTakeTheirTime is the fault under which a restarted controller waits as long as on a real cluster.
const LeasesTakeTheirTime = "leases-take-their-time"

const (
	// The first two are OpenShift's usual ones. On the lab's faster clock, a successor waits only for the third.
	leaseLasts, renewEvery, leaseWait = 137 * time.Second, 26 * time.Second, 3 * time.Second
	// signalTakes is how long a kubelet takes to hear of a deletion, and to signal the program.
	signalTakes = 500 * time.Millisecond
)

//go:embed deployment.yaml
var deploymentManifest string

// Program is what a [Deployment] runs.
type Program interface {
	Start(ctx context.Context) error
	Stop()
}

// Routines is a [Program] within the supervisor's process.
type Routines struct {
	// Run starts them, with nothing remembered of an earlier start. They end with its context.
	Run  func(context.Context) error
	stop context.CancelFunc
}

// Start implements Program.
func (r *Routines) Start(ctx context.Context) error {
	ctx, r.stop = context.WithCancel(ctx)
	return r.Run(ctx)
}

// Stop implements Program.
func (r *Routines) Stop() { r.stop() }

// Deployment puts a program behind a pod that has the original's names. Deleting the pod ends the program, which starts anew
// once the next pod runs and the Leases are won. The program cannot run in the pod, since the first node needs it in order to join.
type Deployment struct {
	Namespace, Name    string
	Labels             map[string]string
	Containers, Leases []string
	// GivesUpLeases is true of a program that releases its Leases when it is asked to end.
	GivesUpLeases bool
	Program       Program

	cluster *Cluster
	// pod is the one that the program belongs to, or "". stopped is true from that pod's deletion until the next one's turn.
	pod     types.UID
	stopped bool
	// stopRenewing ends the present holder's renewals.
	stopRenewing context.CancelFunc
}

// Start runs the program at once, and follows its pods until ctx ends.
func (d *Deployment) Start(ctx context.Context, cluster *Cluster) error {
	d.cluster = cluster
	values := map[string]any{"Namespace": d.Namespace, "Name": d.Name, "Labels": d.Labels, "Containers": d.Containers}
	if err := errors.Join(d.lead(ctx), openshift.ApplyTemplate(ctx, cluster.Client, deploymentManifest, values)); err != nil {
		return err
	}
	loop := kube.Loop{Name: d.Name, Watch: []client.Object{&corev1.Pod{}}, MinBackoff: time.Second, MaxBackoff: time.Second, Sync: d.sync}
	return loop.Start(ctx, cluster.Cache)
}

func (d *Deployment) sync(ctx context.Context, _ string) error {
	var list corev1.PodList
	if err := d.cluster.Cache.List(ctx, &list, client.InNamespace(d.Namespace), client.MatchingLabels(d.Labels)); err != nil {
		return err
	}
	live := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning
	})
	if slices.ContainsFunc(live, func(pod corev1.Pod) bool { return pod.UID == d.pod }) {
		return nil
	}
	if d.pod != "" && !d.stopped && d.controlPlaneIsUp(ctx) {
		pause(ctx, signalTakes)
		d.stopRenewing()
		d.Program.Stop()
		d.stopped = true
	}
	d.pod = ""
	if len(live) == 0 {
		return nil
	}
	if d.stopped {
		pause(ctx, d.successorWaits())
		if err := d.lead(ctx); err != nil {
			return err
		}
	}
	d.pod, d.stopped = live[0].UID, false
	return nil
}

// controlPlaneIsUp is false while the one control-plane node is drained or down. On OpenShift, the program would go on at another.
func (d *Deployment) controlPlaneIsUp(ctx context.Context) bool {
	var nodes corev1.NodeList
	err := d.cluster.Cache.List(ctx, &nodes, client.HasLabels{"node-role.kubernetes.io/master"})
	isUp := func(node corev1.Node) bool { return kube.NodeReady(&node) && !node.Spec.Unschedulable }
	return err == nil && slices.ContainsFunc(nodes.Items, isUp)
}

func (d *Deployment) successorWaits() time.Duration {
	switch {
	case d.GivesUpLeases:
		return 0
	case d.cluster.Faults.Active(LeasesTakeTheirTime):
		return leaseLasts
	}
	return leaseWait
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

// lead starts the program, and holds its Leases under a new identity.
func (d *Deployment) lead(ctx context.Context) error {
	if err := d.Program.Start(ctx); err != nil {
		return fmt.Errorf("starting %s: %w", d.Name, err)
	}
	holder := d.Name + "_" + string(uuid.NewUUID())
	ctx, d.stopRenewing = context.WithCancel(ctx)
	go func() {
		for ctx.Err() == nil {
			next := renewEvery
			if err := d.renew(ctx, holder); err != nil && ctx.Err() == nil {
				klog.ErrorS(err, "A Lease was not renewed", "program", d.Name)
				next = time.Second
			}
			pause(ctx, next)
		}
	}()
	return nil
}

func (d *Deployment) renew(ctx context.Context, holder string) (err error) {
	for _, name := range d.Leases {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: name}}
		_, writeErr := controllerutil.CreateOrUpdate(ctx, kube.WritingAs(d.cluster.Client, d.Name), lease, func() error {
			lease.Spec.HolderIdentity, lease.Spec.RenewTime = &holder, new(metav1.NowMicro())
			lease.Spec.LeaseDurationSeconds = new(int32(leaseLasts.Seconds()))
			return nil
		})
		err = errors.Join(err, writeErr)
	}
	return err
}
