package state

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterAPIMachineAnnotation is where Cluster API names a Node's Machine.
const ClusterAPIMachineAnnotation = "cluster.x-k8s.io/machine"

// ByClusterAPI reports whether a Machine, a MachineSet or a MachineHealthCheck is Cluster API's.
// The suite gives those the Machine API's Go types, so only the namespace tells.
func ByClusterAPI(object metav1.Object) bool { return object.GetNamespace() == ClusterAPINamespace }

// NamespaceOfAPI returns where Cluster API keeps its Machines, or else where the Machine API does.
func NamespaceOfAPI(clusterAPI bool) string {
	if clusterAPI {
		return ClusterAPINamespace
	}
	return MachineNamespace
}

// clusterAPIMachineOf returns the Machine that Cluster API names on a Node, which may be nil. That of a hosted cluster's Node is elsewhere.
func clusterAPIMachineOf(node *corev1.Node) string {
	if node == nil || node.Annotations["cluster.x-k8s.io/cluster-namespace"] != ClusterAPINamespace {
		return ""
	}
	return node.Annotations[ClusterAPIMachineAnnotation]
}

// MachineOf returns the Machine that either API names on a Node, as NAMESPACE/NAME, or "".
func MachineOf(node *corev1.Node) string {
	if name := clusterAPIMachineOf(node); name != "" {
		return cmp.Or(node.Annotations[MachineAnnotation], ClusterAPINamespace+"/"+name)
	}
	return node.Annotations[MachineAnnotation]
}

func (c *Cluster) annotatedMachine(node *corev1.Node) string {
	if node == nil {
		return ""
	}
	namespace, name, _ := strings.Cut(MachineOf(node), "/")
	if namespace == ClusterAPINamespace && !c.HasClusterAPI {
		return ""
	}
	return name
}

// ByClusterAPI reports whether Cluster API is authoritative for the host's Machine, or had been for one that has gone.
func (h Host) ByClusterAPI() bool {
	if h.Machine != nil {
		return ByClusterAPI(h.Machine)
	}
	return clusterAPIMachineOf(cmp.Or(h.Node, h.DeletedNode, h.NodeBefore)) != ""
}

// CordonedBy is the function of that name, with a telling name for Cluster API's controller while that removes the host.
func (h Host) CordonedBy() Writer {
	by := CordonedBy(h.Node)
	if by == "manager" && h.Machine != nil && ByClusterAPI(h.Machine) && h.Machine.DeletionTimestamp != nil {
		return "cluster-api-manager"
	}
	return by
}
