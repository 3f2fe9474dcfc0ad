package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// sweep removes what the provider still holds of a clone's Machines. MachineSet scenarios need no
// cloud credentials, so a provider that cannot be asked does not keep the entry open.
func (c *Client) sweep(ctx context.Context, prefix string) error {
	sweeper, ok := c.Adapter.(platform.Sweeper)
	if !ok {
		return nil
	}
	if _, err := c.ProviderForLeaks(ctx); err != nil {
		c.NoteUnchecked(stage.Removed, LeakClaim, err.Error())
		return context.Cause(ctx)
	}
	leaked, err := sweeper.Marked(ctx, prefix)
	if err != nil {
		return fmt.Errorf("looking for leaked instances: %w", err)
	}
	for _, resource := range leaked {
		if err = c.Cluster.MayWrite(ctx); err == nil {
			err = sweeper.Terminate(ctx, prefix, resource)
		}
		if err != nil {
			return fmt.Errorf("removing leaked %s %s: %w", resource.Kind, resource.Name, err)
		}
	}
	return nil
}

// forgetHosts removes what a clone's hosts left in the cluster: a Node that was never linked, and CSRs.
func (c *Client) forgetHosts(ctx context.Context, entry ledger.Entry) error {
	// On vSphere and Azure a host is named after its Machine, which may have gone without ever saying so.
	named := func(name string) bool { return strings.HasPrefix(name, entry.MachineSet.Name+"-") }
	for _, node := range c.Timeline.Nodes(func(node *corev1.Node) bool { return named(node.Name) }) {
		if err := c.deleteNode(ctx, node); err != nil {
			return err
		}
	}
	var names []string
	for _, host := range entry.MachineSet.Hosts {
		// A cloud hands a freed address, and the name made from it, to the next instance.
		var reused bool
		for _, name := range host.Names {
			node, err := c.Cluster.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
			if cluster.IgnoreNotFound(err) != nil {
				return fmt.Errorf("looking for Node %s: %w", name, err)
			} else if err != nil {
				continue
			}
			if !c.isStray(node, host, entry) {
				reused = true
			} else if err := c.deleteNode(ctx, node); err != nil {
				return err
			}
		}
		c.Timeline.Read(func(current *state.Cluster) {
			for _, machine := range current.Machines {
				names := state.Addresses(machine.Status.Addresses, corev1.NodeInternalDNS)
				ofAnotherSet := machine.Labels[state.MachineSetLabel] != entry.MachineSet.Name
				sharesAName := len(state.Missing(names, host.Names)) < len(names)
				reused = reused || (ofAnotherSet && sharesAName)
			}
		})
		if !reused {
			names = append(names, host.Names...)
		}
	}
	return c.deleteCSRs(ctx, func(csr *state.CSR) bool {
		return !csr.Created.Before(entry.At) && (named(csr.Node) || slices.Contains(names, state.Canonical(csr.Node)))
	})
}

func (c *Client) isStray(node *corev1.Node, host ledger.Identity, entry ledger.Entry) bool {
	if node.Spec.ProviderID != "" && host.ProviderID != "" && !strings.EqualFold(node.Spec.ProviderID, host.ProviderID) {
		return false
	}
	// A physical host keeps its providerID when a later Machine takes it.
	owner := c.Timeline.Find(state.Named(node.Name)).MachineName
	return !node.CreationTimestamp.Time.Before(entry.At) && (owner == "" || strings.HasPrefix(owner, entry.MachineSet.Name+"-"))
}

func (c *Client) deleteNode(ctx context.Context, node *corev1.Node) error {
	if err := cluster.DeleteExactly(ctx, node, c.Cluster.Kube.CoreV1().Nodes().Delete); err != nil {
		return err
	}
	_, err := c.Await(ctx, wait.Request{Target: state.Named(node.Name), Checks: check.Strictly(stage.Removed)})
	return err
}

func (c *Client) deleteCSRs(ctx context.Context, ours func(*state.CSR) bool) error {
	client := c.Cluster.Kube.CertificatesV1().CertificateSigningRequests()
	all, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing CSRs: %w", err)
	}
	for _, object := range all.Items {
		if csr := store.ParseCSR(&object); csr != nil && ours(csr) {
			if err := cluster.DeleteExactly(ctx, &object, client.Delete); err != nil {
				return err
			}
		}
	}
	return nil
}
