package state

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Writer is the program that managed fields name for a field, or "" if they name none.
type Writer string

// Suite is how the suite's own writes are named.
const Suite Writer = "nodelife"

// productWriters start the names of the programs under test.
var productWriters = []string{"machine-config-", "machine-controller", "nodelink-controller", "cluster-api-", "kubelet", "kube-controller-manager"}

// IsStranger reports whether the writer is known, and is neither the suite nor the product.
func (w Writer) IsStranger() bool {
	isProduct := slices.ContainsFunc(productWriters, func(prefix string) bool { return strings.HasPrefix(string(w), prefix) })
	return w != "" && w != Suite && !isProduct
}

// WriterOf returns who last changed a field. Its path is spelled as managed fields do: "f:spec", "f:paused".
func WriterOf(object metav1.Object, path ...string) Writer {
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 != nil && hasPath(entry.FieldsV1.GetRawBytes(), path) {
			return Writer(entry.Manager)
		}
	}
	return ""
}

func hasPath(fields json.RawMessage, path []string) bool {
	if len(path) == 0 {
		return fields != nil
	}
	var children map[string]json.RawMessage
	return json.Unmarshal(fields, &children) == nil && hasPath(children[path[0]], path[1:])
}

// CordonedBy returns who cordoned a node, or "" if it is not cordoned or does not say.
func CordonedBy(node *corev1.Node) Writer {
	if node == nil || !node.Spec.Unschedulable {
		return ""
	}
	return WriterOf(node, "f:spec", "f:unschedulable")
}
