package live

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/state"
)

// This file has what a test does to a node. Each act returns at once, and [Cluster.AwaitRest] waits for what follows from it.
// For any other object, use clustertest.Edit with [clustertest.Server.As].

// EditNode changes a Node under a field manager.
func (c *Cluster) EditNode(manager, node string, change func(*corev1.Node)) {
	c.t.Helper()
	clustertest.Edit(c.As(manager), &corev1.Node{ObjectMeta: named(node)}, change)
}

// Cordon cordons a node under a field manager.
func (c *Cluster) Cordon(manager, node string) {
	c.t.Helper()
	c.EditNode(manager, node, cordon)
}

// Uncordon lifts anybody's cordon.
func (c *Cluster) Uncordon(manager, node string) {
	c.t.Helper()
	c.EditNode(manager, node, uncordon)
}

// Drain cordons a node under a field manager, and evicts the pods that no disruption budget protects.
func (c *Cluster) Drain(manager, node string) {
	c.t.Helper()
	c.Cordon(manager, node)
	c.evictFrom(node)
}

// Taint adds a taint under a field manager.
func (c *Cluster) Taint(manager, node string, taint corev1.Taint) {
	c.t.Helper()
	c.EditNode(manager, node, func(node *corev1.Node) { setTaint(node, taint, true) })
}

// Scale sets the replicas of the workers' MachineSet under a field manager.
func (c *Cluster) Scale(manager string, replicas int32) {
	c.t.Helper()
	clustertest.Edit(c.As(manager), clustertest.MachineSet(WorkerSet, 0), func(set *machinev1.MachineSet) { set.Spec.Replicas = &replicas })
}

// Reboot reboots a host, or starts one that is off. Nothing in the API says who did that.
func (c *Cluster) Reboot(node string) {
	c.t.Helper()
	c.onHost(node, c.boot)
}

// PowerOff switches a host off.
func (c *Cluster) PowerOff(node string) {
	c.t.Helper()
	c.onHost(node, c.powerOff)
}

// StopKubelet leaves a host running without its kubelet, until [Cluster.RestartKubelet].
func (c *Cluster) StopKubelet(node string) {
	c.t.Helper()
	c.onHost(node, c.stopKubelet)
}

// RestartKubelet starts a new kubelet in the same boot. It registers the Node again if that has gone.
func (c *Cluster) RestartKubelet(node string) {
	c.t.Helper()
	c.onHost(node, c.restartKubelet)
}

// Terminate removes an instance behind the Machine API's back.
func (c *Cluster) Terminate(node string) {
	c.t.Helper()
	c.onHost(node, c.terminate)
}

// MachineOf returns the Machine that a host was launched for, or nil if there is none now.
func (c *Cluster) MachineOf(node string) *machinev1.Machine {
	c.t.Helper()
	machine := &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace}}
	c.onHost(node, func(h *host) { machine.Name = h.machine })
	return clustertest.Get(c.Server, machine)
}

// Instances names the hosts that have not been terminated.
func (c *Cluster) Instances() (names []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.hosts {
		if !h.terminated {
			names = append(names, h.name)
		}
	}
	return names
}

// Launched counts the hosts that the cluster has ever had.
func (c *Cluster) Launched() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.hosts)
}

func (c *Cluster) onHost(name string, act func(*host)) {
	c.t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.hostNamed(name)
	if h == nil {
		c.t.Errorf("the cluster has never had a host named %s", name)
		return
	}
	act(h)
	c.roundIn(0)
}
