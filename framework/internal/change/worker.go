package change

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

var (
	// controllerKey matches the annotations that controllers keep their state in. They must write those afresh on a new Node.
	controllerKey = regexp.MustCompile(`^(` +
		`(machineconfiguration|machine|tuned|sriovnetwork|cloud\.network|network)\.openshift\.io|` +
		`k8s\.ovn\.org|` +
		`(csi\.volume|volumes|alpha|node\.alpha|nfd\.node)\.kubernetes\.io|` +
		`cluster\.x-k8s\.io|metal3\.io)/`)
	// handTool matches the programs with which people and their playbooks edit a Node. The web console writes as Mozilla.
	handTool = regexp.MustCompile(`^(oc|kubectl.*|Mozilla|OpenAPI-Generator|Terraform|argocd-.*)(\.exe)?$`)
	// daemonState is never restored, whoever last edited it: rebuilding it is what is under test.
	daemonState = []string{
		state.CurrentConfig, state.DesiredConfig, state.ConfigState, state.ConfigReason, state.DesiredDrain, facts.LastAppliedDrain,
	}
)

// scaleDownDisabled keeps the cluster autoscaler from removing a node. A drained worker would look unneeded to it.
const scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// Borrow keeps an existing worker from the autoscaler, writes down what it would lose by being deleted, and returns the entry.
func (c *Client) Borrow(ctx context.Context, scenario string, chosen *corev1.Node) (ledger.Entry, error) {
	// The timeline's copy lacks the managed fields, which say who set each annotation.
	node, err := c.Cluster.Kube.CoreV1().Nodes().Get(ctx, chosen.Name, metav1.GetOptions{})
	if err != nil {
		return ledger.Entry{}, fmt.Errorf("reading Node %s: %w", chosen.Name, err)
	}
	if node.UID != chosen.UID || node.Spec.Unschedulable {
		return ledger.Entry{}, fmt.Errorf("somebody else has just cordoned or replaced the worker\n\n  %s", node.Name)
	}
	saved := &ledger.Worker{
		Name: node.Name, UID: node.UID, ProviderID: node.Spec.ProviderID, Labels: node.Labels, Annotations: maps.Clone(node.Annotations),
		Taints: slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return facts.IsSystemTaint(taint) || taint.Key == facts.AutoscalerCandidateTaint
		}),
	}
	maps.DeleteFunc(saved.Annotations, func(key, _ string) bool {
		byHand := handTool.MatchString(string(state.WriterOf(node, "f:metadata", "f:annotations", "f:"+key)))
		return slices.Contains(daemonState, key) || (controllerKey.MatchString(key) && !byHand)
	})
	if machine := c.Timeline.Find(state.Existing(node)).Machine; machine != nil {
		saved.Machine = machine.Name
		if state.ByClusterAPI(machine) {
			saved.MachineNamespace = machine.Namespace
		}
	}
	// This entry is the older one, so that it is undone only once the worker takes pods again.
	if err := c.keepFromAutoscaler(ctx, scenario, node); err != nil {
		return ledger.Entry{}, err
	}
	return c.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Worker: saved})
}

func (c *Client) keepFromAutoscaler(ctx context.Context, scenario string, node *corev1.Node) error {
	node = node.DeepCopy()
	err := c.PatchAndRestore(ctx, scenario, Edit{
		Resource: cluster.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("nodes"), Kind: "Node"},
		Object:   node,
		Change:   func() { metav1.SetMetaDataAnnotation(&node.ObjectMeta, scaleDownDisabled, "true") },
	})
	if err != nil {
		return fmt.Errorf("keeping %s from the autoscaler: %w", node.Name, err)
	}
	return nil
}

// StillDrained refuses a borrowed worker that somebody has uncordoned since its drain, as their pods may be back on it.
func (c *Client) StillDrained(ctx context.Context, name string) error {
	node, err := c.Cluster.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading Node %s: %w", name, err)
	}
	return stillDrained(node)
}

func stillDrained(node *corev1.Node) error {
	if !node.Spec.Unschedulable || state.CordonedBy(node).IsStranger() {
		return fmt.Errorf("somebody else has lifted the borrowed worker's cordon, so it is left alone\n\n  %s", node.Name)
	}
	return nil
}

// DeleteBorrowedNode deletes a borrowed worker's Node, unless it has a finalizer. A finalizer's
// controller takes the deletion for the end of the host: LVM Storage then deletes the node's claims.
func (c *Client) DeleteBorrowedNode(ctx context.Context, borrowed ledger.Entry) error {
	saved := *borrowed.Worker
	saved.NodeDeleted = true
	if err := c.Ledger.Amend(ctx, borrowed.ID, func(entry *ledger.Entry) { entry.Worker = &saved }); err != nil {
		return err
	}
	nodes := c.Cluster.Kube.CoreV1().Nodes()
	return cluster.RetryOnConflict(func() error {
		node, err := nodes.Get(ctx, saved.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err), err == nil && node.UID != saved.UID:
			return nil
		case err != nil:
			return fmt.Errorf("reading Node %s: %w", saved.Name, err)
		case len(node.Finalizers) > 0:
			return fmt.Errorf("the worker has been given a finalizer, so its Node is not deleted\n\n  %s has %s",
				node.Name, strings.Join(node.Finalizers, ", "))
		}
		if err := stillDrained(node); err != nil {
			return err
		}
		pods, err := PodsOn(ctx, c.Cluster.Kube, node.Name)
		if err != nil {
			return err
		}
		if err := c.refuseLoss(node.Name, pods); err != nil {
			return err
		}
		// The version is a precondition too, so that no finalizer can come between the look and the deletion.
		unchanged := &metav1.Preconditions{UID: &node.UID, ResourceVersion: &node.ResourceVersion}
		return cluster.IgnoreNotFound(nodes.Delete(ctx, node.Name, metav1.DeleteOptions{Preconditions: unchanged}))
	})
}

// undoWorker restores a borrowed worker. One that somebody has replaced or removed needs nothing more.
func (c *Client) undoWorker(ctx context.Context, saved *ledger.Worker) error {
	node, err := c.awaitReturn(ctx, saved)
	if node == nil {
		return err
	}
	// The Node that was borrowed has lost nothing, so what it lacks now was taken off on purpose.
	if node.UID != saved.UID {
		err := cluster.Edit(ctx, c.Cluster.Kube.CoreV1().Nodes(), saved.Name, func(node *corev1.Node) { restore(node, saved) })
		if err != nil {
			return fmt.Errorf("restoring its labels and taints: %w", err)
		}
	}
	if err := Uncordon(ctx, c.Cluster.Kube, saved.Name); err != nil {
		return err
	}
	// Any cordon that is left is somebody else's, and a wait accepts one that its target has had from the start.
	node.Spec.Unschedulable = true
	_, err = c.Await(ctx, wait.Request{
		Target: state.Existing(node),
		Checks: check.Strictly(stage.CloudProvider, stage.MachineLink, stage.Ready),
	})
	// An entry of the first release has no UID, and so cannot tell whether the Node was ever without its taints.
	if err != nil || saved.UID == "" || saved.UID == node.UID {
		return err
	}
	return c.evictIntruders(ctx, saved)
}

// awaitReturn returns a borrowed worker's Node once it has one, or nil if the host is no longer meant to have one.
// It asks the API, as the timeline may not have heard of a deletion that has only just happened.
func (c *Client) awaitReturn(ctx context.Context, saved *ledger.Worker) (*corev1.Node, error) {
	for deadline := time.Now().Add(c.Timeouts[stage.Registered]); ; {
		node, err := c.Cluster.Kube.CoreV1().Nodes().Get(ctx, saved.Name, metav1.GetOptions{})
		if cluster.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading its Node: %w", err)
		} else if err != nil || node.DeletionTimestamp != nil {
			node = nil
		}
		if gone, err := c.replaced(ctx, saved, node); gone || err != nil {
			return nil, err
		}
		switch {
		case node != nil:
			return node, nil
		case time.Now().After(deadline) && c.removedByOthers(saved):
			return nil, nil
		case time.Now().After(deadline):
			return nil, fmt.Errorf("its Node has not come back: run systemctl restart kubelet on %s", saved.Name)
		}
		if err := cluster.Sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

// replaced reports whether the borrowed host itself has gone or is going. Its Node, which may be nil, is then a successor's.
func (c *Client) replaced(ctx context.Context, saved *ledger.Worker, node *corev1.Node) (bool, error) {
	if saved.Machine != "" {
		named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", saved.Machine).String()}
		machines, err := c.machinesAnywhere(ctx, cmp.Or(saved.MachineNamespace, state.MachineNamespace), named)
		if err != nil {
			return false, fmt.Errorf("reading its Machine: %w", err)
		}
		if len(machines) == 0 || machines[0].DeletionTimestamp != nil {
			return true, nil
		}
		return node == nil && state.Phase(&machines[0]) == machinev1.PhaseFailed, nil
	}
	if saved.ProviderID == "" {
		return false, nil
	}
	if node != nil {
		return isAnotherHost(node, saved), nil
	}
	var instance platform.Instance
	if inspector, err := c.Provider(ctx); err == nil {
		instance, _ = inspector.Instance(ctx, platform.Ref{ProviderID: saved.ProviderID}) // With no answer, the wait goes on.
	}
	return instance.State == platform.Gone, nil
}

func isAnotherHost(node *corev1.Node, saved *ledger.Worker) bool {
	return saved.ProviderID != "" && node.Spec.ProviderID != "" && !strings.EqualFold(node.Spec.ProviderID, saved.ProviderID)
}

// removedByOthers is for a Node that has stayed away: the run did not delete it, and no Machine expects it back.
func (c *Client) removedByOthers(saved *ledger.Worker) (removed bool) {
	if saved.UID != "" {
		return saved.Machine == "" && !saved.NodeDeleted
	}
	// The first release wrote down neither. Where every worker has a Machine, this one's would still name it.
	c.Timeline.Read(func(current *state.Cluster) {
		removed = len(current.Machines) > 0 && !slices.ContainsFunc(current.Hosts(), func(host state.Host) bool {
			return host.Name == saved.Name || (host.Node != nil && facts.IsWorker(host.Node) && host.Machine == nil)
		})
	})
	return removed
}

// restore puts back what is missing. What someone has set since is left as it is.
func restore(node *corev1.Node, saved *ledger.Worker) {
	addMissing(node, saved.Taints, saved.Labels)
	for key, value := range saved.Annotations {
		if !metav1.HasAnnotation(node.ObjectMeta, key) {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value)
		}
	}
}
