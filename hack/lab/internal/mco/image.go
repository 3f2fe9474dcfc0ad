package mco

import (
	"crypto/sha256"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
)

// The annotations of a pool that stand for its MachineOSConfig, and for a MachineOSBuild that has not ended.
// A new host always boots the base image, as it does when the layered one is in the internal registry.
const (
	Layered  = "lab.invalid/layered"
	Building = "lab.invalid/building"
)

func building(pool *mcfgv1.MachineConfigPool) bool { return pool.Annotations[Building] != "" }

// imageOf returns the image that was built from a pool's config, or "" if the pool is not in image mode.
func imageOf(pool *mcfgv1.MachineConfigPool) string {
	if pool.Annotations[Layered] == "" {
		return ""
	}
	return fmt.Sprintf("registry.lab.invalid/os-image@sha256:%x", sha256.Sum256([]byte(pool.Spec.Configuration.Name)))
}

// aimed reports whether a node has been told its pool's config and image.
func aimed(node *corev1.Node, pool *mcfgv1.MachineConfigPool) bool {
	return node.Annotations[DesiredConfig] == pool.Spec.Configuration.Name && node.Annotations[DesiredImage] == imageOf(pool)
}

// targetLine is how a pool's conditions name what its nodes are to have.
func targetLine(pool *mcfgv1.MachineConfigPool) string {
	line := "MachineConfig " + pool.Spec.Configuration.Name
	if image := imageOf(pool); image != "" {
		line += " / Image " + image
	}
	return line
}
