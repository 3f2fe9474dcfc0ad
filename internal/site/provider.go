package site

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/state"
)

// Provider returns the provider's view of instances, or why there is none to be trusted.
func (s *Site) Provider(ctx context.Context) (platform.Inspector, error) {
	inspector, ok := s.Adapter.(platform.Inspector)
	if !ok {
		return nil, &platform.NotApplicableError{Reason: fmt.Sprintf("there is no adapter for platform %s", s.Cluster.Platform())}
	}
	s.providerOnce.Do(func() {
		// The answer is kept for cleanup, so an interruption must not be what it says.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		s.providerErr = s.proveProvider(ctx, inspector)
	})
	if s.providerErr != nil {
		return nil, s.providerErr
	}
	return inspector, nil
}

// proveProvider asks about a node that is known to run. Working credentials for some other
// account, as a laptop's default profile often is, would report every instance as gone.
func (s *Site) proveProvider(ctx context.Context, inspector platform.Inspector) error {
	if err := inspector.CheckAccess(ctx); err != nil {
		return err
	}
	known := s.Timeline.Nodes(func(node *corev1.Node) bool {
		return node.Spec.ProviderID != "" && state.IsWorker(node) && state.IsReady(node)
	})
	if len(known) == 0 {
		return nil
	}
	instance, err := inspector.Instance(ctx, platform.Ref{ProviderID: known[0].Spec.ProviderID})
	if err == nil && instance.State == platform.Gone {
		return fmt.Errorf("the %s credentials cannot see the instance of node %s: are they for this cluster's account?", s.Adapter.Name(), known[0].Name)
	}
	return err
}

// RefOf names a Machine's instance.
func RefOf(machine *machinev1.Machine) platform.Ref {
	return platform.Ref{ProviderID: ptr.Deref(machine.Spec.ProviderID, ""), Name: machine.Name}
}

// Unconfigured reports whether an error only means that the user gave no settings for the platform.
func Unconfigured(err error) bool {
	setting, ok := errors.AsType[*platform.SettingError](err)
	_, notApplicable := errors.AsType[*platform.NotApplicableError](err)
	return notApplicable || (ok && setting.Missing)
}

// Marked lists what the provider holds for Machines whose names start with prefix. It is
// empty where the provider cannot be asked.
func (s *Site) Marked(ctx context.Context, prefix string) ([]platform.Resource, error) {
	sweeper, ok := s.Adapter.(platform.Sweeper)
	if _, err := s.Provider(ctx); !ok || err != nil {
		return nil, nil //nolint:nilerr // MachineSet scenarios need no cloud credentials.
	}
	return sweeper.Marked(ctx, prefix)
}

// hostSANs returns what a planned host answers to, according to the user and the provider.
func (s *Site) hostSANs(ctx context.Context, plan platform.Plan) []string {
	ips := slices.Clone(plan.Addresses)
	var sans []string
	if inspector, ok := s.Adapter.(platform.Inspector); ok {
		// A provider that cannot be asked adds nothing, and then less is approved.
		if instance, err := inspector.Instance(ctx, platform.Ref{ID: plan.ID}); err == nil {
			ips = slices.Concat(ips, instance.PrivateIPs, instance.PublicIPs)
			for _, name := range instance.DNSNames {
				sans = append(sans, state.Canonical(name))
			}
		}
	}
	for _, ip := range ips {
		sans = append(sans, state.Canonical(ip.String()))
	}
	slices.Sort(sans)
	return slices.Compact(sans)
}
