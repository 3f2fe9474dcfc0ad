package mco

import (
	"cmp"
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// render points each pool at the merger of the MachineConfigs that it selects.
func (s *standIn) render(ctx context.Context, _ string) error {
	var configs mcfgv1.MachineConfigList
	if err := s.client.List(ctx, &configs); err != nil {
		return err
	}
	return s.eachPool(ctx, func(pool *mcfgv1.MachineConfigPool, pools []mcfgv1.MachineConfigPool) error {
		image, streamErr := streamImage(pool, pools)
		rendered, sources, mergeErr := merge(pool, configs.Items, image)
		renderErr := cmp.Or(streamErr, mergeErr)
		if renderErr == nil && rendered.Name != pool.Spec.Configuration.Name {
			pool.Spec.Configuration.Name, pool.Spec.Configuration.Source = rendered.Name, sources
			if err := client.IgnoreAlreadyExists(s.client.Create(ctx, rendered)); err != nil {
				return err
			}
			if err := s.client.Update(ctx, pool); err != nil {
				return err
			}
		}
		status, message := pool.Status.DeepCopy(), ""
		if renderErr != nil {
			message = fmt.Sprintf("Failed to render configuration for pool %s: %v", pool.Name, renderErr)
		}
		setCondition(status, mcfgv1.MachineConfigPoolRenderDegraded, renderErr != nil, "", message)
		return s.updateStatus(ctx, pool, status)
	})
}

// selects follows the operator, for which an empty selector matches nothing.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && !parsed.Empty() && parsed.Matches(set)
}
