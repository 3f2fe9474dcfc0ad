package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/machineset"
	"github.com/nodelife/nodelife/internal/state"
)

// CloneNameLength is the length of a clone's name, as in nodelife-abcde-xyz.
const CloneNameLength = len("nodelife-abcde-xyz")

// Edit changes a clone's provider spec, which is JSON.
type Edit func(ctx context.Context, adapter platform.Adapter, providerSpec []byte) ([]byte, error)

// Clone creates an empty copy of a working MachineSet. It returns the ledger entry, also with an error if it got that far.
func (s *Site) Clone(ctx context.Context, scenario string, edits ...Edit) (ledger.Entry, error) {
	source, err := machineset.Source(ctx, s.Cluster)
	if err == nil {
		err = s.ensureSpareHost(ctx, source)
	}
	if err != nil {
		return ledger.Entry{}, err
	}
	providerSpec := source.Spec.Template.Spec.ProviderSpec.Value.Raw
	for _, edit := range edits {
		if providerSpec, err = edit(ctx, s.Adapter, providerSpec); err != nil {
			return ledger.Entry{}, err
		}
	}
	name := s.Ledger.Name() + "-" + rand.String(3)
	entry, err := s.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, MachineSet: &ledger.MachineSet{Name: name}})
	if err != nil {
		return entry, err
	}
	clone := machineset.Clone(source, name, entry.Run, providerSpec)
	if err := cluster.IgnoreExists(s.Cluster.MachineAPI.MachineSets(cluster.MachineNamespace).Create(ctx, clone, metav1.CreateOptions{})); err != nil {
		return entry, fmt.Errorf("creating MachineSet %s from %s: %w", name, source.Name, err)
	}
	return entry, nil
}

// Scale sets a clone's replicas.
func (s *Site) Scale(ctx context.Context, clone ledger.Entry, replicas int) error {
	if _, err := s.NoteHosts(ctx, clone); err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
	_, err := s.Cluster.MachineAPI.MachineSets(cluster.MachineNamespace).Patch(ctx, clone.MachineSet.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return fmt.Errorf("scaling MachineSet %s to %d: %w", clone.MachineSet.Name, replicas, err)
	}
	return nil
}

// NoteHosts adds the identities of a clone's Machines to its entry, which must be done
// before any of them is deleted. It returns the Machines.
func (s *Site) NoteHosts(ctx context.Context, clone ledger.Entry) ([]machinev1.Machine, error) {
	machines, err := machineset.Members(ctx, s.Cluster, clone.MachineSet.Name, clone.Run)
	if err != nil {
		return nil, err
	}
	return machines, s.NoteMachines(ctx, clone, machines)
}

// NoteMachines is NoteHosts for Machines that the caller already has.
func (s *Site) NoteMachines(ctx context.Context, clone ledger.Entry, machines []machinev1.Machine) error {
	clone, ok := s.Ledger.Entry(clone.ID)
	if !ok {
		return errors.New("the MachineSet is no longer in the ledger")
	}
	hosts := slices.Clone(clone.MachineSet.Hosts)
	for _, machine := range machines {
		host := ledger.Identity{
			ProviderID: ptr.Deref(machine.Spec.ProviderID, ""),
			Names:      state.Addresses(machine.Status.Addresses, corev1.NodeInternalDNS, corev1.NodeHostName),
		}
		if node := s.Timeline.Find(state.OfMachine(machine.Name)).Name; node != machine.Name {
			host.Names = append(host.Names, state.Missing([]string{state.Canonical(node)}, host.Names)...)
		}
		known := func(h ledger.Identity) bool {
			return h.ProviderID == host.ProviderID && slices.Equal(h.Names, host.Names)
		}
		if len(host.Names) > 0 && !slices.ContainsFunc(hosts, known) {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) == len(clone.MachineSet.Hosts) {
		return nil
	}
	return s.Ledger.Amend(ctx, clone.ID, func(entry *ledger.Entry) {
		entry.MachineSet = &ledger.MachineSet{Name: entry.MachineSet.Name, Hosts: hosts}
	})
}

// ReleaseHooks removes the suite's lifecycle hooks from a Machine, and leaves anyone else's.
func (s *Site) ReleaseHooks(ctx context.Context, name string) error {
	return s.SetPreDrainHooks(ctx, name)
}

// SetPreDrainHooks makes those the suite's only lifecycle hooks on a Machine, and leaves anyone else's.
func (s *Site) SetPreDrainHooks(ctx context.Context, name string, hooks ...machinev1.LifecycleHook) error {
	client := s.Cluster.MachineAPI.Machines(cluster.MachineNamespace)
	others := func(all []machinev1.LifecycleHook) []machinev1.LifecycleHook {
		return slices.DeleteFunc(slices.Clone(all), func(hook machinev1.LifecycleHook) bool { return hook.Owner == ledger.Domain })
	}
	err := cluster.Insist(func() error {
		machine, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		has := machine.Spec.LifecycleHooks
		preDrain, preTerminate := append(others(has.PreDrain), hooks...), others(has.PreTerminate)
		if slices.Equal(preDrain, has.PreDrain) && slices.Equal(preTerminate, has.PreTerminate) {
			return nil
		}
		// A patch, since an update would drop the fields of a newer cluster that our types lack.
		patch, err := json.Marshal(map[string]any{
			"metadata": map[string]any{"resourceVersion": machine.ResourceVersion},
			"spec":     map[string]any{"lifecycleHooks": map[string]any{"preDrain": preDrain, "preTerminate": preTerminate}},
		})
		if err == nil {
			_, err = client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		return err
	})
	if cluster.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing the lifecycle hooks of Machine %s: %w", name, err)
	}
	return nil
}

// Physical reports whether the platform's Machines are physical hosts.
func (s *Site) Physical() bool {
	_, physical := s.Adapter.(platform.SpareHosts)
	return physical
}

// SpareHost returns the manifests that must be created before source's clone can get a physical
// host: none if one is free, or on a platform of virtual machines.
func (s *Site) SpareHost(ctx context.Context, source *machinev1.MachineSet) ([][]byte, error) {
	spares, ok := s.Adapter.(platform.SpareHosts)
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
func (s *Site) ensureSpareHost(ctx context.Context, source *machinev1.MachineSet) error {
	manifests, err := s.SpareHost(ctx, source)
	if err != nil || len(manifests) == 0 {
		return err
	}
	for _, manifest := range manifests {
		var object unstructured.Unstructured
		if object.UnmarshalJSON(manifest) != nil {
			return errors.New("a spare host's manifest is not a Kubernetes object") // The parser's error would quote its password.
		}
		// Inspection takes many minutes, so the host serves the whole run.
		if err := s.Create(ctx, "", &object); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.Budgets[stage.Instance], errors.New("the enrolled BareMetalHost did not become available"))
	defer cancel()
	for {
		free, err := s.Adapter.(platform.SpareHosts).AvailableHosts(ctx, source.Spec.Template.Spec.ProviderSpec.Value.Raw)
		if len(free) > 0 || (err != nil && ctx.Err() == nil) {
			return err
		}
		if err := cluster.Sleep(ctx, 2*time.Second); err != nil {
			return err
		}
	}
}
