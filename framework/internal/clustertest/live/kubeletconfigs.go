package live

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/state"
)

// generateConfigs is the kubelet-config controller and the container-runtime-config controller. Each takes one source for a pool.
func (c *Cluster) generateConfigs() {
	for _, source := range clustertest.List[*mcfgv1.KubeletConfig](c.Server) {
		generate(c, source, "kubelet", source.Spec.MachineConfigPoolSelector, "/etc/kubernetes/kubelet.conf", source.Spec.KubeletConfig)
	}
	for _, source := range clustertest.List[*mcfgv1.ContainerRuntimeConfig](c.Server) {
		generate(c, source, "containerruntime",
			source.Spec.MachineConfigPoolSelector, "/etc/crio/crio.conf.d/01-ctrcfg", source.Spec.ContainerRuntimeConfig)
	}
}

// generate keeps a MachineConfig for each pool that a source selects. A finalizer of its name holds the source until it has gone.
func generate[T clustertest.Object](c *Cluster, source T, kind string, selector *metav1.LabelSelector, path string, settings any) {
	if source.GetDeletionTimestamp() != nil {
		for _, name := range source.GetFinalizers() {
			c.As(MachineConfigController).DeleteIfThere(&mcfgv1.MachineConfig{ObjectMeta: named(name)})
		}
		edit(c, MachineConfigController, source, func(source T) { source.SetFinalizers(nil) })
		return
	}
	for _, pool := range clustertest.List[*mcfgv1.MachineConfigPool](c.Server) {
		name := fmt.Sprintf("99-%s-generated-%s", pool.Name, kind)
		if !state.Selects(selector, pool.Labels) || slices.Contains(source.GetFinalizers(), name) {
			continue
		}
		var content ignition
		file := ignitionFile{Path: path}
		file.Contents.Source = dataurl.EncodeBytes(c.encode(settings))
		content.Storage.Files = []ignitionFile{file}
		generated := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{configRoleLabel: pool.Name},
			Annotations:     map[string]string{state.MCOPrefix + "generated-by-controller-version": Version},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(source, source.GetObjectKind().GroupVersionKind())},
		}}
		generated.Spec.Config.Raw = c.encode(content)
		c.As(MachineConfigController).Add(generated)
		edit(c, MachineConfigController, source, func(source T) { source.SetFinalizers(append(source.GetFinalizers(), name)) })
	}
}
