package change

import (
	"context"
	"fmt"
	"maps"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// egressLabel would let OVN-Kubernetes move somebody's egress IP to a worker that is about to be destroyed.
	egressLabel = "k8s.ovn.org/egress-assignable"
	// osStreamLabel keeps boot-image management from giving a set the default stream's image.
	osStreamLabel = state.MCOPrefix + "osstream"
)

// RunTaint keeps other people's pods off a worker that a run adds. It evicts nothing, and the
// DaemonSets that a node needs in order to work tolerate every taint.
func RunTaint(mark string) corev1.Taint {
	return corev1.Taint{Key: state.MarkLabel, Value: mark, Effect: corev1.TaintEffectNoSchedule}
}

// cloneOf returns an empty copy of source that carries the run's mark, down to its Nodes.
// It has no annotations, through which an autoscaler would take over its replicas, and no
// lifecycle hooks, whose owners would not know to release them.
func cloneOf(source *machinev1.MachineSet, name, mark string, providerSpec []byte) *machinev1.MachineSet {
	with := func(labels map[string]string, ours map[string]string) map[string]string {
		all := map[string]string{}
		maps.Copy(all, labels)
		maps.Copy(all, ours)
		return all
	}
	marked := map[string]string{state.MarkLabel: mark}
	members := map[string]string{state.MarkLabel: mark, state.MachineSetLabel: name}

	spec := *source.Spec.Template.Spec.DeepCopy()
	spec.ProviderSpec.Value = &runtime.RawExtension{Raw: providerSpec}
	spec.ProviderID, spec.LifecycleHooks = nil, machinev1.LifecycleHooks{}
	spec.Labels = with(spec.Labels, marked)
	delete(spec.Labels, egressLabel)
	spec.Taints = append(spec.Taints, RunTaint(mark))

	if id := source.Spec.Template.Labels[machinev1.MachineClusterIDLabel]; id != "" {
		marked[machinev1.MachineClusterIDLabel], members[machinev1.MachineClusterIDLabel] = id, id
	}
	if stream, ok := source.Labels[osStreamLabel]; ok {
		marked[osStreamLabel] = stream
	}
	return &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: source.Namespace, Labels: marked},
		Spec: machinev1.MachineSetSpec{
			Replicas: new(int32(0)),
			Selector: metav1.LabelSelector{MatchLabels: members},
			Template: machinev1.MachineTemplateSpec{
				ObjectMeta: machinev1.ObjectMeta{Labels: with(source.Spec.Template.Labels, members)},
				Spec:       spec,
			},
		},
	}
}

// machinesOfClone returns the Machines of a run's clone, as the API has them now.
func machinesOfClone(ctx context.Context, c *cluster.Cluster, name, mark string) ([]machinev1.Machine, error) {
	selector := fmt.Sprintf("%s=%s,%s=%s", state.MachineSetLabel, name, state.MarkLabel, mark)
	machines, err := c.MachineAPI.Machines(state.MachineNamespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, fmt.Errorf("listing the Machines of %s: %w", name, err)
	}
	return machines.Items, nil
}
