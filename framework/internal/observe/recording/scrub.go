package recording

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

// scrubber keeps, by allow-list, what the stages read of an object, and redacts its text.
type scrubber struct {
	redactor text.Redactor
	// known saves redacting the same names and messages for every event.
	known map[[2]string]string
}

// mostKnown holds the names of some hundred nodes. Without a limit, a long watch would keep every timestamp.
const mostKnown = 20000

// object returns what is recorded of an object, or nil if no stage would read it. Essence is the same without its heartbeats.
func (s scrubber) object(object state.Object) (recorded json.RawMessage, essence string) {
	var kept any
	switch typed := object.(type) {
	case *certificatesv1.CertificateSigningRequest:
		if store.ParseCSR(typed) == nil {
			return nil, ""
		}
		recorded = encode(s.request(typed))
		return recorded, string(recorded)
	case *corev1.Node:
		node := scrubbed(s, trimNode(typed))
		recorded = encode(node)
		for i := range node.Status.Conditions {
			node.Status.Conditions[i].LastHeartbeatTime.Reset()
		}
		return recorded, string(encode(node))
	case *machinev1.Machine:
		kept = trimMachine(typed)
	case *mcfgv1.MachineConfigPool:
		kept = trimPool(typed)
	case *machinev1.MachineSet:
		kept = machinev1.MachineSet{ObjectMeta: trimMeta(typed.ObjectMeta), Spec: machinev1.MachineSetSpec{Replicas: typed.Spec.Replicas}}
	case *machinev1.MachineHealthCheck:
		kept = machinev1.MachineHealthCheck{ObjectMeta: trimMeta(typed.ObjectMeta), Spec: typed.Spec}
	case *mcfgv1.MachineConfig:
		config := mcfgv1.MachineConfig{ObjectMeta: trimMeta(typed.ObjectMeta)}
		config.Generation = typed.Generation
		kept = config
	case *configv1.ClusterOperator:
		kept = configv1.ClusterOperator{
			ObjectMeta: trimMeta(typed.ObjectMeta),
			Status:     configv1.ClusterOperatorStatus{Conditions: typed.Status.Conditions},
		}
	default:
		return nil, ""
	}
	recorded = encode(s.value(decode[any](encode(kept))))
	return recorded, string(recorded)
}

// request leaves the PEM request whole: it is public, and the stages read the names in it.
func (s scrubber) request(csr *certificatesv1.CertificateSigningRequest) certificatesv1.CertificateSigningRequest {
	kept := certificatesv1.CertificateSigningRequest{
		ObjectMeta: scrubbed(s, trimMeta(csr.ObjectMeta)),
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:    csr.Spec.Request,
			SignerName: csr.Spec.SignerName,
			Usages:     csr.Spec.Usages,
			Username:   csr.Spec.Username,
		},
		Status: certificatesv1.CertificateSigningRequestStatus{Conditions: scrubbed(s, csr.Status.Conditions)},
	}
	if len(csr.Status.Certificate) > 0 {
		kept.Status.Certificate = []byte("issued")
	}
	return kept
}

func trimMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	kept := metav1.ObjectMeta{
		Name:              meta.Name,
		Namespace:         meta.Namespace,
		UID:               meta.UID,
		CreationTimestamp: meta.CreationTimestamp,
		DeletionTimestamp: meta.DeletionTimestamp,
		Labels:            meta.Labels,
		Annotations:       maps.Clone(meta.Annotations),
		Finalizers:        meta.Finalizers,
		ManagedFields:     meta.ManagedFields,
		// The state has kept only those that say who made a change.,
	}
	maps.DeleteFunc(kept.Annotations, func(key, _ string) bool {
		read := []string{state.MCOPrefix, "machine.openshift.io/", "cluster.x-k8s.io/", "host.metal3.io/external-remediation"}
		return !slices.ContainsFunc(read, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	return kept
}

func trimNode(node *corev1.Node) *corev1.Node {
	return &corev1.Node{ObjectMeta: trimMeta(node.ObjectMeta), Spec: node.Spec, Status: corev1.NodeStatus{
		Conditions: node.Status.Conditions, Addresses: node.Status.Addresses, VolumesAttached: node.Status.VolumesAttached,
		NodeInfo: corev1.NodeSystemInfo{BootID: node.Status.NodeInfo.BootID, KubeletVersion: node.Status.NodeInfo.KubeletVersion},
	}}
}

// trimMachine leaves out the provider spec, and all of the provider status but its conditions: users and providers put anything there.
func trimMachine(machine *machinev1.Machine) machinev1.Machine {
	kept := machinev1.Machine{
		ObjectMeta: trimMeta(machine.ObjectMeta), Status: machine.Status,
		Spec: machinev1.MachineSpec{
			ProviderID:     machine.Spec.ProviderID,
			LifecycleHooks: machine.Spec.LifecycleHooks,
			Taints:         machine.Spec.Taints,
		},
	}
	if raw := kept.Status.ProviderStatus; raw != nil {
		kept.Status.ProviderStatus = &runtime.RawExtension{Raw: encode(decode[struct {
			Conditions []struct{ Status, Message string }
		}](raw.Raw))}
	}
	return kept
}

func trimPool(pool *mcfgv1.MachineConfigPool) mcfgv1.MachineConfigPool {
	kept := mcfgv1.MachineConfigPool{ObjectMeta: trimMeta(pool.ObjectMeta), Spec: pool.Spec, Status: pool.Status}
	kept.Generation = pool.Generation
	kept.Spec.Configuration.Source, kept.Status.Configuration.Source, kept.Status.CertExpirys = nil, nil, nil
	return kept
}

// scrubbed returns a copy of a value with every string redacted.
func scrubbed[T any](s scrubber, value T) T {
	return decode[T](encode(s.value(decode[any](encode(value)))))
}

func (s scrubber) value(value any) any {
	switch typed := value.(type) {
	case string:
		return s.text("", typed)
	case []any:
		cleaned := slices.Clone(typed)
		for i, item := range typed {
			cleaned[i] = s.value(item)
		}
		return cleaned
	case map[string]any:
		s.fields(typed)
	}
	return value
}

// fields redacts an object in place. The value of a label, an annotation, a taint or a selector's term is judged with its key.
func (s scrubber) fields(object map[string]any) {
	termKey, _ := object["key"].(string)
	for field, item := range object {
		switch field {
		case "labels", "annotations", "matchLabels":
			pairs, _ := item.(map[string]any)
			for key, value := range pairs {
				pairs[key] = s.named(key, value)
			}
		case "value", "values":
			object[field] = s.named(termKey, item)
		default:
			object[field] = s.value(item)
		}
	}
}

func (s scrubber) named(key string, value any) any {
	switch typed := value.(type) {
	case string:
		return s.text(key, typed)
	case []any:
		for i, item := range typed {
			typed[i] = s.named(key, item)
		}
		return typed
	}
	return s.value(value)
}

// text redacts a string, which has no key if it is not metadata.
func (s scrubber) text(key, value string) string {
	pair := [2]string{key, value}
	if cleaned, ok := s.known[pair]; ok {
		return cleaned
	}
	if len(s.known) >= mostKnown {
		clear(s.known)
	}
	if key == "" {
		s.known[pair] = s.redactor.Clean(value)
	} else {
		s.known[pair] = s.redactor.CleanMetadata(key, value)
	}
	return s.known[pair]
}

// encode and decode are for the API's own types and plain structs, which always have a JSON form.

func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}
