package change

import (
	"context"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// MovableSource returns the Machine API's side of [Client.SourceMachineSet], if OpenShift keeps a mirror of that set.
// Otherwise the error is a [*platform.NotApplicableError].
func (c *Client) MovableSource(ctx context.Context) (*machinev1.MachineSet, error) {
	source, err := c.SourceMachineSet(ctx)
	if err != nil {
		return nil, err
	}
	if !clusterapi.ConditionHolds(source, clusterapi.Synchronized) {
		return nil, platform.NotApplicable(
			"MachineSet %s is not mirrored between the Machine API and Cluster API, which takes the feature gate MachineAPIMigration",
			source.Name)
	}
	if !state.ByClusterAPI(source) {
		return source, nil
	}
	// The user's patch is for the other side's template, and so is not applied.
	old, err := c.Cluster.MachineSets(state.MachineNamespace).Get(ctx, source.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the mirror of MachineSet %s: %w", source.Name, err)
	}
	return old, nil
}

// CloneMovable is [Client.Clone] for a set in the Machine API whose Machines OpenShift can move to Cluster API.
func (c *Client) CloneMovable(ctx context.Context, scenario string) (ledger.Entry, error) {
	source, err := c.MovableSource(ctx)
	if err != nil {
		return ledger.Entry{}, err
	}
	return c.create(ctx, scenario, source, nil, func(clone *machinev1.MachineSet) error {
		// OpenShift mirrors no Machine that has a taint. The Node still gets the run's, from RepelWorkloads.
		// The labels stay as they are, since in Cluster API they reach the Node.
		clone.Spec.Template.Spec.Taints, clone.Spec.Template.Spec.AuthoritativeAPI = nil, machinev1.MachineAuthorityMachineAPI
		return nil
	})
}
