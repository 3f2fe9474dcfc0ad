package machineapi

import (
	"context"
	"crypto/tls"
	"fmt"

	"github.com/openshift/api/features"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodelife/nodelife/hack/lab/internal/jitter"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/real/machine-api-operator/operator"
)

// BuiltIn is the Machine API as it is compiled into the lab, where a fault can change what a controller sees.
type BuiltIn struct {
	// Actuator is the URL of the stand-in actuator, or "" for vSphere's own.
	Actuator string
	// WebhookAddress is where to serve the webhooks, and WebhookPair the path of their certificate and key, without .crt and .key.
	WebhookAddress, WebhookPair string
	// Migration has the controllers leave alone what Cluster API is authoritative for.
	Migration bool
	Faults    provider.Faults
}

// Run is the process, on the cluster that KUBECONFIG names.
func (b BuiltIn) Run(ctx context.Context) error {
	admin, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("reading KUBECONFIG: %w", err)
	}
	c, err := kube.NewClient(admin)
	if err != nil {
		return err
	}
	gates, err := operator.Gates()
	if err != nil {
		return err
	}
	if err := gates.SetFromMap(map[string]bool{string(features.FeatureGateMachineAPIMigration): b.Migration}); err != nil {
		return fmt.Errorf("setting the Machine API's feature gates: %w", err)
	}
	webhooks, err := operator.Webhooks(c, gates)
	if err != nil {
		return err
	}
	pair, err := tls.LoadX509KeyPair(b.WebhookPair+".crt", b.WebhookPair+".key")
	if err == nil {
		err = kube.Serve(ctx, "tcp", b.WebhookAddress, webhooks, pair)
	}
	if err != nil {
		return fmt.Errorf("serving the Machine API's webhooks: %w", err)
	}
	err = operator.Controllers{
		Config: admin, Scheme: kube.Scheme(), Gates: gates, Jitter: jitter.Add, Actuator: b.actuator,
		View: func(name operator.Controller, mgr manager.Manager) manager.Manager {
			return distorted(name, mgr, b.Faults)
		},
	}.Start(ctx)
	if err == nil {
		<-ctx.Done()
	}
	return err
}

func (b BuiltIn) actuator(mgr manager.Manager, gates featuregate.MutableFeatureGate) machine.Actuator {
	if b.Actuator == "" {
		return retrying{operator.VSphere(uncached{mgr, b.Faults}, gates), b.Faults}
	}
	return retrying{operator.RemoteActuator(b.Actuator), b.Faults}
}

// distorted returns the manager as a controller sees it under the faults that are set.
func distorted(name operator.Controller, mgr manager.Manager, faults provider.Faults) manager.Manager {
	views := distortions{faults, mgr.GetAPIReader()}
	switch name {
	case operator.MachineSetController:
		return through(mgr, views.ofMachineSetController)
	case operator.NodeLinkController:
		return through(mgr, views.ofNodeLink)
	case operator.HealthCheckController:
		return through(mgr, views.ofHealthCheck)
	default:
		return throughout(uncached{mgr, faults}, views.ofMachineController)
	}
}
