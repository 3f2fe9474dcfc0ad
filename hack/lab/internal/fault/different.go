package fault

import (
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// Ways in which a healthy cluster on AWS differs from the lab's.
const (
	EgressIPs            = "egress-ips"
	NodeResyncsSlowly    = "node-resyncs-slowly"
	MachineResyncsSlowly = "machine-resyncs-slowly"
)

// differences are more awkward conditions, and one bug that shows only under one of them.
func differences() []Fault {
	return []Fault{{
		Name:  "image-mode",
		Cause: "healthy: the worker pool has a layered image, for which each worker drains and reboots, one at a time",
		Grade: Modelled, Carrier: onlyStandIn(component.MCO),
		OnSet: markWorkerPool(machineconfig.Layered, `"true"`), OnClear: markWorkerPool(machineconfig.Layered, "null"),
	}, {
		Name:  "image-build-running",
		Cause: "healthy: the worker pool waits for an image build, and updates no node",
		Grade: Staged, Carrier: onlyStandIn(component.MCO),
		OnSet: markWorkerPool(machineconfig.Building, `"true"`), OnClear: markWorkerPool(machineconfig.Building, "null"),
	}, {
		// It has no proof, because it needs image-mode to have rolled out first.
		Name:  MCCWithholdsImage,
		Cause: "in image mode, the pool controller never gives the image to a node that has the pool's config",
		Grade: Modelled, Carrier: onlyStandIn(component.MCO),
	}, {
		Name:  EgressIPs,
		Cause: "healthy: each settled worker gains a secondary address, and loses it when it reboots",
		Grade: Modelled, Carrier: onlyStandIn(component.CloudController), Only: onlyAWS,
	}, {
		Name:  NodeResyncsSlowly,
		Cause: "healthy: a Node's addresses are refreshed every five minutes",
		Grade: Modelled, Carrier: onlyStandIn(component.CloudController), Only: onlyAWS,
	}, {
		Name:  MachineResyncsSlowly,
		Cause: "healthy: a Machine's addresses are refreshed every ten minutes, and when its Node's readiness changes",
		Grade: Modelled, Only: onlyAWS,
	}}
}

// markWorkerPool sets an annotation of the worker pool to a JSON value.
func markWorkerPool(annotation, value string) Action {
	return func(ctx context.Context, lab Lab) error {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, annotation, value)
		pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: machineconfig.Worker}}
		return lab.Client.Patch(ctx, pool, client.RawPatch(types.MergePatchType, patch))
	}
}
