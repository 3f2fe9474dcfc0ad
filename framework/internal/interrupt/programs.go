// Package interrupt says which program a run restarts at which point of a worker's life, and decides that for each repeat.
// It makes no calls. Package attempt follows the workers, and package change does the restarts.
package interrupt

import (
	"regexp"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/state"
)

// Program is what can be restarted.
type Program string

// The programs. The first four serve the whole cluster. The others are restarted only on a worker that the run has added.
const (
	MachineAPI       Program = "machine-api"
	Approver         Program = "machine-approver"
	CloudController  Program = "cloud-controller"
	ConfigController Program = "machine-config-controller"
	Daemon           Program = "machine-config-daemon"
	Kubelet          Program = "kubelet"
	Power            Program = "power"
)

// Programs lists them all.
var Programs = []Program{MachineAPI, Approver, CloudController, ConfigController, Daemon, Kubelet, Power}

// Controller is how the API shows a program that serves the whole cluster.
type Controller struct {
	// Selector picks its pods in Namespace.
	Namespace, Selector string
	// Leases matches the names of those that it must win before it works.
	Leases *regexp.Regexp
	// Away is how long it usually does no work after a restart.
	Away time.Duration
}

const (
	// A program that ends without giving up its Lease has its successor wait the Lease out, and then until its next try.
	// By OpenShift's convention those are 137 s and 26 s. The Machine API's Leases last 120 s.
	leaseWaitedOut = (137 + 26) * time.Second
	// A program that gives its Lease up is away for the start of a pod, and at most one try.
	leaseGivenUp = 30 * time.Second
	// BackWithin is twice the longest of those. A controller that is not back by then is not coming.
	BackWithin = 2 * leaseWaitedOut
)

// Only the bare-metal provider names its Lease otherwise.
var machineAPILeases = regexp.MustCompile("^cluster-api-provider-|^controller-leader-election-capbm$")

var controllers = map[Program]Controller{
	MachineAPI: {state.MachineNamespace, "api=clusterapi,k8s-app=controller", machineAPILeases, leaseWaitedOut},
	Approver: {
		"openshift-cluster-machine-approver", "app=machine-approver", regexp.MustCompile("^cluster-machine-approver-leader"), leaseGivenUp,
	},
	CloudController: {
		"openshift-cloud-controller-manager", "infrastructure.openshift.io/cloud-controller-manager",
		regexp.MustCompile("^cloud-controller-manager"), leaseWaitedOut,
	},
	ConfigController: {
		state.MCONamespace, "k8s-app=machine-config-controller", regexp.MustCompile("^machine-config-controller"), leaseGivenUp,
	},
}

// Controller returns false for a program of the worker's own.
func (p Program) Controller() (Controller, bool) {
	controller, is := controllers[p]
	return controller, is
}

// mayStopAt reports whether a restart at a point leaves every scenario's claim as it is.
// A reset of the host, for one, would fail any scenario that expects no reboot.
func (p Program) mayStopAt(point Point) bool {
	if _, isController := p.Controller(); isController {
		return true
	}
	row := rowOf(point)
	return slices.Contains(row.responsible, p) || slices.Contains(row.involved, p)
}
