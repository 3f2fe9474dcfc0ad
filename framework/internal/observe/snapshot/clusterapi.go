package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/state"
)

// physicalKinds are the infrastructure Machines of Cluster API's providers of bare metal.
var physicalKinds = []string{
	"AgentMachine", "ByoMachine", "HetznerBareMetalMachine", "MaasMachine", "Metal3Machine", "MetalMachine", "PacketMachine",
	"TinkerbellMachine",
}

// Guest is a Cluster API Machine of another cluster that this one manages, such as a hosted one. Its Node and its CSRs are there.
type Guest struct {
	// Machine is in the Machine API's form, and Conditions are Cluster API's own.
	Machine    *machinev1.Machine
	Conditions Conditions
	// NodePool is HyperShift's, as NAMESPACE/NAME, or "".
	NodePool string
	// Physical is true for the providers of bare metal.
	Physical bool
}

// IsGuest reports whether a Machine, which may be nil, is a guest's.
func (s *Snapshot) IsGuest(machine *machinev1.Machine) bool {
	return machine != nil && s.Guests[machine.Namespace+"/"+machine.Name].Machine == machine
}

// Conditions are those of an object of Cluster API or HyperShift.
type Conditions = clusterapi.Conditions

// reduceClusterAPI takes a Machine, a MachineSet, or the provider's object for a Machine.
func reduceClusterAPI(object *unstructured.Unstructured) func(*Snapshot) {
	if clusterapi.IsProviders(object) {
		name, complaint := object.GetName(), clusterapi.ComplaintOf(object)
		return func(s *Snapshot) { s.ClusterAPI.Complaints[name] = complaint }
	}
	own := cmp.Or(object.GetNamespace(), state.ClusterAPINamespace) == state.ClusterAPINamespace
	if own {
		object.SetNamespace(state.ClusterAPINamespace)
	}
	view, err := clusterapi.View(object)
	if err != nil {
		return nil
	}
	scaled, edited := lastEdit(view, "replicas"), lastEdit(view)
	view.SetManagedFields(nil)
	switch typed := view.(type) {
	case *machinev1.MachineSet:
		if own {
			return func(s *Snapshot) { s.ClusterAPI.Sets[typed.Name], s.ClusterAPI.SetEdited[typed.Name] = typed, scaled }
		}
	case *machinev1.Machine:
		if own {
			return func(s *Snapshot) {
				s.ClusterAPI.Machines[typed.Name], s.ClusterAPI.MachineEdited[typed.Name] = typed, edited
			}
		}
		return reduceGuest(object, typed)
	}
	return nil
}

func reduceGuest(object *unstructured.Unstructured, machine *machinev1.Machine) func(*Snapshot) {
	var from struct {
		Spec struct {
			InfrastructureRef clusterapi.Reference `json:"infrastructureRef"`
		} `json:"spec"`
		Status clusterapi.Reported `json:"status"`
	}
	// Nothing acts on a paused Machine.
	if clusterapi.IsPaused(machine) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &from) != nil {
		return nil
	}
	guest := Guest{
		Machine: machine, Conditions: from.Status.All(), NodePool: machine.Annotations["hypershift.openshift.io/nodePool"],
		Physical: slices.Contains(physicalKinds, from.Spec.InfrastructureRef.Kind),
	}
	return func(s *Snapshot) { s.Guests[machine.Namespace+"/"+machine.Name] = guest }
}

// ClusterAPI holds views of what Cluster API has of the cluster itself, mirrors included.
type ClusterAPI struct {
	Machines                 map[string]*machinev1.Machine
	Sets                     map[string]*machinev1.MachineSet
	MachineEdited, SetEdited map[string]time.Time
	// Complaints holds what the provider says is wrong with each Machine.
	Complaints map[string]string
}

// ByAuthority returns a snapshot that has each Machine and MachineSet as the API that is authoritative for it has it.
func (s *Snapshot) ByAuthority() *Snapshot {
	if len(s.ClusterAPI.Machines)+len(s.ClusterAPI.Sets) == 0 {
		return s
	}
	merged, cluster := *s, *s.Cluster
	merged.Cluster = &cluster
	cluster.Machines = clusterapi.Merged(cluster.Machines, s.ClusterAPI.Machines)
	merged.MachineSets = clusterapi.Merged(s.MachineSets, s.ClusterAPI.Sets)
	for name, machine := range cluster.Machines {
		cluster.Machines[name] = clusterapi.WithComplaint(machine, s.ClusterAPI.Complaints[name])
	}
	merged.MachineEdited = editedAmong(cluster.Machines, s.MachineEdited, s.ClusterAPI.MachineEdited)
	merged.SetEdited = editedAmong(merged.MachineSets, s.SetEdited, s.ClusterAPI.SetEdited)
	// The Node of a Machine that is left out, because somebody has paused it, must not seem to have lost it.
	leftOut := len(state.Missing(slices.Collect(maps.Keys(s.ClusterAPI.Machines)), slices.Collect(maps.Keys(cluster.Machines)))) > 0
	cluster.HasClusterAPI = len(s.ClusterAPI.Machines) > 0 && !leftOut && !slices.Contains(s.Unread, ClusterAPIMachines)
	return &merged
}

func editedAmong[T state.Object](objects map[string]T, inMachineAPI, inClusterAPI map[string]time.Time) map[string]time.Time {
	edited := maps.Clone(inMachineAPI)
	for name, object := range objects {
		if state.ByClusterAPI(object) {
			edited[name] = inClusterAPI[name]
		}
	}
	return edited
}

func reduceNodePool(object *unstructured.Unstructured) func(*Snapshot) {
	var from struct {
		Status struct {
			Conditions Conditions `json:"conditions"`
		} `json:"status"`
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &from) != nil {
		return nil
	}
	name := object.GetNamespace() + "/" + object.GetName()
	return func(s *Snapshot) { s.NodePools[name] = from.Status.Conditions }
}
