package mco

import (
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/ostree"
)

func building(pool *mcfgv1.MachineConfigPool) bool {
	return pool.Annotations[machineconfig.Building] != ""
}

// imageOf returns the image that was built from a pool's config, or "" if the pool is not in image mode.
func imageOf(pool *mcfgv1.MachineConfigPool) string {
	if pool.Annotations[machineconfig.Layered] == "" {
		return ""
	}
	return ostree.Pinned(ostree.LayeredRepository, pool.Spec.Configuration.Name)
}

// aimed reports whether a node has been told its pool's config and image.
func aimed(node *corev1.Node, pool *mcfgv1.MachineConfigPool) bool {
	return node.Annotations[machineconfig.DesiredConfig] == pool.Spec.Configuration.Name &&
		node.Annotations[machineconfig.DesiredImage] == imageOf(pool)
}

// targetLine is how a pool's conditions name what its nodes are to have.
func targetLine(pool *mcfgv1.MachineConfigPool) string {
	line := "MachineConfig " + pool.Spec.Configuration.Name
	if image := imageOf(pool); image != "" {
		line += " / Image " + image
	}
	return line
}
