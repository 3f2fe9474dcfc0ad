package statetest

import (
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// Two images that a cluster in image mode has built.
const (
	Image     = "registry.example/os@sha256:1111"
	NextImage = "registry.example/os@sha256:2222"
)

// Building is what a pool's Updating condition says during a build.
const Building = "Pool is waiting for OS image build to complete (mosb: worker-abc)"

// Applying is what a layered pool of OpenShift 4.23 says once its image is built, until it has settled.
const Applying = "Pool is waiting for nodes to apply OS image (mosb: worker-1)"

// Layer puts a healthy cluster's worker pool and its nodes in image mode.
func Layer(c *state.Cluster) {
	pool := c.Pools["worker"]
	pool.Status.Conditions[0].Message = "All nodes are updated with MachineConfig " + state.PoolTarget(pool) + " / Image " + Image
	for _, node := range c.Nodes {
		if facts.IsWorker(node) {
			node.Annotations[facts.CurrentImage] = Image
			node.Annotations[facts.DesiredImage] = Image
		}
	}
}

// Updating makes a pool say that it is updating, since that long ago.
func Updating(pool *mcfgv1.MachineConfigPool, ago time.Duration, message string) {
	Turn(pool, ago, mcfgv1.MachineConfigPoolUpdating)
	pool.Status.Conditions[0].Message = message
}

// UpdatingTo is Updating with the pool's target, whose image may be "".
func UpdatingTo(pool *mcfgv1.MachineConfigPool, ago time.Duration, image string) {
	message := "All nodes are updating to MachineConfig " + state.PoolTarget(pool)
	if image != "" {
		message += " / Image " + image
	}
	Updating(pool, ago, message)
}

// JoinOnBaseImage makes a node of a layered worker pool one that joined that long ago, and has not been given the image.
func JoinOnBaseImage(c *state.Cluster, node *corev1.Node, ago time.Duration) {
	node.CreationTimestamp = Ago(ago)
	SetReady(node, corev1.ConditionTrue, ago)
	delete(node.Annotations, facts.CurrentImage)
	delete(node.Annotations, facts.DesiredImage)
	UpdatingTo(c.Pools["worker"], ago, Image)
}

// DrainForImage has a node's daemon at work on an image, with the node cordoned that long ago.
func DrainForImage(node *corev1.Node, image string, ago time.Duration) {
	request := "drain-" + node.Annotations[state.DesiredConfig]
	node.Annotations[facts.DesiredImage] = image
	node.Annotations[state.ConfigState] = "Working"
	node.Annotations[state.DesiredDrain] = request
	node.Annotations[facts.LastAppliedDrain] = request
	Cordon(node, ago)
}

// Disconnect makes a healthy cluster one that the assisted installer left on vSphere: no providerIDs and no Machines.
func Disconnect(c *state.Cluster) {
	c.Platform = "VSphere"
	clear(c.Machines)
	for _, node := range c.Nodes {
		node.Spec.ProviderID = ""
		delete(node.Annotations, state.MachineAnnotation)
	}
}

// GainEgressIP lists a secondary address on a Node, as a cloud controller does.
func GainEgressIP(node *corev1.Node, ip string) {
	node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ip})
}
