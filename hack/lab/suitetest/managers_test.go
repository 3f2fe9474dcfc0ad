package suitetest

import (
	"maps"
	"slices"
	"strings"
)

// writersOf holds, for each kind, the field managers that write it on OpenShift when nobody touches the cluster.
var writersOf = map[string][]string{
	"nodes":              {"kubelet", "kube-controller-manager", "machine-config-controller", "machine-config-daemon"},
	"machineconfigs":     {"machine-config-controller"},
	"machineconfigpools": {"machine-config-controller", "machine-config-operator"},
	"clusterversions":    {"cluster-version-operator"},
}

// platformWritersOf holds what a platform adds to that.
var platformWritersOf = map[string]map[string][]string{
	"aws":         withMachineAPI("aws-cloud-controller-manager"),
	"azure":       withMachineAPI("azure-cloud-node-manager"),
	"vsphere":     withMachineAPI("vsphere-cloud-controller-manager"),
	"vsphere-upi": {"nodes": {"vsphere-cloud-controller-manager"}},
	"baremetal":   withMachineAPI("machine-controller-manager"),
}

// withMachineAPI takes the program that gives a Node its provider ID.
func withMachineAPI(initialiser string) map[string][]string {
	return map[string][]string{
		"nodes":               {initialiser, "nodelink-controller"},
		"machines":            {"cluster-bootstrap", "machineset-controller", "machine-controller-manager", "nodelink-controller"},
		"machinesets":         {"cluster-bootstrap", "machineset-controller"},
		"machinehealthchecks": {"machine-api-operator", "machine-healthcheck"},
	}
}

// writesUnderRealNames checks a lab that has just come up. The suite tells the product from a person by these names.
func (l lab) writesUnderRealNames(platform string) {
	l.Helper()
	want := maps.Clone(writersOf)
	for kind, writers := range platformWritersOf[platform] {
		want[kind] = slices.Concat(want[kind], writers)
	}
	for kind, writers := range want {
		got := strings.Fields(l.sh("oc get %s -A -o jsonpath='{.items[*].metadata.managedFields[*].manager}'", kind))
		slices.Sort(got)
		got = slices.Compact(got)
		if !slices.Equal(got, slices.Sorted(slices.Values(writers))) {
			l.Errorf("%s were written by %v, want %v", kind, got, writers)
		}
	}
}
