package busy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// suiteLabel is on the namespace of a run.
const suiteLabel = "nodelife.github.io/run"

func merge(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// planCordon is oc adm cordon and uncordon, on any Ready worker that is not cordoned: the suite's too.
func (c *Cluster) planCordon(ctx context.Context, choice int) (*deed, error) {
	var nodes corev1.NodeList
	if err := c.oc.List(ctx, &nodes, client.HasLabels{"node-role.kubernetes.io/" + machineconfig.Worker}); err != nil {
		return nil, err
	}
	// To uncordon a neighbour's worker in the middle of its drain would put tenants back on it.
	open := slices.DeleteFunc(nodes.Items, func(n corev1.Node) bool {
		return n.Spec.Unschedulable || !kube.NodeReady(&n) || c.Added(n.Name)
	})
	if len(open) == 0 {
		return nil, nil
	}
	node := &open[choice%len(open)]
	return &deed{
		kind: Cordon, target: node.Name,
		do: func(ctx context.Context) error {
			return c.oc.Patch(ctx, node.DeepCopy(), merge(`{"spec":{"unschedulable":true}}`))
		},
		undo: func(ctx context.Context) error {
			var now corev1.Node
			// A Node that has registered again no longer has this neighbour's cordon.
			if err := c.oc.Get(ctx, client.ObjectKeyFromObject(node), &now); err != nil || now.UID != node.UID {
				return client.IgnoreNotFound(err)
			}
			return c.oc.Patch(ctx, &now, merge(`{"spec":{"unschedulable":null}}`))
		},
	}, nil
}

// planPausePool is oc patch on the worker pool, unless somebody else has paused that.
func (c *Cluster) planPausePool(ctx context.Context, _ int) (*deed, error) {
	var pool mcfgv1.MachineConfigPool
	if err := c.oc.Get(ctx, client.ObjectKey{Name: machineconfig.Worker}, &pool); err != nil || pool.Spec.Paused {
		return nil, err
	}
	set := func(paused bool) func(context.Context) error {
		return func(ctx context.Context) error {
			return c.ocPatch.Patch(ctx, &pool, merge(`{"spec":{"paused":%t}}`, paused))
		}
	}
	return &deed{kind: PausePool, target: pool.Name, do: set(true), undo: set(false)}, nil
}

// planDeploy is oc rollout restart, and oc rollout status.
func (c *Cluster) planDeploy(ctx context.Context, _ int) (*deed, error) {
	web := &appsv1.Deployment{}
	if err := c.oc.Get(ctx, client.ObjectKey{Namespace: tenantNamespace, Name: "web"}, web); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	do := func(ctx context.Context) error {
		const restart = `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":%q}}}}}`
		if err := c.ocRollout.Patch(ctx, web, merge(restart, time.Now().Format(time.RFC3339))); err != nil {
			return err
		}
		return await(ctx, time.Minute, func(ctx context.Context) error {
			var now appsv1.Deployment
			err := c.config.Cache.Get(ctx, client.ObjectKeyFromObject(web), &now)
			if s, want := now.Status, *web.Spec.Replicas; err == nil &&
				(s.ObservedGeneration < web.Generation || s.Replicas != want || s.UpdatedReplicas != want || s.AvailableReplicas != want) {
				err = fmt.Errorf("%d of %d replicas are updated, and %d available", s.UpdatedReplicas, s.Replicas, s.AvailableReplicas)
			}
			return err
		})
	}
	return &deed{kind: Deploy, target: web.Name, do: do, undo: func(context.Context) error { return nil }}, nil
}

// planReapScratch makes a throw-away namespace, and deletes it.
func (c *Cluster) planReapScratch(_ context.Context, choice int) (*deed, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("scratch-%05d", choice%100000)}}
	return &deed{
		kind: ReapScratch, target: namespace.Name,
		do:   func(ctx context.Context) error { return c.oc.Create(ctx, namespace) },
		undo: func(ctx context.Context) error { return c.reap(ctx, namespace) },
	}, nil
}

// planReapSuite deletes a run's namespace, as a reaper does that takes it for abandoned.
func (c *Cluster) planReapSuite(ctx context.Context, choice int) (*deed, error) {
	var namespaces corev1.NamespaceList
	if err := c.oc.List(ctx, &namespaces, client.HasLabels{suiteLabel}); err != nil {
		return nil, err
	}
	active := slices.DeleteFunc(namespaces.Items, func(n corev1.Namespace) bool { return n.DeletionTimestamp != nil })
	if len(active) == 0 {
		return nil, nil
	}
	namespace := &active[choice%len(active)]
	return &deed{
		kind: ReapSuite, target: namespace.Name,
		do:   func(ctx context.Context) error { return client.IgnoreNotFound(c.oc.Delete(ctx, namespace)) },
		undo: func(ctx context.Context) error { return c.reap(ctx, namespace) },
	}, nil
}

// reap deletes a namespace, and fails until it is gone. It spares a later one of the same name.
func (c *Cluster) reap(ctx context.Context, namespace *corev1.Namespace) error {
	var now corev1.Namespace
	if err := c.oc.Get(ctx, client.ObjectKeyFromObject(namespace), &now); err != nil || namespace.UID != "" && now.UID != namespace.UID {
		return client.IgnoreNotFound(err)
	}
	if now.DeletionTimestamp == nil {
		if err := c.oc.Delete(ctx, &now); err != nil {
			return err
		}
	}
	return fmt.Errorf("namespace %s is %s", now.Name, strings.ToLower(string(now.Status.Phase)))
}
