package change

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// PodImage returns the image that the run's pods use.
func (c *Client) PodImage(ctx context.Context) (string, error) {
	if c.Image != "" {
		return c.Image, nil
	}
	return pods.DaemonImage(ctx, c.Cluster)
}

// Pods returns the run's namespace, making it on first use.
func (c *Client) Pods(ctx context.Context) (*pods.Space, error) {
	c.spaceMu.Lock()
	defer c.spaceMu.Unlock()
	if c.space != nil {
		return c.space, nil
	}
	image, err := c.PodImage(ctx)
	if err != nil {
		return nil, err
	}
	name := c.Ledger.Name()
	if nth := c.common().spaces.Add(1); nth > 1 { // The first is another client's, or may still be terminating.
		name = fmt.Sprintf("%s-%d", name, nth)
	}
	if _, err := c.Ledger.Record(ctx, ledger.Entry{Namespace: &ledger.Namespace{Name: name}}); err != nil {
		return nil, err
	}
	c.space, err = pods.Prepare(ctx, c.Cluster, name, c.Ledger.Mark(), image)
	return c.space, err
}

// LostNamespace returns the name of the run's namespace if it has been deleted, and otherwise "".
// It reports each loss once, and the next call of Pods makes a new namespace.
func (c *Client) LostNamespace(ctx context.Context) (string, error) {
	c.spaceMu.Lock()
	defer c.spaceMu.Unlock()
	if c.space == nil {
		return "", nil
	}
	if deleted, err := c.space.Deleted(ctx); !deleted {
		return "", err
	}
	name := c.space.Namespace
	c.space = nil
	return name, nil
}

// LeaveNamespace returns the ledger's entry for this client's namespace, if it has one. The next call of Pods makes another.
func (c *Client) LeaveNamespace() []ledger.Entry {
	c.spaceMu.Lock()
	defer c.spaceMu.Unlock()
	space := c.space
	c.space = nil
	return slices.DeleteFunc(c.Ledger.Own(), func(entry ledger.Entry) bool {
		return space == nil || entry.Namespace == nil || entry.Namespace.Name != space.Namespace
	})
}

// OwnsPod reports whether a pod is in a namespace of this run's, or of an earlier run's that is still in the ledger.
func (c *Client) OwnsPod(pod corev1.Pod) bool { return c.isRunsName(pod.Namespace) }

func (c *Client) isRunsName(name string) bool {
	if c.Ledger == nil {
		return false
	}
	return strings.HasPrefix(name, c.Ledger.Name()) ||
		slices.ContainsFunc(c.Ledger.Entries(), func(entry ledger.Entry) bool { return strings.HasPrefix(name, ledger.NameOf(entry.Run)) })
}

func (c *Client) undoNamespace(ctx context.Context, entry ledger.Entry) error {
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	core, name := c.Cluster.Kube.CoreV1(), entry.Namespace.Name
	found, err := core.Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil || !ours(found, entry) {
		return cluster.IgnoreNotFound(err)
	}
	if found.DeletionTimestamp == nil {
		if err := c.refuseNamespaceInUse(ctx, name); err != nil {
			return err
		}
	}
	// A pod on a dead node would hold the namespace for ever.
	err = core.Pods(name).DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting its pods: %w", err)
	}
	if found.DeletionTimestamp == nil {
		err = cluster.DeleteExactly(ctx, found, core.Namespaces().Delete)
	} else {
		err = c.wakeNamespaceController(ctx, name)
	}
	if err != nil {
		return err
	}
	return cluster.Until(ctx, core.Namespaces(), name, func(now *corev1.Namespace) bool { return now == nil || now.UID != found.UID })
}

// wakeNamespaceController changes a terminating namespace. Its controller does not watch the pods in it,
// and would otherwise look again only after half of their longest grace period.
func (c *Client) wakeNamespaceController(ctx context.Context, name string) error {
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"%s/emptied": %q}}}`, state.Domain, time.Now().UTC().Format(time.RFC3339))
	_, err := c.Cluster.Kube.CoreV1().Namespaces().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	// A run does not need this permission: without it the namespace only goes later.
	if cluster.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("marking it as emptied: %w", err)
	}
	return nil
}
