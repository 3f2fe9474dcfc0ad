package timeline

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/state"
)

// Each method here applies one informer's event, and is called within Update.

const deleted = "deleted"

func (t *Timeline) node(node *corev1.Node, gone bool) {
	c := t.cluster
	before := c.Nodes[node.Name]
	// After a broken watch, a deletion and a re-creation arrive as one update.
	if before != nil && (gone || before.UID != node.UID) {
		c.Deleted, c.DeletedAt[before.UID] = append(c.Deleted, before), c.Clock()
		delete(c.Nodes, node.Name)
		t.record("Node", node.Name, deleted)
	}
	if gone {
		return
	}
	if before != nil && before.UID == node.UID && state.IsReady(before) {
		// A lapse that a broken watch hid still moves the condition's timestamp.
		was, is := state.ReadyCondition(before), state.ReadyCondition(node)
		if !state.IsReady(node) || !was.LastTransitionTime.Equal(&is.LastTransitionTime) {
			c.Lapses[node.UID] = append(c.Lapses[node.UID], state.Lapse{Condition: is, NearOutage: t.nearOutage()})
		}
	}
	cordon, known := c.Cordons[node.UID]
	switch by, lasting := state.CordonedBy(node), known && cordon.Lifted.IsZero(); {
	case by.IsStranger() && !lasting:
		c.Cordons[node.UID] = state.Cordon{By: by, Began: c.Clock()}
	case !by.IsStranger() && lasting:
		cordon.Lifted = time.Now()
		c.Cordons[node.UID] = cordon
	}
	c.Nodes[node.Name] = node
	var taints []string
	for _, taint := range node.Spec.Taints {
		taints = append(taints, taint.Key)
	}
	t.record("Node", node.Name, fmt.Sprintf("uid=%s boot=%s ready=%s cordoned=%t taints=%v addresses=%v machine=%s config=%s desired=%s state=%s",
		node.UID, node.Status.NodeInfo.BootID, state.ReadyCondition(node).Status, node.Spec.Unschedulable, taints,
		state.Addresses(node.Status.Addresses), node.Annotations[state.MachineAnnotation],
		node.Annotations[state.CurrentConfig], node.Annotations[state.DesiredConfig], node.Annotations[state.ConfigState]))
}

func (t *Timeline) csr(object *certificatesv1.CertificateSigningRequest, gone bool) {
	csr := state.ParseCSR(object)
	if csr == nil {
		return
	}
	// An issued request stays on record when it is swept: it still says who approved it.
	put(t, "CSR", t.cluster.CSRs, csr.Name, csr, gone && !csr.Issued,
		fmt.Sprintf("node=%s serving=%t %s reason=%s sans=%v", csr.Node, csr.Serving, csr.Status(), csr.Reason, csr.SANs))
}

func (t *Timeline) machine(machine *machinev1.Machine, gone bool) {
	if gone {
		t.cluster.DeletedMachines[machine.Name] = machine
	}
	put(t, "Machine", t.cluster.Machines, machine.Name, machine, gone,
		fmt.Sprintf("phase=%s node=%s addresses=%v", state.Phase(machine), state.NodeRef(machine), state.Addresses(machine.Status.Addresses)))
}

func (t *Timeline) pool(pool *mcfgv1.MachineConfigPool, gone bool) {
	if before := t.cluster.Pools[pool.Name]; before != nil && state.PoolTarget(before) != state.PoolTarget(pool) {
		t.cluster.Renders[pool.Name]++
	}
	status := pool.Status
	put(t, "MachineConfigPool", t.cluster.Pools, pool.Name, pool, gone,
		fmt.Sprintf("config=%s paused=%t nodes=%d updated=%d ready=%d degraded=%d", pool.Spec.Configuration.Name, pool.Spec.Paused,
			status.MachineCount, status.UpdatedMachineCount, status.ReadyMachineCount, status.DegradedMachineCount))
}

func (t *Timeline) operator(operator *configv1.ClusterOperator, gone bool) {
	if gone {
		t.cluster.Operator = nil
		t.record("ClusterOperator", operator.Name, deleted)
		return
	}
	t.cluster.Operator = operator
	is := func(kind configv1.ClusterStatusConditionType) bool {
		return state.OperatorCondition(operator.Status.Conditions, kind) != nil
	}
	t.record("ClusterOperator", operator.Name, fmt.Sprintf("available=%t degraded=%t", is(configv1.OperatorAvailable), is(configv1.OperatorDegraded)))
}

func put[T any](t *Timeline, kind string, objects map[string]T, name string, object T, gone bool, summary string) {
	if gone {
		delete(objects, name)
		summary = deleted
	} else {
		objects[name] = object
	}
	t.record(kind, name, summary)
}
