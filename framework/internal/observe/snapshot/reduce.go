package snapshot

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

// Reduce takes over an object, and returns how to add it to a snapshot, or nil if it is of no interest.
// The function keeps only what an audit reads, so that thousands can be held until a dump has been read.
func Reduce(object state.Object) func(*Snapshot) {
	switch typed := object.(type) {
	case *certificatesv1.CertificateSigningRequest:
		return reduceCSR(typed)
	case *corev1.Pod:
		return both(reducePod(typed), reduceSystemPod(typed))
	case *corev1.ConfigMap:
		return reduceConfigMap(typed)
	case *coordinationv1.Lease:
		return reduceLease(typed)
	case *corev1.Event:
		return reduceEvent(typed)
	case *unstructured.Unstructured:
		if typed.GetKind() == NodePools.Kind {
			return reduceNodePool(typed)
		}
		return reduceClusterAPI(typed)
	case *configv1.Infrastructure:
		return func(s *Snapshot) { s.Infrastructure = typed }
	case *configv1.ClusterVersion:
		return func(s *Snapshot) { s.Version = typed }
	case *configv1.Network:
		return func(s *Snapshot) { s.Network = typed }
	case *configv1.ClusterOperator:
		typed.ManagedFields, typed.Status.RelatedObjects = nil, nil
		return func(s *Snapshot) { s.Operators[typed.Name] = typed }
	case *machinev1.MachineSet:
		edited := lastEdit(object, "replicas")
		typed.ManagedFields, typed.Spec.Template.Spec.ProviderSpec.Value = nil, nil
		return func(s *Snapshot) { s.MachineSets[typed.Name], s.SetEdited[typed.Name] = typed, edited }
	case *machinev1.Machine:
		edited, add := lastEdit(object, "metadata", "taints"), reduceJudged(object)
		return func(s *Snapshot) {
			add(s)
			s.MachineEdited[typed.Name] = edited
		}
	case *mcfgv1.MachineConfigPool:
		edited, add := lastEdit(object, "configuration"), reduceJudged(object)
		return func(s *Snapshot) {
			add(s)
			s.PoolEdited[typed.Name] = edited
		}
	}
	return reduceJudged(object)
}

// both joins two reductions of one object, of which either may be nil.
func both(first, second func(*Snapshot)) func(*Snapshot) {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func(s *Snapshot) {
		first(s)
		second(s)
	}
}

func reduceJudged(object state.Object) func(*Snapshot) {
	store.Add(state.New(""), object) // A state trims what it is given.
	return func(s *Snapshot) { store.Add(s.Cluster, object) }
}

// lastEdit returns the last write by any program that manages one of those fields of an object's spec, or with no fields by any at all.
// It is zero if managed fields do not tell. Other programs do not count, as one that keeps annotating would hide the age.
func lastEdit(object metav1.Object, fields ...string) (edited time.Time) {
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "status" || (len(fields) > 0 && !managesAny(entry, fields)) {
			continue
		}
		if entry.Time == nil {
			return time.Time{} // The API server leaves the time out of a write through the scale subresource.
		}
		edited = facts.Latest(edited, entry.Time.Time)
	}
	return edited
}

// managesAny is also true of an entry that does not say what it manages.
func managesAny(entry metav1.ManagedFieldsEntry, fields []string) bool {
	var managed struct {
		Spec map[string]json.RawMessage `json:"f:spec"`
	}
	if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &managed) != nil {
		return true
	}
	return slices.ContainsFunc(fields, func(field string) bool { return managed.Spec["f:"+field] != nil })
}

// NetworkCSR is a request by which OVN-Kubernetes or Multus gets a certificate for one node.
type NetworkCSR struct {
	Name, Component string
	Created         time.Time
	Issued          bool
}

var networkComponents = map[string]string{"system:ovn-node:": "OVN-Kubernetes", "system:multus:": "Multus"}

func reduceCSR(object *certificatesv1.CertificateSigningRequest) func(*Snapshot) {
	if csr := store.ParseCSR(object); csr != nil {
		return func(s *Snapshot) { s.Cluster.CSRs[csr.Name] = csr }
	}
	if object.Spec.SignerName != certificatesv1.KubeAPIServerClientSignerName {
		return nil
	}
	request := store.ParseRequest(object)
	if request == nil {
		return nil
	}
	for prefix, component := range networkComponents {
		// The first request is made with the kubelet's identity, and a renewal with the component's own.
		node, ok := strings.CutPrefix(request.Subject.CommonName, prefix)
		if ok && slices.Contains([]string{store.NodeUserPrefix + node, prefix + node}, object.Spec.Username) {
			csr := NetworkCSR{object.Name, component, object.CreationTimestamp.Time, len(object.Status.Certificate) > 0}
			return func(s *Snapshot) { s.NetworkCSRs[node] = append(s.NetworkCSRs[node], csr) }
		}
	}
	return nil
}
