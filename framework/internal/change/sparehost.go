package change

import (
	"context"
	"errors"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
)

// SpareHost returns the manifests that must be created before source's clone can get a physical
// host: none if one is free, or on a platform of virtual machines.
func (c *Client) SpareHost(ctx context.Context, source *machinev1.MachineSet) ([][]byte, error) {
	spares, ok := c.Adapter.(platform.SpareHosts)
	if !ok {
		return nil, nil
	}
	free, err := spares.AvailableHosts(ctx, source.Spec.Template.Spec.ProviderSpec.Value.Raw)
	if err != nil || len(free) > 0 {
		return nil, err
	}
	return spares.EnrollableHost(ctx)
}

// ensureSpareHost enrols a physical host if source's clone would find none: its Machine would wait for ever.
func (c *Client) ensureSpareHost(ctx context.Context, source *machinev1.MachineSet) error {
	manifests, err := c.SpareHost(ctx, source)
	if err != nil || len(manifests) == 0 {
		return err
	}
	for _, manifest := range manifests {
		var object unstructured.Unstructured
		if object.UnmarshalJSON(manifest) != nil {
			return errors.New("a spare host's manifest is not a Kubernetes object") // The parser's error would quote its password.
		}
		// Inspection takes many minutes, so the host serves the whole run.
		if err := c.Create(ctx, "", &object); err != nil {
			return err
		}
	}
	tooLate := errors.New("the enrolled BareMetalHost did not become available")
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeouts[stage.Instance], tooLate)
	defer cancel()
	for {
		free, err := c.Adapter.(platform.SpareHosts).AvailableHosts(ctx, source.Spec.Template.Spec.ProviderSpec.Value.Raw)
		if len(free) > 0 || (err != nil && ctx.Err() == nil) {
			return err
		}
		if err := cluster.Sleep(ctx, 2*time.Second); err != nil {
			return err
		}
	}
}
