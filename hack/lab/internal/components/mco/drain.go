package mco

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// syncDrain drains or uncordons a node when its daemon asks, and acknowledges that it has.
func (s *standIn) syncDrain(ctx context.Context, name string) error {
	node := &corev1.Node{}
	if err := s.Cache.Get(ctx, client.ObjectKey{Name: name}, node); err != nil {
		return client.IgnoreNotFound(err)
	}
	request := node.Annotations[machineconfig.DesiredDrain]
	if request == node.Annotations[machineconfig.LastAppliedDrain] {
		return nil
	}
	helper := &drain.Helper{
		Ctx: ctx, Client: s.clientset, Out: os.Stderr, ErrOut: os.Stderr,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1, Timeout: 90 * time.Second,
	}
	draining := strings.HasPrefix(request, machineconfig.Drain)
	if draining && !node.Spec.Unschedulable {
		s.cordoned.Store(name, true)
	}
	_, remembered := s.cordoned.Load(name)
	leavesCordon := s.Faults.Active(fault.MCCNeverUncordons) || (s.Faults.Active(fault.MCCForgetsItsCordons) && !remembered)
	if draining || !leavesCordon {
		if err := drain.RunCordonOrUncordon(helper, node, draining); err != nil {
			return fmt.Errorf("%s: %w", request, err)
		}
	}
	if draining && !s.Faults.Active(fault.MCCSkipsDrain) {
		if err := drain.RunNodeDrain(helper, name); err != nil {
			return fmt.Errorf("%s: %w", request, err)
		}
	}
	if draining {
		// If somebody has uncordoned the node meanwhile it may have new pods. That change has queued another attempt.
		now, err := s.clientset.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil || !now.Spec.Unschedulable {
			return client.IgnoreNotFound(err)
		}
	}
	before := node.DeepCopy()
	node.Annotations[machineconfig.LastAppliedDrain] = request
	return s.client.Patch(ctx, node, client.MergeFrom(before))
}
