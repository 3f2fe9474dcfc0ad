package vsphere

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/vmware/govmomi/find"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

const (
	osStreamLabel   = "machineconfiguration.openshift.io/osstream"
	defaultOSStream = "rhel-9"
	osLabel         = "machine.openshift.io/os-id"
)

// bootImages stands in for the machine-config operator's boot-image controller, which is on by default
// from 4.22. It does one part of that job: a MachineSet whose template does not exist gets the cluster's.
type bootImages struct {
	client  client.Client
	vcenter *vcenter
}

// manageBootImages runs the stand-in until ctx ends.
func (p *platform) manageBootImages(ctx context.Context) error {
	mgr, err := manager.New(kube.As(install.Unthrottled(p.site.Admin), kube.MachineConfigController), manager.Options{
		Scheme:  kube.Scheme(),
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{install.MachineNamespace: {}}},
	})
	if err == nil {
		changed := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{})
		err = builder.ControllerManagedBy(mgr).Named("boot-image").For(&machinev1.MachineSet{}, builder.WithPredicates(changed)).
			Complete(bootImages{mgr.GetClient(), p.vcenter})
	}
	if err != nil {
		return fmt.Errorf("building the boot-image controller: %w", err)
	}
	go func() {
		if err := mgr.Start(ctx); err != nil {
			slog.Error("the boot-image controller stopped", "error", err)
		}
	}()
	return nil
}

// Reconcile repairs one MachineSet.
func (b bootImages) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var set machinev1.MachineSet
	err := b.client.Get(ctx, request.NamespacedName, &set)
	if err == nil && managed(&set) {
		err = b.repair(ctx, &set)
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func managed(set *machinev1.MachineSet) bool {
	stream, labelled := set.Labels[osStreamLabel]
	return len(set.OwnerReferences) == 0 && (!labelled || stream == defaultOSStream) &&
		set.Spec.Template.Labels[osLabel] != "Windows" && set.Spec.Template.Spec.ProviderSpec.Value != nil
}

func (b bootImages) repair(ctx context.Context, set *machinev1.MachineSet) error {
	var spec machinev1.VSphereMachineProviderSpec
	if err := json.Unmarshal(set.Spec.Template.Spec.ProviderSpec.Value.Raw, &spec); err != nil {
		return reconcile.TerminalError(fmt.Errorf("reading the provider spec: %w", err))
	}
	// Only a template in the cluster's folder counts. A Finder is not for sharing between goroutines.
	name := spec.Template
	if !path.IsAbs(name) {
		name = b.vcenter.folder() + "/" + name
	}
	var missing *find.NotFoundError
	if _, err := find.NewFinder(b.vcenter.client.Client).VirtualMachine(ctx, name); !errors.As(err, &missing) {
		return err
	}
	slog.Info("the boot-image controller replaces a template that does not exist", "machineset", set.Name, "template", spec.Template)
	patch := fmt.Appendf(nil, `{"spec":{"template":{"spec":{"providerSpec":{"value":{"template":%q}}}}}}`, b.vcenter.templateName())
	return b.client.Patch(ctx, set, client.RawPatch(types.MergePatchType, patch))
}
