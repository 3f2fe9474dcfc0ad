package change

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/platform"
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

// SourceMachineSet returns the first MachineSet that has a ready plain worker, or a [*platform.NotApplicableError].
func SourceMachineSet(ctx context.Context, c *cluster.Cluster) (*machinev1.MachineSet, error) {
	none := &platform.NotApplicableError{Reason: "the cluster has no MachineSet with a ready worker"}
	if !c.Serves(machinev1.GroupName) {
		return nil, none
	}
	sets, err := c.MachineAPI.MachineSets(state.MachineNamespace).List(ctx, metav1.ListOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing MachineSets: %w", err)
	} else if err != nil {
		return nil, none
	}
	for i, set := range sets.Items {
		if _, ours := set.Labels[state.MarkLabel]; ours || set.Status.ReadyReplicas == 0 {
			continue
		}
		why := whyNotClonable(&set)
		if why == "" {
			return &sets.Items[i], nil
		}
		none.Reason += fmt.Sprintf(" that can be cloned; %s %s", set.Name, why)
	}
	return nil, none
}

// whyNotClonable says why a clone of the set would not be a plain, lasting worker, or returns "".
func whyNotClonable(set *machinev1.MachineSet) string {
	template := set.Spec.Template
	var provider struct {
		SpotMarketOptions, SpotVMOptions *struct{}
		MarketType                       string
		Preemptible                      bool
		Network                          struct {
			Devices []struct{ IPAddrs, AddressesFromPools []any }
		}
	}
	if template.Spec.ProviderSpec.Value == nil {
		return "has no provider spec"
	}
	// Another platform may give one of these names another type; the fields that fit are still read.
	_ = json.Unmarshal(template.Spec.ProviderSpec.Value.Raw, &provider)
	role := template.Labels["machine.openshift.io/cluster-api-machine-role"]
	switch {
	case set.DeletionTimestamp != nil:
		return "is being deleted"
	case !byMachineAPI(set.Spec.AuthoritativeAPI, set.Status.AuthoritativeAPI, template.Spec.AuthoritativeAPI):
		return "is managed by Cluster API"
	case state.MakesWindows(template.Labels):
		return "makes Windows nodes"
	case (role != "" && role != "worker") || len(state.Missing(state.Roles(template.Spec.Labels), []string{"worker"})) > 0:
		return "makes nodes with a special role"
	case slices.ContainsFunc(template.Spec.Taints, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }):
		return "makes tainted nodes"
	case provider.SpotMarketOptions != nil || provider.SpotVMOptions != nil || provider.MarketType == "Spot" || provider.Preemptible:
		return "makes spot instances"
	}
	for _, device := range provider.Network.Devices {
		if len(device.IPAddrs)+len(device.AddressesFromPools) > 0 {
			return "uses static addresses"
		}
	}
	return ""
}

func byMachineAPI(authorities ...machinev1.MachineAuthority) bool {
	return !slices.ContainsFunc(authorities, func(a machinev1.MachineAuthority) bool {
		return a != "" && a != machinev1.MachineAuthorityMachineAPI
	})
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
