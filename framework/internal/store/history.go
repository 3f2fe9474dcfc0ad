package store

import (
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/state"
)

func followNode(c *state.Cluster, before, now *corev1.Node, event Event) (replaced bool) {
	history := &private.Of(c).History
	// After a broken watch, a deletion and a re-creation arrive as one update.
	replaced = before != nil && before.UID != now.UID
	if replaced || (before != nil && event.Deleted) {
		history.DeletedNodes = append(history.DeletedNodes, before)
		history.DeletedAt[before.UID] = c.Clock()
	}
	if event.Deleted {
		return false
	}
	if before != nil && !replaced && state.IsReady(before) {
		// A spell of not being Ready that a broken watch hid still moves the condition's timestamp.
		was, is := state.ReadyCondition(before), state.ReadyCondition(now)
		if !state.IsReady(now) || !was.LastTransitionTime.Equal(&is.LastTransitionTime) {
			history.NotReadyEvents[now.UID] = append(history.NotReadyEvents[now.UID], tracked.NotReadyEvent{Condition: is, NearOutage: event.NearOutage})
		}
	}
	cordon, known := history.Cordons[now.UID]
	lasting := known && cordon.Lifted.IsZero()
	switch by := state.CordonedBy(now); {
	case by.IsStranger() && !lasting:
		history.Cordons[now.UID] = tracked.Cordon{By: string(by), Began: c.Clock()}
	case !by.IsStranger() && lasting:
		cordon.Lifted = time.Now()
		history.Cordons[now.UID] = cordon
	}
	return replaced
}

func followMachine(c *state.Cluster, _, now *machinev1.Machine, event Event) bool {
	if event.Deleted {
		private.Of(c).DeletedMachines[now.Name] = now
	}
	return false
}

func followPool(c *state.Cluster, before, now *mcfgv1.MachineConfigPool, _ Event) bool {
	if before != nil && state.PoolTarget(before) != state.PoolTarget(now) {
		private.Of(c).Renders[now.Name]++
	}
	return false
}
