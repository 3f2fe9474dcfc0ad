package approver

import (
	"context"
	_ "embed"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
)

//go:embed approver.yaml
var manifest string

// deployments has one Deployment for each API that has Machines.
type deployments struct{ component.Workload }

// New returns the approver's Deployments.
func New() component.Component {
	return deployments{component.Workload{Component: component.Approver, Namespace: "openshift-cluster-machine-approver"}}
}

func (deployments) Start(ctx context.Context, cluster *component.Cluster) error {
	names := []string{"machine-approver"}
	if cluster.ClusterAPI {
		names = append(names, "machine-approver-capi")
	}
	return openshift.ApplyTemplate(ctx, cluster.Client, manifest, map[string]any{"Approvers": names})
}
