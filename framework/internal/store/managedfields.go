package store

import (
	"encoding/json"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// fieldTree picks a part of an object's managed fields. A nil tree picks all that is below it, and an empty one only the field itself.
type fieldTree map[string]fieldTree

// The fields whose writers say who made a change.
var (
	nodeFields = fieldTree{
		"f:metadata": {
			"f:finalizers": nil, "f:labels": nil,
			"f:annotations": {"f:" + state.DesiredConfig: nil, "f:" + facts.DesiredImage: nil, "f:" + state.DesiredDrain: nil},
		},
		"f:spec": {"f:unschedulable": nil, "f:taints": nil},
	}
	machineFields = fieldTree{
		"f:metadata": {
			"f:finalizers":  nil,
			"f:annotations": {"f:" + deleteAnnotations[0]: nil, "f:" + deleteAnnotations[1]: nil, "f:" + facts.SkipDrain: nil},
		},
		"f:spec": {"f:lifecycleHooks": nil},
	}
	poolFields          = fieldTree{"f:spec": {"f:paused": nil, "f:nodeSelector": {}}}
	machineSetFields    = fieldTree{"f:spec": {"f:replicas": nil}}
	machineConfigFields = fieldTree{"f:spec": {}}
)

// trimManagedFields drops the bulk of an object's managed fields.
func trimManagedFields(object metav1.Object) {
	wanted := fieldTree{}
	switch object.(type) {
	case *corev1.Node:
		wanted = nodeFields
	case *machinev1.Machine:
		wanted = machineFields
	case *mcfgv1.MachineConfigPool:
		wanted = poolFields
	case *machinev1.MachineSet:
		wanted = machineSetFields
	case *mcfgv1.MachineConfig:
		wanted = machineConfigFields
	}
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 == nil || len(wanted) == 0 {
			continue
		}
		picked := wanted.pick(entry.FieldsV1.GetRawBytes())
		if picked == nil {
			continue
		}
		entry.FieldsV1 = &metav1.FieldsV1{}
		entry.FieldsV1.SetRawBytes(picked)
		if entry.Subresource == "status" {
			entry.Time = nil // It moves with every heartbeat.
		}
		kept = append(kept, entry)
	}
	object.SetManagedFields(kept)
}

// pick returns nil if the fields hold nothing of the tree.
func (t fieldTree) pick(fields json.RawMessage) json.RawMessage {
	switch {
	case t == nil || fields == nil:
		return fields
	case len(t) == 0:
		return json.RawMessage("{}")
	}
	var children map[string]json.RawMessage
	_ = json.Unmarshal(fields, &children) // Damaged fields name no writer.
	picked := map[string]json.RawMessage{}
	for name, below := range t {
		if child := below.pick(children[name]); child != nil {
			picked[name] = child
		}
	}
	if len(picked) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(picked) // Each part has just been decoded.
	return encoded
}
