package change

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// AddedBy reports whether the run with that mark asked for a host.
func (c *Client) AddedBy(mark string, host state.Host) bool {
	if strings.Contains(host.Name, ledger.NameOf(mark)) || (host.Node != nil && host.Node.Labels[state.MarkLabel] == mark) {
		return true
	}
	if host.Machine != nil {
		return host.Machine.Labels[state.MarkLabel] == mark && !outlivedBy(host.Machine, host.Node)
	}
	return slices.ContainsFunc(c.Ledger.Entries(), func(entry ledger.Entry) bool {
		return entry.Host != nil && entry.Run == mark && state.Canonical(entry.Host.Plan.NodeName) == state.Canonical(host.Name)
	})
}

// outlivedBy reports whether a Node belongs to a later instance, which has been given the name or address of the Machine's lost one.
func outlivedBy(machine *machinev1.Machine, node *corev1.Node) bool {
	if node == nil {
		return false
	}
	if id := ptr.Deref(machine.Spec.ProviderID, ""); id != "" && node.Spec.ProviderID != "" {
		return !strings.EqualFold(id, node.Spec.ProviderID)
	}
	return state.Phase(machine) == machinev1.PhaseFailed
}

// RepelWorkloads taints and labels each Node that the run adds, as soon as it registers and until ctx ends.
// A host added by hand has no other way to a taint, and a Machine's reaches its Node only once the two are linked.
// The Node goes with the host's own ledger entry, so there is nothing to undo.
func (c *Client) RepelWorkloads(ctx context.Context, failed func(error)) {
	mark, handled := c.Ledger.Mark(), map[types.UID]bool{}
	// A Node that is older than the run is not looked at again, which keeps this cheap on a large cluster.
	for _, node := range c.Timeline.Nodes(func(*corev1.Node) bool { return true }) {
		handled[node.UID] = true
	}
	go func() {
		for {
			var added *corev1.Node
			err := c.Timeline.Until(ctx, func(current *state.Cluster) bool {
				for _, node := range current.Nodes {
					if !handled[node.UID] && c.AddedBy(mark, current.Find(state.Existing(node))) {
						added = node
					}
				}
				return added != nil
			})
			if err != nil {
				return
			}
			handled[added.UID] = true
			// On Azure only the Machine can tell whether its Node may leave the load balancer, and it labels the Node itself.
			labels := addedNodeLabels(mark, c.Cluster.Platform() == configv1.AzurePlatformType)
			if err := c.addToNewNode(ctx, added, []corev1.Taint{RunTaint(mark)}, labels); err != nil && ctx.Err() == nil {
				failed(fmt.Errorf("tainting %s: %w", added.Name, err))
			}
		}
	}()
}

// addToNewNode gives a Node that has just registered the taints and labels that it lacks, the taints first.
func (c *Client) addToNewNode(ctx context.Context, added *corev1.Node, taints []corev1.Taint, labels map[string]string) error {
	nodes := c.Cluster.Kube.CoreV1().Nodes()
	// A Node that registers again can be Ready within a second, and many controllers write it meanwhile, so a read and an update
	// would conflict again and again. A JSON patch that appends cannot conflict. It fails only if the Node already has
	// one of the taints, or has no list of taints.
	operations := []patchOperation{{"test", "/metadata/uid", added.UID}}
	for _, taint := range missingTaints(added, taints) {
		operations = append(operations, patchOperation{"add", "/spec/taints/-", taint})
	}
	appendTaints, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	if len(operations) > 1 {
		_, _ = nodes.Patch(ctx, added.Name, types.JSONPatchType, appendTaints, metav1.PatchOptions{}) // The edit does whatever is left.
	}
	return cluster.IgnoreNotFound(cluster.Edit(ctx, nodes, added.Name, func(node *corev1.Node) {
		if node.UID == added.UID {
			addMissing(node, taints, labels)
		}
	}))
}

// addMissing leaves a taint or a label that the Node has as it is, whatever its value.
func addMissing(node *corev1.Node, taints []corev1.Taint, labels map[string]string) {
	node.Spec.Taints = append(node.Spec.Taints, missingTaints(node, taints)...)
	for key, value := range labels {
		if !metav1.HasLabel(node.ObjectMeta, key) {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
	}
}

func missingTaints(node *corev1.Node, wanted []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(wanted), func(taint corev1.Taint) bool {
		return slices.ContainsFunc(node.Spec.Taints, func(has corev1.Taint) bool { return has.MatchTaint(&taint) })
	})
}

// patchOperation is one step of a JSON patch.
type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}
