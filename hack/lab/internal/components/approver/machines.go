package approver

import (
	"context"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/clusterapi"
)

// Machines lists the Machines by which one deployment of the approver decides. As on OpenShift, each API has its own.
type Machines func(context.Context, client.Reader) ([]machinev1.Machine, error)

// MachineAPI is the [Machines] of machine-approver.
func MachineAPI(ctx context.Context, c client.Reader) ([]machinev1.Machine, error) {
	var list machinev1.MachineList
	err := c.List(ctx, &list)
	return list.Items, err
}

// ClusterAPI is the [Machines] of machine-approver-capi.
func ClusterAPI(ctx context.Context, c client.Reader) (machines []machinev1.Machine, _ error) {
	var list clusterv1.MachineList
	err := c.List(ctx, &list)
	for _, m := range list.Items {
		machines = append(machines, machinev1.Machine{ObjectMeta: m.ObjectMeta, Status: clusterapi.MachineAPIStatus(&m)})
	}
	return machines, err
}
