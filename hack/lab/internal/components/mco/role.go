package mco

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// roleLabel is how a kubelet registers its role. OpenShift's may set node-role labels
// itself; upstream's refuses to, and the NodeRestriction plugin would not let it.
const roleLabel = "lab.invalid/role"

// syncRole turns a new Node's roleLabel into the real ones, once.
func (o *operator) syncRole(ctx context.Context, name string) error {
	node := &corev1.Node{}
	if err := o.Cache.Get(ctx, client.ObjectKey{Name: name}, node); err != nil || node.Labels[roleLabel] == "" {
		return client.IgnoreNotFound(err)
	}
	before, role := node.DeepCopy(), node.Labels[roleLabel]
	delete(node.Labels, roleLabel)
	node.Labels["node-role.kubernetes.io/"+role] = ""
	if role == machineconfig.Master {
		node.Labels["node-role.kubernetes.io/control-plane"] = ""
	}
	if o.Topology.IsSmall() {
		node.Labels["node-role.kubernetes.io/"+machineconfig.Worker] = ""
	}
	return kube.WritingAs(o.client, kube.Kubelet).Patch(ctx, node, client.MergeFrom(before))
}
