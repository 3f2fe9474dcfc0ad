package change

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// egressLabel would let OVN-Kubernetes move somebody's egress IP to a worker that is about to be destroyed.
	egressLabel = "k8s.ovn.org/egress-assignable"
	// osStreamLabel keeps boot-image management from giving a set the default stream's image.
	osStreamLabel = state.MCOPrefix + "osstream"
	// archAnnotation tells boot-image management the set's architecture. Without it, 4.19 gives the set the control plane's image.
	archAnnotation = "capacity.cluster-autoscaler.kubernetes.io/labels"
	// noRemediationLabel has the Node Health Check operator pass over one node.
	noRemediationLabel = "remediation.medik8s.io/exclude-from-remediation"
)

// RunTaint keeps other people's pods off a worker that a run adds. It evicts nothing, and the
// DaemonSets that a node needs in order to work tolerate every taint.
func RunTaint(mark string) corev1.Taint {
	return corev1.Taint{Key: state.MarkLabel, Value: mark, Effect: corev1.TaintEffectNoSchedule}
}

// addedNodeLabels mark a worker that a run adds, and keep it out of NodeHealthChecks and of the Services' load balancers.
func addedNodeLabels(mark string, needsLoadBalancer bool) map[string]string {
	labels := map[string]string{state.MarkLabel: mark, noRemediationLabel: "true"}
	if !needsLoadBalancer {
		labels[corev1.LabelNodeExcludeBalancers] = "true"
	}
	return labels
}

// leavesThroughLoadBalancer is true of an Azure worker whose outbound traffic goes through the cluster's public load balancer.
// One backend pool serves that and the Services, so a worker that the cloud controller took out of it could pull no image.
func leavesThroughLoadBalancer(providerSpec []byte) bool {
	var spec struct{ PublicLoadBalancer string }
	return json.Unmarshal(providerSpec, &spec) == nil && spec.PublicLoadBalancer != ""
}

// outsideLoadBalancers removes the fields by which the Machine API itself registers an instance with a load balancer on AWS, Azure and GCP.
func outsideLoadBalancers(providerSpec []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(providerSpec, &fields); err != nil {
		return nil, fmt.Errorf("reading the provider spec: %w", err)
	}
	for _, field := range []string{"loadBalancers", "internalLoadBalancer", "targetPools"} {
		delete(fields, field)
	}
	return json.Marshal(fields)
}

// cloneOf returns an empty copy of source that carries the run's mark, down to its Nodes.
// Of the annotations it has only the architecture: through others, an autoscaler would take over its replicas.
// It has no lifecycle hooks, whose owners would not know to release them.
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
	spec.Labels = with(spec.Labels, addedNodeLabels(mark, leavesThroughLoadBalancer(providerSpec)))
	machineLabels := with(source.Spec.Template.Labels, nil)
	delete(spec.Labels, egressLabel)
	delete(spec.Labels, state.MachineSetLabel) // A mirror has it here too, where it would outrank the clone's own.
	delete(machineLabels, egressLabel)         // In Cluster API a Machine's own labels reach its Node.
	spec.Taints = append(spec.Taints, RunTaint(mark))

	if id := source.Spec.Template.Labels[machinev1.MachineClusterIDLabel]; id != "" {
		marked[machinev1.MachineClusterIDLabel] = id
		members[machinev1.MachineClusterIDLabel] = id
	}
	if stream, ok := source.Labels[osStreamLabel]; ok {
		marked[osStreamLabel] = stream
	}
	var annotations map[string]string
	if architecture, ok := source.Annotations[archAnnotation]; ok {
		annotations = map[string]string{archAnnotation: architecture}
	}
	return &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: source.Namespace, Labels: marked, Annotations: annotations},
		Spec: machinev1.MachineSetSpec{
			Replicas: new(int32(0)),
			Selector: metav1.LabelSelector{MatchLabels: members},
			Template: machinev1.MachineTemplateSpec{
				ObjectMeta: machinev1.ObjectMeta{Labels: with(machineLabels, members)},
				Spec:       spec,
			},
		},
	}
}

// machinesOfClone returns the Machines of a run's clone, as the APIs have them now.
func (c *Client) machinesOfClone(ctx context.Context, clone ledger.Entry) ([]machinev1.Machine, error) {
	name := clone.MachineSet.Name
	selector := fmt.Sprintf("%s=%s,%s=%s", state.MachineSetLabel, name, state.MarkLabel, clone.Run)
	machines, err := c.machinesAnywhere(ctx, clone.MachineSet.Namespace(), metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, fmt.Errorf("listing the Machines of %s: %w", name, err)
	}
	return machines, nil
}
