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

// productWriters start the names of the programs under test. A program writes under the name of its binary,
// whatever it adds to its user agent. Cluster API's binary is "manager" from OpenShift 4.21, like that of many an operator,
// so that name says nothing and is left out.
var productWriters = []string{
	// The machine-config operator.
	"machine-config-", "machine-os-builder",
	// The Machine API, and what approves and prepares its hosts.
	"machine-controller", "machineset-controller", "nodelink-controller", "machine-healthcheck", "termination-handler",
	"machine-api-", "machine-approver", "baremetal-operator", "azure-cloud-node-manager",
	// Cluster API.
	"cluster-api-", "capi-", "cluster-capi-operator",
	// Kubernetes, its network, and what installs and upgrades the cluster.
	"kubelet", "kube-controller-manager", "kube-apiserver", "kube-scheduler", "ovnkube", "cluster-network-operator",
	"cluster-bootstrap", "cluster-version-operator",
}

// IsProduct reports whether the writer is one of the programs under test.
func (w Writer) IsProduct() bool {
	// Each cloud's controller has the cloud's name in front.
	return strings.HasSuffix(string(w), "cloud-controller-manager") ||
		slices.ContainsFunc(productWriters, func(prefix string) bool { return strings.HasPrefix(string(w), prefix) })
}

// IsStranger reports whether the writer is known, and is neither the suite nor the product.
func (w Writer) IsStranger() bool { return w != "" && w != Suite && !w.IsProduct() }

// WriterOf returns who last changed a field. Its path is spelled as managed fields do: "f:spec", "f:paused".
func WriterOf(object metav1.Object, path ...string) Writer {
	if writers := WritersOf(object, path...); len(writers) > 0 {
		return writers[0]
	}
	return ""
}

// WritersOf is [WriterOf] for a field with parts, of which each may have another writer.
func WritersOf(object metav1.Object, path ...string) (writers []Writer) {
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 != nil && hasPath(entry.FieldsV1.GetRawBytes(), path) {
			writers = append(writers, Writer(entry.Manager))
		}
	}
	return writers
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
