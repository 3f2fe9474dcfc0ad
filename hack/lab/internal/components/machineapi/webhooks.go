package machineapi

import (
	"context"

	"github.com/openshift/machine-api-operator/pkg/webhooks"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

var webhookAddress = provider.Endpoint(provider.MachineWebhookPort)

// registerWebhooks has the API server call the webhooks that default and validate Machines and MachineSets.
func registerWebhooks(ctx context.Context, cluster *component.Cluster) error {
	atGateway := func(original admissionv1.WebhookClientConfig) admissionv1.WebhookClientConfig {
		return admissionv1.WebhookClientConfig{
			URL:      ptr.To("https://" + webhookAddress + *original.Service.Path),
			CABundle: cluster.ControlPlane.CA.Cert,
		}
	}
	mutating, validating := webhooks.NewMachineMutatingWebhookConfiguration(), webhooks.NewMachineValidatingWebhookConfiguration()
	for i := range mutating.Webhooks {
		hook := &mutating.Webhooks[i]
		hook.ClientConfig = atGateway(hook.ClientConfig)
	}
	for i := range validating.Webhooks {
		hook := &validating.Webhooks[i]
		hook.ClientConfig = atGateway(hook.ClientConfig)
	}
	return install.Create(ctx, cluster.Client, mutating, validating)
}
