package mco

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
)

// render points each pool at the merger of the MachineConfigs that it selects.
func (s *standIn) render(ctx context.Context, _ string) error {
	var configs mcfgv1.MachineConfigList
	if err := s.client.List(ctx, &configs); err != nil {
		return err
	}
	return s.eachPool(ctx, func(pool *mcfgv1.MachineConfigPool, _ []mcfgv1.MachineConfigPool) error {
		rendered, sources, renderErr := merge(pool, configs.Items)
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

// merge lays the pool's MachineConfigs over each other in the order of their names.
func merge(pool *mcfgv1.MachineConfigPool, all []mcfgv1.MachineConfig) (*mcfgv1.MachineConfig, []corev1.ObjectReference, error) {
	rendered := &mcfgv1.MachineConfig{}
	var merged ignition.Config
	var sources []corev1.ObjectReference
	byName := func(a, b mcfgv1.MachineConfig) int { return strings.Compare(a.Name, b.Name) }
	for _, mc := range slices.SortedFunc(slices.Values(all), byName) {
		if !selects(pool.Spec.MachineConfigSelector, mc.Labels) {
			continue
		}
		config, err := Decode(&mc)
		if err != nil {
			return nil, nil, err
		}
		// The original compares each config with the pool's current one, which in the lab never has a group.
		if len(config.Passwd.Groups) > 0 {
			return nil, nil, fmt.Errorf("could not generate rendered MachineConfig: new machineconfig %q is not reconcilable against %q: "+
				"ignition Passwd Groups section contains changes", pool.Spec.Configuration.Name, mc.Name)
		}
		merged.Merge(config)
		rendered.Spec.KernelArguments = append(rendered.Spec.KernelArguments, mc.Spec.KernelArguments...)
		sources = append(sources, corev1.ObjectReference{APIVersion: mcfgv1.GroupVersion.String(), Kind: "MachineConfig", Name: mc.Name})
	}
	if len(sources) == 0 {
		return nil, nil, errors.New("no MachineConfigs found matching selector")
	}
	var err error
	if rendered.Spec.Config, err = encode(merged, ignition.Version); err != nil {
		return nil, nil, err
	}
	spec, err := json.Marshal(rendered.Spec)
	if err != nil {
		return nil, nil, err
	}
	hash := sha256.Sum256(spec)
	rendered.Name = fmt.Sprintf("rendered-%s-%x", pool.Name, hash[:16])
	rendered.OwnerReferences = ownedBy(pool)
	return rendered, sources, nil
}

// selects follows the operator, for which an empty selector matches nothing.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && !parsed.Empty() && parsed.Matches(set)
}
