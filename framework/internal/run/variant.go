package run

import (
	"context"
	"os"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/result"
)

// futureLabels is where the Machine API tells the autoscaler the labels of a MachineSet's nodes, even while it has none.
const futureLabels = "capacity.cluster-autoscaler.kubernetes.io/labels"

// noteVariant records what the run is about to test, so that a run which fails before its first clone tells as much as any other.
func (r *Runner) noteVariant(ctx context.Context) {
	variant := r.variantOf(ctx, r.client.Cluster)
	variant.MachineSet = r.options.Source.MachineSet
	// Without a MachineSet to clone, the scenarios that need one say why.
	if source, err := r.client.SourceMachineSet(ctx); err == nil {
		variant.MachineSet = source.Name
		if architecture := architectureOf(source); architecture != "" {
			variant.Architecture = architecture
		}
	}
	r.update(func(run *result.Run) {
		run.Variant, run.ProviderSpecPatch = variant, r.redactor.Clean(r.options.Source.Patch.JSON)
	})
}

// variantOf leaves blank what it cannot read, which costs no verdict.
func (t *session) variantOf(ctx context.Context, c *cluster.Cluster) *result.Variant {
	variant := &result.Variant{
		Job:                t.redactor.Clean(os.Getenv("JOB_NAME")),
		InfrastructureName: c.Infrastructure.Status.InfrastructureName,
		Topology:           string(c.Infrastructure.Status.ControlPlaneTopology),
	}
	// The control plane has one architecture, where the workers may have several. A hosted cluster has only workers.
	for _, selector := range []string{"node-role.kubernetes.io/master", ""} {
		nodes, err := c.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector, Limit: 1})
		if err == nil && len(nodes.Items) > 0 {
			variant.Architecture = nodes.Items[0].Labels[corev1.LabelArchStable]
			break
		}
	}
	return variant
}

func architectureOf(set *machinev1.MachineSet) string {
	for label := range strings.SplitSeq(set.Annotations[futureLabels], ",") {
		if architecture, found := strings.CutPrefix(strings.TrimSpace(label), corev1.LabelArchStable+"="); found {
			return architecture
		}
	}
	return ""
}
