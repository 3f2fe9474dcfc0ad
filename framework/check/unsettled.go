package check

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// Unavailable says why a node is not ready in its pool's eyes, as in "is cordoned", or returns "".
func Unavailable(node *corev1.Node) string {
	if why := unwell(node); why != "" {
		return why
	}
	if node.Spec.Unschedulable && !drainedForUpdate(node) {
		return "is cordoned"
	}
	if v := daemon(node, nil); !v.Met() {
		return "is not done: " + v.Cause
	}
	return ""
}

// unwell is the part of unavailable that a node's conditions tell.
func unwell(node *corev1.Node) string {
	has := func(kind corev1.NodeConditionType) bool {
		return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == kind && c.Status != corev1.ConditionFalse
		})
	}
	switch {
	case !state.IsReady(node):
		return "is not Ready"
	case has(corev1.NodeDiskPressure):
		return "is under disk pressure"
	case has(corev1.NodeNetworkUnavailable):
		return "reports that its network is unavailable"
	}
	return ""
}

// unsettlers names the first few members that keep a pool from settling, each with its reason.
func unsettlers(pool *mcfgv1.MachineConfigPool, members []*corev1.Node) []string {
	const most = 5
	var lines []string
	for _, node := range members {
		switch why := Unavailable(node); {
		case why != "":
			lines = append(lines, node.Name+" "+why)
		case node.Annotations[state.CurrentConfig] != state.PoolTarget(pool):
			lines = append(lines, node.Name+" lacks the pool's config")
		case facts.ImageDue(node, pool):
			lines = append(lines, node.Name+" lacks the pool's image")
		}
	}
	slices.Sort(lines)
	if more := len(lines) - most; more > 0 {
		lines = append(lines[:most], fmt.Sprintf("and %d more", more))
	}
	return lines
}
