package suitetest

import (
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// watched lists what a run could leave behind, as resource.version.group, with a field that it could change.
var watched = []struct{ resource, namespace, field string }{
	{"namespaces.v1.", "", "status.phase"},
	{"configmaps.v1.", "default", ""},
	{"leases.v1.coordination.k8s.io", "default", ""},
	{"secrets.v1.", "openshift-machine-api", ""},
	{"certificatesigningrequests.v1.certificates.k8s.io", "", ""},
	{"machines.v1beta1.machine.openshift.io", "", "status.phase"},
	{"machinesets.v1beta1.machine.openshift.io", "", "spec.replicas"},
	{"machinehealthchecks.v1beta1.machine.openshift.io", "", "metadata.annotations"},
	{"machines.v1beta2.cluster.x-k8s.io", "", "status.phase"},
	{"machinesets.v1beta2.cluster.x-k8s.io", "", "spec.replicas"},
	{"machinehealthchecks.v1beta2.cluster.x-k8s.io", "", "metadata.annotations"},
	{"awsmachines.v1beta2.infrastructure.cluster.x-k8s.io", "", ""},
	{"awsmachinetemplates.v1beta2.infrastructure.cluster.x-k8s.io", "", ""},
	{"machineconfigpools.v1.machineconfiguration.openshift.io", "", "spec.configuration.name"},
	{"machineconfigs.v1.machineconfiguration.openshift.io", "", ""},
	{"clusterautoscalers.v1.autoscaling.openshift.io", "", "spec"},
	{"machineautoscalers.v1beta1.autoscaling.openshift.io", "", ""},
	{"persistentvolumeclaims.v1.", "", ""},
	{"baremetalhosts.v1alpha1.metal3.io", "", "spec.consumerRef.name"},
}

// snapshot describes the cluster, its hosts and the lab's cloud, a line for each thing.
func (l lab) snapshot() []string {
	l.Helper()
	lines := strings.Split(l.sh("nodelife-lab inventory"), "\n")
	if os.Getenv("NODELIFE_BAREMETAL_HOSTS") != "" {
		// A spare server that is switched off keeps what was installed on its disk.
		switchedOff := func(line string) bool { return strings.HasPrefix(line, "host ") && strings.HasSuffix(line, " down") }
		lines = slices.DeleteFunc(lines, switchedOff)
	}
	for _, kind := range watched {
		resource, _ := schema.ParseResourceArg(kind.resource)
		list, err := l.dynamic.Resource(*resource).Namespace(kind.namespace).List(l.Context(), metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		l.check(err)
		for _, item := range list.Items {
			value, _, _ := unstructured.NestedFieldNoCopy(item.Object, strings.Split(kind.field, ".")...)
			lines = append(lines, fmt.Sprintf("%s %s %v", resource.Resource, item.GetName(), value))
		}
	}
	nodes, err := l.kube.CoreV1().Nodes().List(l.Context(), metav1.ListOptions{})
	l.check(err)
	for _, node := range nodes.Items {
		lines = append(lines, describeNode(node))
		if units := l.sh("nodelife-lab host %s -- systemctl list-units --no-legend 'nodelife*'", node.Name); units != "" {
			lines = append(lines, node.Name+" runs "+units)
		}
	}
	return lines
}

func describeNode(node corev1.Node) string {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	// These two follow the node's state by a moment, and are nobody's to restore.
	taints := slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == "UpdateInProgress" || strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	})
	return fmt.Sprintf("node %s ready=%t cordoned=%t %v %v %s %s", node.Name, ready, node.Spec.Unschedulable, node.Labels, taints,
		node.Annotations[handSet], node.Annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"])
}

// unchanged fails unless everything is as in the snapshot, at once: cleanup must not return early.
func (l lab) unchanged(before []string) {
	l.Helper()
	if difference := l.changes(before); len(difference) > 0 {
		l.Fatalf("the lab is not as it was:\n%s", strings.Join(difference, "\n"))
	}
}

// changes lists the lines that have come and gone since the snapshot.
func (l lab) changes(before []string) (difference []string) {
	l.Helper()
	after := l.snapshot()
	for _, line := range after {
		if !slices.Contains(before, line) {
			difference = append(difference, "+ "+line)
		}
	}
	for _, line := range before {
		if !slices.Contains(after, line) {
			difference = append(difference, "- "+line)
		}
	}
	return difference
}

const handSet = "example.com/by-hand"

// makeLivedIn gives the cluster what a deleted Node would lose or set off: an administrator's
// label, taint and annotation on each worker, and a health check over all of them.
func (l lab) makeLivedIn() {
	l.Helper()
	l.sh(`workers="nodes -l node-role.kubernetes.io/worker"
		oc label $workers %[1]s=label; oc annotate $workers %[1]s=note; oc adm taint $workers %[1]s=taint:PreferNoSchedule`, handSet)
	l.apply(healthCheckOfWorkers)
}

const healthCheckOfWorkers = `
apiVersion: machine.openshift.io/v1beta1
kind: MachineHealthCheck
metadata: {name: workers, namespace: openshift-machine-api, annotations: {example.com/by-hand: note}}
spec:
  selector: {matchLabels: {machine.openshift.io/cluster-api-machine-role: worker}}
  unhealthyConditions: [{type: Ready, status: Unknown, timeout: 300s}]
`
