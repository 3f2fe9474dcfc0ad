// Package live is an OpenShift cluster in memory that does things: hosts boot, join, reboot, update and go, and pods run on them.
//
// Small controllers write the states that the real ones write, in their order and under their field managers.
// They leave out what takes time or a network: a deleted pod goes at once, and no script is run.
// A pod reports what its script would have found on a host with the faults that the test has given it.
package live

import (
	"cmp"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
)

// The field managers of the product's programs, which are the names of their binaries.
const (
	MachineSetController    = "machineset-controller"
	MachineController       = "machine-controller-manager"
	MachineHealthCheck      = "machine-healthcheck"
	NodelinkController      = "nodelink-controller"
	MachineApprover         = "machine-approver"
	CloudController         = "aws-cloud-controller-manager"
	Kubelet                 = "kubelet"
	KubeControllerManager   = "kube-controller-manager"
	Scheduler               = "kube-scheduler"
	MachineConfigDaemon     = "machine-config-daemon"
	MachineConfigController = "machine-config-controller"
	MachineConfigOperator   = "machine-config-operator"
	ClusterVersionOperator  = "cluster-version-operator"
)

// Person is the field manager of somebody who uses oc.
const Person = "oc"

// Options describe a cluster. The zero value has one control-plane node and two workers of one MachineSet, on AWS.
type Options struct {
	Workers int
	// NoMachineAPI makes it a cluster of platform None, whose hosts have no Machines.
	NoMachineAPI bool
	// BootTime is how long a host takes from power to a running kubelet.
	BootTime time.Duration
	// NodeMonitorGrace is how long the Node of a silent kubelet still looks Ready. By default it is less than BootTime.
	NodeMonitorGrace time.Duration
}

// Cluster is a server with hosts and controllers. It is safe for concurrent use, from the server's hooks too.
type Cluster struct {
	*clustertest.Server
	t     testing.TB
	cloud *httptest.Server
	// wake asks for a round of the controllers although no object has changed.
	wake chan struct{}

	// mu guards the rest. The controllers hold it for a whole round.
	mu      sync.Mutex
	options Options
	hosts   []*host
	// newHostFaults are given to each host that is launched.
	newHostFaults []Fault
	// complaint, if set, decides whether the machine-config operator is Degraded.
	complaint Complaint
	// machineAPI is nil unless a test has put those controllers in a pod.
	machineAPI *leader
	// timers counts the rounds that are due later.
	timers int
	// services counts the addresses that Services have been given.
	services int32
}

// NodeName is the name of host i. Host 0 is the control plane, the workers follow, and then each host that is added.
func NodeName(i int) string { return statetest.NodeName(i) }

// Start installs a healthy cluster that is a month old, and runs its controllers until the test ends.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	options.Workers = cmp.Or(options.Workers, 2)
	options.BootTime = cmp.Or(options.BootTime, 200*time.Millisecond)
	options.NodeMonitorGrace = cmp.Or(options.NodeMonitorGrace, options.BootTime/2)

	c := &Cluster{Server: clustertest.New(t), t: t, wake: make(chan struct{}, 1)}
	c.TrackFields()
	c.ReachKubelets(kubelets{c})
	c.serveCloud()
	c.PlayNamespaces()
	c.On("create pods/eviction", c.admitEviction)
	c.After("create services", c.allocateService)
	c.After("delete namespaces", c.emptyNamespace)
	c.options = Options{Workers: options.Workers, NoMachineAPI: options.NoMachineAPI} // The first hosts boot in no time.
	c.install()
	c.options = options

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for {
			changed, _ := c.round()
			select {
			case <-t.Context().Done():
				return
			case <-changed:
			case <-c.wake:
			}
		}
	})
	return c
}

// round lets each controller take one step. It returns a channel that any change since its start closes,
// and whether a host is waiting for time to pass.
func (c *Cluster) round() (changed <-chan struct{}, waiting bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed = c.Changed()
	for _, controller := range []func(){
		c.collectGarbage, c.runMachineAPI(c.checkHealth, c.scaleMachineSets, c.reconcileMachines),
		c.monitorNodes, c.runKubelets, c.approveRequests, c.signRequests, c.reconcileCloudNodes, c.runMachineAPI(c.linkNodes),
		c.generateConfigs, c.renderConfigs, c.reconcilePools, c.runDaemons, c.drainForDaemons, c.reportOperator, c.finishUpgrade,
		c.keepConfigNodes, c.keepDaemonPods, c.keepReplicas, c.schedulePods, c.runPods, c.countBudgets,
	} {
		controller()
	}
	return changed, c.timers > 0
}

// roundIn asks for a round after a delay, before which the cluster is not at rest. Its caller holds the lock.
func (c *Cluster) roundIn(delay time.Duration) {
	c.timers++
	time.AfterFunc(delay, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.timers--
		c.askForRound()
	})
}

func (c *Cluster) askForRound() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// AwaitRest returns when no controller has anything left to do. A cluster that a fault has stuck is at rest too,
// and so is one in which only a health check's timeout is running.
func (c *Cluster) AwaitRest() {
	c.t.Helper()
	const limit = time.Minute
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		changed, waiting := c.round()
		select {
		case <-changed:
		default:
			if !waiting {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	c.t.Errorf("the cluster has not come to rest in %s", limit)
}

// edit is a controller's write. The object may have gone since the controller read it.
func edit[T clustertest.Object](c *Cluster, manager string, object T, change func(T)) {
	clustertest.EditIfThere(c.As(manager), object, change)
}
