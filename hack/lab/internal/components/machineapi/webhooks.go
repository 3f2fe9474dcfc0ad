package machineapi

import (
	"context"
	"errors"
	"net/http"
	"os"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/webhooks"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-base/featuregate"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// startWebhooks serves and registers the webhooks that default and validate Machines and MachineSets.
func startWebhooks(ctx context.Context, cluster *component.Cluster, gates featuregate.MutableFeatureGate) error {
	// The constructors read Infrastructure and DNS once, through this variable, and decode with this scheme.
	if err := errors.Join(
		os.Setenv(clientcmd.RecommendedConfigPathEnvVar, cluster.ControlPlane.OwnKubeconfig()),
		machinev1.Install(scheme.Scheme),
	); err != nil {
		return err
	}
	machineDefaulter, err1 := webhooks.NewMachineDefaulter()
	machineValidator, err2 := webhooks.NewMachineValidator(cluster.Client, gates)
	setDefaulter, err3 := webhooks.NewMachineSetDefaulter()
	setValidator, err4 := webhooks.NewMachineSetValidator(cluster.Client, gates)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle(webhooks.DefaultMachineMutatingHookPath, machineDefaulter)
	mux.Handle(webhooks.DefaultMachineValidatingHookPath, machineValidator)
	mux.Handle(webhooks.DefaultMachineSetMutatingHookPath, setDefaulter)
	mux.Handle(webhooks.DefaultMachineSetValidatingHookPath, setValidator)
	address := provider.Endpoint(provider.MachineWebhookPort)
	if err := kube.Serve(ctx, "tcp", address, mux, cluster.ServingCert); err != nil {
		return err
	}

	atGateway := func(original admissionv1.WebhookClientConfig) admissionv1.WebhookClientConfig {
		return admissionv1.WebhookClientConfig{
			URL:      ptr.To("https://" + address + *original.Service.Path),
			CABundle: cluster.ControlPlane.CA.Cert,
		}
	}
	// OpenShift says Ignore. With that, a webhook that did not work would pass for one that admits everything.
	policy := ptr.To(admissionv1.Fail)
	mutating, validating := webhooks.NewMachineMutatingWebhookConfiguration(), webhooks.NewMachineValidatingWebhookConfiguration()
	for i := range mutating.Webhooks {
		hook := &mutating.Webhooks[i]
		hook.ClientConfig, hook.FailurePolicy = atGateway(hook.ClientConfig), policy
	}
	for i := range validating.Webhooks {
		hook := &validating.Webhooks[i]
		hook.ClientConfig, hook.FailurePolicy = atGateway(hook.ClientConfig), policy
	}
	return install.Create(ctx, cluster.Client, mutating, validating)
}
