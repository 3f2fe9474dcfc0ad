package evidence

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

type hostRecord struct {
	Node    *nodeRecord    `json:"node"`
	Machine *machineRecord `json:"machine"`
	CSRs    []*state.CSR   `json:"csrs"`
}

type nodeRecord struct {
	Name        string                `json:"name"`
	UID         types.UID             `json:"uid"`
	Deleted     bool                  `json:"deleted,omitempty"`
	Roles       []string              `json:"roles"`
	Annotations map[string]string     `json:"annotations"`
	Spec        corev1.NodeSpec       `json:"spec"`
	Addresses   []corev1.NodeAddress  `json:"addresses"`
	Conditions  []string              `json:"conditions"`
	Info        corev1.NodeSystemInfo `json:"info"`
}

// machineRecord leaves out the provider spec and status, into which users and providers put anything.
type machineRecord struct {
	Name       string               `json:"name"`
	Phase      string               `json:"phase"`
	ProviderID string               `json:"providerID"`
	NodeRef    string               `json:"nodeRef"`
	Addresses  []corev1.NodeAddress `json:"addresses"`
	Conditions []string             `json:"conditions"`
	Error      string               `json:"error,omitempty"`
}

func (c *Collector) describe(host state.Host) hostRecord {
	record := hostRecord{CSRs: slices.Concat(host.ClientCSRs, host.ServingCSRs)}
	condition := func(kind, status, reason, message string) string {
		return c.Redactor.Clean(strings.TrimSpace(kind + "=" + status + " " + reason + " " + message))
	}
	node := host.Node
	if node == nil {
		node = host.DeletedNode
	}
	if node != nil {
		record.Node = &nodeRecord{
			Name: node.Name, UID: node.UID, Deleted: host.Node == nil, Roles: facts.Roles(node.Labels), Annotations: map[string]string{},
			Spec: *node.Spec.DeepCopy(), Addresses: node.Status.Addresses, Info: node.Status.NodeInfo,
		}
		for i, taint := range node.Spec.Taints {
			record.Node.Spec.Taints[i].Value = c.Redactor.CleanMetadata(taint.Key, taint.Value)
		}
		for _, key := range []string{
			state.CurrentConfig, state.DesiredConfig, state.ConfigState, state.ConfigReason,
			state.DesiredDrain, facts.LastAppliedDrain, state.MachineAnnotation,
		} {
			if value, ok := node.Annotations[key]; ok {
				record.Node.Annotations[key] = c.Redactor.Clean(value)
			}
		}
		for _, is := range node.Status.Conditions {
			record.Node.Conditions = append(record.Node.Conditions, condition(string(is.Type), string(is.Status), is.Reason, is.Message))
		}
	}
	if machine := host.Machine; machine != nil {
		record.Machine = &machineRecord{
			Name:       machine.Name,
			Phase:      state.Phase(machine),
			ProviderID: ptr.Deref(machine.Spec.ProviderID, ""),
			NodeRef:    state.NodeRef(machine),
			Addresses:  machine.Status.Addresses,
			Error:      c.Redactor.Clean(ptr.Deref(machine.Status.ErrorMessage, "")),
		}
		for _, is := range machine.Status.Conditions {
			line := condition(string(is.Type), string(is.Status), is.Reason, is.Message)
			record.Machine.Conditions = append(record.Machine.Conditions, line)
		}
	}
	return record
}
