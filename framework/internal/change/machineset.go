package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// CloneNameLength is the length of a clone's name, as in nodelife-abcde-xyz.
const CloneNameLength = len("nodelife-abcde-xyz")

// SpecEdit changes a clone's provider spec, which is JSON.
type SpecEdit func(ctx context.Context, providerSpec []byte) ([]byte, error)

// ErrNoProviderSpec refuses a [SpecEdit] for a set of Cluster API, whose template has other fields.
var ErrNoProviderSpec = errors.New("it edits a provider spec, and the MachineSet to clone is Cluster API's")

// Clone creates an empty copy of the named MachineSet, or with no name of [Client.SourceMachineSet].
// It returns the ledger entry, also with an error if it got that far.
func (c *Client) Clone(ctx context.Context, scenario, from string, edit SpecEdit) (ledger.Entry, error) {
	source, err := c.toClone(ctx, cmp.Or(from, c.Source.MachineSet))
	if err == nil && edit != nil && state.ByClusterAPI(source) {
		err = ErrNoProviderSpec
	}
	if err != nil {
		return ledger.Entry{}, err
	}
	return c.create(ctx, scenario, source, edit, func(clone *machinev1.MachineSet) error {
		healthChecks, err := c.machineHealthChecks(ctx, clone.Namespace)
		clone.Spec.Template.Labels = outsideHealthChecks(clone, healthChecks)
		return err
	})
}

// create makes a clone in the API of its source. Edit may be nil, and finish has the last word on the clone.
func (c *Client) create(
	ctx context.Context, scenario string, source *machinev1.MachineSet, edit SpecEdit, finish func(*machinev1.MachineSet) error,
) (ledger.Entry, error) {
	providerSpec, err := source.Spec.Template.Spec.ProviderSpec.Value.Raw, c.ensureSpareHost(ctx, source)
	if err == nil && edit != nil {
		providerSpec, err = edit(ctx, providerSpec)
	}
	if err != nil {
		return ledger.Entry{}, err
	}
	if providerSpec, err = outsideLoadBalancers(providerSpec); err != nil {
		return ledger.Entry{}, fmt.Errorf("cloning MachineSet %s: %w", source.Name, err)
	}
	clone := cloneOf(source, c.Ledger.NewName(), c.Ledger.Mark(), providerSpec)
	if err := finish(clone); err != nil {
		return ledger.Entry{}, err
	}
	entry := ledger.Entry{Scenario: scenario, MachineSet: &ledger.MachineSet{Name: clone.Name}}
	if state.ByClusterAPI(source) {
		entry, err = c.cloneInClusterAPI(ctx, entry, source.Name, clone)
	} else {
		entry, err = c.cloneInMachineAPI(ctx, entry, clone)
	}
	if err != nil {
		return entry, fmt.Errorf("creating MachineSet %s from %s: %w", clone.Name, source.Name, err)
	}
	if c.Cloned != nil {
		c.Cloned(source.Name)
	}
	return entry, nil
}

func (c *Client) cloneInMachineAPI(ctx context.Context, entry ledger.Entry, clone *machinev1.MachineSet) (ledger.Entry, error) {
	clone.SetGroupVersionKind(machinev1.GroupVersion.WithKind("MachineSet"))
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(clone)
	if err != nil {
		return ledger.Entry{}, err
	}
	if entry, err = c.Ledger.Record(ctx, entry); err != nil {
		return entry, err
	}
	sets := c.Cluster.MachineSets(state.MachineNamespace).Untyped
	return entry, refusal(cluster.IgnoreExists(sets.Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{})))
}

// Scale sets a clone's replicas.
func (c *Client) Scale(ctx context.Context, clone ledger.Entry, replicas int) error {
	if _, err := c.NoteHosts(ctx, clone); err != nil {
		return err
	}
	machineSets := c.Cluster.MachineSets(clone.MachineSet.Namespace())
	err := cluster.Edit(ctx, machineSets, clone.MachineSet.Name, func(set *machinev1.MachineSet) {
		set.Spec.Replicas = new(int32(replicas))
	})
	if err != nil {
		return fmt.Errorf("scaling MachineSet %s to %d: %w", clone.MachineSet.Name, replicas, err)
	}
	return nil
}

// NoteHosts adds the identities of a clone's Machines to its entry, which must be done
// before any of them is deleted. It returns the Machines.
func (c *Client) NoteHosts(ctx context.Context, clone ledger.Entry) ([]machinev1.Machine, error) {
	machines, err := c.machinesOfClone(ctx, clone)
	if err != nil {
		return nil, err
	}
	return machines, c.NoteMachines(ctx, clone, machines)
}

// NoteMachines is NoteHosts for Machines that the caller already has.
func (c *Client) NoteMachines(ctx context.Context, clone ledger.Entry, machines []machinev1.Machine) error {
	clone, ok := c.Ledger.Entry(clone.ID)
	if !ok {
		return errors.New("the MachineSet is no longer in the ledger")
	}
	hosts := slices.Clone(clone.MachineSet.Hosts)
	for _, machine := range machines {
		host := ledger.Identity{
			ProviderID: ptr.Deref(machine.Spec.ProviderID, ""),
			Names:      state.Addresses(machine.Status.Addresses, corev1.NodeInternalDNS, corev1.NodeHostName),
		}
		if node := c.Timeline.Find(state.OfMachine(machine.Name)).Name; node != machine.Name {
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
	return c.Ledger.Amend(ctx, clone.ID, func(entry *ledger.Entry) {
		entry.MachineSet = &ledger.MachineSet{Name: entry.MachineSet.Name, Hosts: hosts, Template: entry.MachineSet.Template}
	})
}
