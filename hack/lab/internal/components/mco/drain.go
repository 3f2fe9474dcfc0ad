package mco

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// syncDrain drains or uncordons a node when its daemon asks, and acknowledges that it has.
func (o *standIn) syncDrain(ctx context.Context, name string) error {
	node := &corev1.Node{}
	if err := o.Cache.Get(ctx, client.ObjectKey{Name: name}, node); err != nil {
		return client.IgnoreNotFound(err)
	}
	request := node.Annotations[machineconfig.DesiredDrain]
	if request == node.Annotations[machineconfig.LastAppliedDrain] {
		return nil
	}
	helper := &drain.Helper{
		Ctx: ctx, Client: o.clientset, Out: os.Stderr, ErrOut: os.Stderr,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1, Timeout: 90 * time.Second,
	}
	draining := strings.HasPrefix(request, machineconfig.Drain)
	if draining || !o.Faults.Active(fault.MCCNeverUncordons) {
		if err := drain.RunCordonOrUncordon(helper, node, draining); err != nil {
			return fmt.Errorf("%s: %w", request, err)
		}
	}
	if draining && !o.Faults.Active(fault.MCCSkipsDrain) {
		if err := drain.RunNodeDrain(helper, name); err != nil {
			return fmt.Errorf("%s: %w", request, err)
		}
	}
	before := node.DeepCopy()
	node.Annotations[machineconfig.LastAppliedDrain] = request
	return o.client.Patch(ctx, node, client.MergeFrom(before))
}
