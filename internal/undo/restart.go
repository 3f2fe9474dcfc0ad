package undo

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/host"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
)

// restart disarms a unit that may still be waiting on a borrowed host. Where no pod can run, it
// lets the unit fire: a kubelet's restart harms nobody, and a reboot is waited for while the worker is still cordoned.
func restart(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	armed := entry.Restart
	// Once the Node has gone the restart is what brings it back, and a transient unit does not outlive its boot.
	// The borrowed worker's own entry waits for a node that is down.
	pastDisarming := func(node *corev1.Node) bool {
		return node == nil || node.UID != armed.UID || !state.IsReady(node) || (armed.BootID != "" && node.Status.NodeInfo.BootID != armed.BootID)
	}
	nodes := s.Cluster.Kube.CoreV1().Nodes()
	node, err := nodes.Get(ctx, armed.Node, metav1.GetOptions{})
	if err != nil || s.Cluster.Now().Sub(entry.At) > host.SpentAfter {
		return cluster.IgnoreNotFound(err)
	}
	space := &pods.Space{Cluster: s.Cluster, Namespace: armed.Namespace, Image: armed.Image}
	pending, over := context.WithCancel(ctx)
	defer over()
	if pastDisarming(node) {
		over()
	}
	go func() {
		if cluster.Until(pending, nodes, armed.Node, pastDisarming) == nil {
			over()
		}
	}()

	limited, cancel := within(pending, s.Budgets[stage.Workload])
	defer cancel()
	if host.Disarm(limited, space, armed.Node, armed.Unit) == nil {
		return nil
	}
	// An arming pod that has not run yet would do so when its node is back.
	unfinished, err := space.RemoveAll(ctx, host.ArmingPurpose)
	if err != nil || armed.KubeletOnly {
		return err
	}
	armedBy := entry.At.Add(host.DeleteWithin)
	if now := s.Cluster.Now(); unfinished || now.Before(armedBy) {
		armedBy = now
	}
	select {
	case <-pending.Done():
	case <-time.After(armedBy.Add(host.ActsWithin).Sub(s.Cluster.Now())):
	}
	return context.Cause(ctx)
}
