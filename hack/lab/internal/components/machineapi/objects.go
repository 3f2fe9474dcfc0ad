package machineapi

import (
	"context"
	"encoding/json"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

// Labels that the installer puts on Machines.
const (
	roleLabel       = "machine.openshift.io/cluster-api-machine-role"
	typeLabel       = "machine.openshift.io/cluster-api-machine-type"
	machineSetLabel = "machine.openshift.io/cluster-api-machineset"
)

// Layout is what an installer asks of the Machine API.
type Layout struct {
	InfraID string
	// MasterSpec is the provider spec of the one control-plane Machine.
	MasterSpec any
	Workers    []WorkerSet
	// ClusterAPI hands the workers' sets to Cluster API.
	ClusterAPI bool
}

// WorkerSet describes one MachineSet.
type WorkerSet struct {
	// Suffix follows the infrastructure ID in the set's name.
	Suffix      string
	Replicas    int
	Annotations map[string]string
	Spec        any
}

// Capacity returns the annotations by which a provider tells the autoscaler a Machine's size.
func Capacity(cpus, memoryMiB int) map[string]string {
	return map[string]string{
		"machine.openshift.io/vCPU":     fmt.Sprint(cpus),
		"machine.openshift.io/memoryMb": fmt.Sprint(memoryMiB),
	}
}

// MasterName names the control-plane Machine.
func MasterName(infraID string) string { return infraID + "-master-0" }

// Install creates the layout.
func Install(ctx context.Context, c client.Client, layout Layout) error {
	spec, err := machineSpec(layout.MasterSpec)
	if err != nil {
		return err
	}
	objects := []client.Object{&machinev1.Machine{
		ObjectMeta: objectMeta(MasterName(layout.InfraID), machineLabels(layout.InfraID, "master")),
		Spec:       spec,
	}}
	for _, workers := range layout.Workers {
		set, err := machineSet(layout.InfraID, workers)
		if err != nil {
			return err
		}
		if layout.ClusterAPI {
			set.Spec.AuthoritativeAPI = machinev1.MachineAuthorityClusterAPI
			set.Spec.Template.Spec.AuthoritativeAPI = machinev1.MachineAuthorityClusterAPI
		}
		objects = append(objects, set)
	}
	return install.Create(ctx, c, objects...)
}

func machineSet(infraID string, workers WorkerSet) (*machinev1.MachineSet, error) {
	spec, err := machineSpec(workers.Spec)
	if err != nil {
		return nil, err
	}
	name := infraID + "-" + workers.Suffix
	labels := machineLabels(infraID, "worker")
	labels[machineSetLabel] = name
	set := &machinev1.MachineSet{
		ObjectMeta: objectMeta(name, map[string]string{machinev1.MachineClusterIDLabel: infraID}),
		Spec: machinev1.MachineSetSpec{
			Replicas: ptr.To(int32(workers.Replicas)),
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{
				machinev1.MachineClusterIDLabel: infraID,
				machineSetLabel:                 name,
			}},
			Template: machinev1.MachineTemplateSpec{ObjectMeta: machinev1.ObjectMeta{Labels: labels}, Spec: spec},
		},
	}
	set.Annotations = workers.Annotations
	return set, nil
}

func machineLabels(infraID, role string) map[string]string {
	return map[string]string{machinev1.MachineClusterIDLabel: infraID, roleLabel: role, typeLabel: role}
}

func machineSpec(providerSpec any) (machinev1.MachineSpec, error) {
	raw, err := json.Marshal(providerSpec)
	if err != nil {
		return machinev1.MachineSpec{}, fmt.Errorf("encoding a provider spec: %w", err)
	}
	return machinev1.MachineSpec{ProviderSpec: machinev1.ProviderSpec{Value: &runtime.RawExtension{Raw: raw}}}, nil
}

func objectMeta(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: install.MachineNamespace, Name: name, Labels: labels}
}

// terminationHandler is a health check that every cluster with a working Machine API has, Machines or not.
func terminationHandler() *machinev1.MachineHealthCheck {
	return &machinev1.MachineHealthCheck{
		ObjectMeta: objectMeta("machine-api-termination-handler", map[string]string{"k8s-app": "termination-handler"}),
		Spec: machinev1.MachineHealthCheckSpec{
			Selector:            metav1.LabelSelector{MatchLabels: map[string]string{machine.MachineInterruptibleInstanceLabelName: ""}},
			MaxUnhealthy:        ptr.To(intstr.FromString("100%")),
			NodeStartupTimeout:  &metav1.Duration{},
			UnhealthyConditions: []machinev1.UnhealthyCondition{{Type: "Terminating", Status: corev1.ConditionTrue}},
		},
	}
}

// SetsInZones returns a set for each zone, with the workers spread over them. Earlier zones take the remainder.
// The prefix goes before the zone in a set's name.
func SetsInZones(workers int, prefix string, zones []string, specIn func(zone string) any) (sets []WorkerSet) {
	for n, zone := range zones {
		sets = append(sets, WorkerSet{
			Suffix: "worker-" + prefix + zone, Replicas: (workers + len(zones) - 1 - n) / len(zones),
			Annotations: Capacity(CPUs, MemoryMiB), Spec: specIn(zone),
		})
	}
	return sets
}

// The size of an instance in any of the lab's clouds.
const (
	CPUs      = 4
	MemoryMiB = 16384
)
