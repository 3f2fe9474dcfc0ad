package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/drain"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

func machineSet(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	name, sets := entry.MachineSet.Name, s.Cluster.MachineAPI.MachineSets(cluster.MachineNamespace)
	if _, err := s.NoteHosts(ctx, entry); err != nil {
		return err
	}
	set, err := sets.Get(ctx, name, metav1.GetOptions{})
	switch {
	case err == nil && !ours(set, entry):
		return nil
	case err == nil:
		err = cluster.DeleteExactly(ctx, set, sets.Delete)
	}
	if cluster.IgnoreNotFound(err) != nil {
		return err
	}
	// The set disappears before its Machines, and its controller may have been making one just then.
	for {
		machines, err := s.NoteHosts(ctx, entry)
		if err != nil {
			return err
		}
		if len(machines) == 0 {
			break
		}
		if err := removeMachines(ctx, s, entry, machines); err != nil {
			return err
		}
	}

	ctx, cancel := bounded(ctx, s)
	defer cancel()
	if err := sweep(ctx, s, name+"-"); err != nil {
		return err
	}
	entry, _ = s.Ledger.Entry(entry.ID)
	return forgetHosts(ctx, s, entry)
}

// sweep removes what the provider still holds of a clone's Machines. MachineSet scenarios need no
// cloud credentials, so a provider that cannot be asked does not keep the entry open.
func sweep(ctx context.Context, s *site.Site, prefix string) error {
	sweeper, ok := s.Adapter.(platform.Sweeper)
	if !ok {
		return nil
	}
	if _, err := s.ProviderForLeaks(ctx); err != nil {
		s.NoteUnchecked(stage.Removed, site.LeakClaim, err.Error())
		return context.Cause(ctx)
	}
	leaked, err := sweeper.Marked(ctx, prefix)
	if err != nil {
		return fmt.Errorf("looking for leaked instances: %w", err)
	}
	for _, resource := range leaked {
		if err = s.Cluster.MayWrite(ctx); err == nil {
			err = sweeper.Terminate(ctx, prefix, resource)
		}
		if err != nil {
			return fmt.Errorf("removing leaked %s %s: %w", resource.Kind, resource.Name, err)
		}
	}
	return nil
}

func removeMachines(ctx context.Context, s *site.Site, entry ledger.Entry, machines []machinev1.Machine) error {
	client := s.Cluster.MachineAPI.Machines(cluster.MachineNamespace)
	for _, machine := range machines {
		if err := s.ReleaseHooks(ctx, machine.Name); err != nil {
			return err
		}
		if err := cluster.DeleteExactly(ctx, &machine, client.Delete); err != nil {
			return err
		}
	}
	for _, machine := range machines {
		var others []corev1.Pod
		var err error
		if node := state.NodeRef(&machine); node != "" {
			if others, err = s.OthersPods(ctx, node); err != nil {
				return err
			}
		}
		// The timeline may not have heard of a Machine that is this new, so the API is asked.
		limited, cancel := within(ctx, s.Budgets[stage.Removed]+drain.LongestGrace(others))
		last := &machine
		err = cluster.Until(limited, client, machine.Name, func(now *machinev1.Machine) bool {
			if now != nil {
				last = now
			}
			return now == nil
		})
		cancel()
		if err != nil {
			stuck := judge.Stage(stage.Removed, state.Host{Machine: last})
			protected, _ := drain.Protected(ctx, s.Cluster.Kube, others) // It only makes the message more exact.
			return fmt.Errorf("%s: %w", strings.Join(append(stuck.Details, protected...), "; "), err)
		}
		// A host that was still booting may have got its name only now.
		if err := s.NoteMachines(ctx, entry, []machinev1.Machine{*last}); err != nil {
			return err
		}
	}
	return nil
}

// forgetHosts removes what a clone's hosts left in the cluster: a Node that was never linked, and CSRs.
func forgetHosts(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	// On vSphere and Azure a host is named after its Machine, which may have gone without ever saying so.
	named := func(name string) bool { return strings.HasPrefix(name, entry.MachineSet.Name+"-") }
	for _, node := range s.Timeline.Nodes(func(node *corev1.Node) bool { return named(node.Name) }) {
		if err := deleteNode(ctx, s, node); err != nil {
			return err
		}
	}
	var names []string
	for _, host := range entry.MachineSet.Hosts {
		// A cloud hands a freed address, and the name made from it, to the next instance.
		var reused bool
		for _, name := range host.Names {
			node, err := s.Cluster.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
			if cluster.IgnoreNotFound(err) != nil {
				return fmt.Errorf("looking for Node %s: %w", name, err)
			} else if err != nil {
				continue
			}
			if !isStray(s, node, host, entry) {
				reused = true
			} else if err := deleteNode(ctx, s, node); err != nil {
				return err
			}
		}
		s.Timeline.Read(func(c *state.Cluster) {
			for _, machine := range c.Machines {
				names := state.Addresses(machine.Status.Addresses, corev1.NodeInternalDNS)
				reused = reused || (machine.Labels[state.MachineSetLabel] != entry.MachineSet.Name && len(state.Missing(names, host.Names)) < len(names))
			}
		})
		if !reused {
			names = append(names, host.Names...)
		}
	}
	return deleteCSRs(ctx, s, func(csr *state.CSR) bool {
		return !csr.Created.Before(entry.At) && (named(csr.Node) || slices.Contains(names, state.Canonical(csr.Node)))
	})
}

func isStray(s *site.Site, node *corev1.Node, host ledger.Identity, entry ledger.Entry) bool {
	if node.Spec.ProviderID != "" && host.ProviderID != "" && !strings.EqualFold(node.Spec.ProviderID, host.ProviderID) {
		return false
	}
	// A physical host keeps its providerID when a later Machine takes it.
	owner := s.Timeline.Find(state.Named(node.Name)).MachineName
	return !node.CreationTimestamp.Time.Before(entry.At) && (owner == "" || strings.HasPrefix(owner, entry.MachineSet.Name+"-"))
}

func addedHost(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	provisioner, ok := s.Adapter.(platform.Provisioner)
	if !ok {
		return errors.New("this platform's adapter cannot destroy hosts")
	}
	// The entry may have been amended since the caller read it.
	if current, open := s.Ledger.Entry(entry.ID); open {
		entry = current
	}
	node := s.Timeline.Find(state.Named(entry.Host.Plan.NodeName)).Node
	if node != nil && isSomeoneElses(s, node, entry) {
		return nil
	}
	host, err := s.NoteHost(ctx, entry.ID)
	if err != nil {
		return err
	}
	if node != nil && state.IsReady(node) {
		if err := vacate(ctx, s, node); err != nil {
			return err
		}
	}
	if err := s.Destroy(ctx, provisioner, entry.Host.Plan); err != nil {
		return err
	}
	// It may have registered at any moment until it was switched off.
	if node, err = s.Cluster.Kube.CoreV1().Nodes().Get(ctx, host.Name, metav1.GetOptions{}); err == nil {
		err = deleteNode(ctx, s, node)
	}
	if cluster.IgnoreNotFound(err) != nil {
		return err
	}
	return deleteCSRs(ctx, s, host.Claims)
}

// isSomeoneElses reports whether a Node with an added host's name is a member in its own right, as a spare may have become since.
func isSomeoneElses(s *site.Site, node *corev1.Node, entry ledger.Entry) bool {
	switch sinceBoot := node.CreationTimestamp.Sub(entry.At); {
	case sinceBoot < 0:
		return true
	case entry.Host.IsVM() || ours(node, entry):
		return false
	case entry.Host.NodeUID != "":
		return entry.Host.NodeUID != node.UID
	default: // The run did not see it join, and would have given up by then.
		return sinceBoot > s.Budgets[stage.Instance]+s.Budgets[stage.Boot]+s.Budgets[stage.ClientCSR]
	}
}

// vacate drains an added host. A pod that will not end must not keep the host alive for ever,
// but one that its owner's budget protects does.
func vacate(ctx context.Context, s *site.Site, node *corev1.Node) error {
	err := s.Drain(ctx, node)
	if _, stuck := errors.AsType[*wait.Failure](err); !stuck {
		return cluster.IgnoreNotFound(err)
	}
	others, err := s.OthersPods(ctx, node.Name)
	if err != nil {
		return err
	}
	protected, err := drain.Protected(ctx, s.Cluster.Kube, others)
	if len(protected) > 0 {
		return fmt.Errorf("it is left running: %s", strings.Join(protected, "; "))
	}
	return err
}

func deleteNode(ctx context.Context, s *site.Site, node *corev1.Node) error {
	if err := cluster.DeleteExactly(ctx, node, s.Cluster.Kube.CoreV1().Nodes().Delete); err != nil {
		return err
	}
	_, err := s.Await(ctx, wait.Request{Target: state.Named(node.Name), Checks: judge.Of(stage.Removed)})
	return err
}

func deleteCSRs(ctx context.Context, s *site.Site, ours func(*state.CSR) bool) error {
	client := s.Cluster.Kube.CertificatesV1().CertificateSigningRequests()
	all, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing CSRs: %w", err)
	}
	for _, object := range all.Items {
		if csr := state.ParseCSR(&object); csr != nil && ours(csr) {
			if err := cluster.DeleteExactly(ctx, &object, client.Delete); err != nil {
				return err
			}
		}
	}
	return nil
}
