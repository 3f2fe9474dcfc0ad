package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// WorkerIgnition returns the stub that points a new host at the cluster's Ignition server.
func (c *Client) WorkerIgnition(ctx context.Context) ([]byte, error) {
	// The managed one is kept current; the installer's may be of a spec that new images refuse.
	for _, name := range []string{"worker-user-data-managed", "worker-user-data"} {
		secret, err := c.Cluster.Kube.CoreV1().Secrets(state.MachineNamespace).Get(ctx, name, metav1.GetOptions{})
		if cluster.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading the worker Ignition stub: %w", err)
		}
		if err == nil && len(secret.Data["userData"]) > 0 {
			return secret.Data["userData"], nil
		}
	}
	return nil, fmt.Errorf("there is no worker Ignition stub: Secret %s/worker-user-data-managed is missing", state.MachineNamespace)
}

// Provision boots a planned host, and returns its ledger entry.
func (c *Client) Provision(
	ctx context.Context, scenario string, provisioner platform.Provisioner, plan platform.Plan,
) (ledger.Entry, error) {
	ignition, err := c.WorkerIgnition(ctx)
	if err != nil {
		return ledger.Entry{}, err
	}
	entry, err := c.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Host: &ledger.Host{Plan: plan}})
	if err != nil {
		return entry, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeouts[stage.Instance])
	defer cancel()
	if err := provisioner.Provision(ctx, plan, ignition); err != nil {
		return entry, fmt.Errorf("provisioning %s: %w", plan.NodeName, err)
	}
	return entry, nil
}

// NoteHost adds an added host's addresses and Node UID to its ledger entry. It returns the identity that the host's CSRs must match.
func (c *Client) NoteHost(ctx context.Context, id int) (approvableHost, error) {
	entry, ok := c.Ledger.Entry(id)
	if !ok {
		return approvableHost{}, errors.New("the host is no longer in the ledger")
	}
	noted := *entry.Host
	noted.SANs = slices.Concat(noted.SANs, state.Missing(c.hostSANs(ctx, noted.Plan), noted.SANs))
	if node := c.Timeline.Find(state.Joining(noted.Plan.NodeName, entry.At)).Node; node != nil && noted.NodeUID == "" {
		noted.NodeUID = node.UID
	}
	host := approvableHost{Name: noted.Plan.NodeName, Since: entry.At, SANs: noted.SANs}
	if len(noted.SANs) == len(entry.Host.SANs) && noted.NodeUID == entry.Host.NodeUID {
		return host, nil
	}
	return host, c.Ledger.Amend(ctx, id, func(entry *ledger.Entry) { entry.Host = &noted })
}

// Approve approves an added host's CSRs, as the administrator of a UPI cluster would, until ctx ends or a call fails.
// It calls approved with each request that it has approved.
func (c *Client) Approve(ctx context.Context, entry ledger.Entry, approved func(*state.CSR)) error {
	target := state.Joining(entry.Host.Plan.NodeName, entry.At)
	done := map[string]bool{}
	for {
		var pending []*state.CSR
		err := c.Timeline.Until(ctx, func(current *state.Cluster) bool {
			host := current.Find(target)
			pending = slices.DeleteFunc(slices.Concat(host.ClientCSRs, host.ServingCSRs), func(request *state.CSR) bool {
				return request.Status() != "pending" || done[request.Name]
			})
			return len(pending) > 0
		})
		if err != nil {
			return err
		}
		host, err := c.NoteHost(ctx, entry.ID)
		if err != nil {
			return err
		}
		undecided := false
		for _, request := range pending {
			if !host.Claims(request) {
				undecided = true // The provider may learn the host's address later.
				continue
			}
			ok, err := host.Approve(ctx, c.Cluster.Kube, request.Name)
			if err != nil {
				return err
			}
			done[request.Name] = true
			if ok {
				approved(request)
			}
		}
		if undecided {
			if err := cluster.Sleep(ctx, time.Second); err != nil {
				return err
			}
		}
	}
}

// Destroy removes an added host, after giving the cluster time to detach its volumes.
// The adapter must detach and keep any volume that is still attached then.
func (c *Client) Destroy(ctx context.Context, provisioner platform.Provisioner, plan platform.Plan) error {
	err := c.AwaitDetached(ctx, plan.NodeName)
	if ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	if err := c.Cluster.MayWrite(ctx); err != nil {
		return err
	}
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	// A cloud provider may delete the Node as soon as the host has gone.
	c.Ask(state.Named(plan.NodeName), "destroy it", journal.NodeDeletion, journal.Lapse)
	if err := provisioner.Destroy(ctx, plan); err != nil {
		return fmt.Errorf("destroying %s: %w", plan.NodeName, err)
	}
	return nil
}

func (c *Client) undoHost(ctx context.Context, entry ledger.Entry) error {
	provisioner, ok := c.Adapter.(platform.Provisioner)
	if !ok {
		return errors.New("this platform's adapter cannot destroy hosts")
	}
	// The entry may have been amended since the caller read it.
	if current, open := c.Ledger.Entry(entry.ID); open {
		entry = current
	}
	node := c.Timeline.Find(state.Named(entry.Host.Plan.NodeName)).Node
	if node != nil && c.isSomeoneElses(node, entry) {
		return nil
	}
	host, err := c.NoteHost(ctx, entry.ID)
	if err != nil {
		return err
	}
	if node != nil && state.IsReady(node) {
		if err := c.vacate(ctx, node); err != nil {
			return err
		}
	}
	if err := c.Destroy(ctx, provisioner, entry.Host.Plan); err != nil {
		return err
	}
	// It may have registered at any moment until it was switched off.
	if node, err = c.Cluster.Kube.CoreV1().Nodes().Get(ctx, host.Name, metav1.GetOptions{}); err == nil {
		err = c.deleteNode(ctx, node)
	}
	if cluster.IgnoreNotFound(err) != nil {
		return err
	}
	return c.deleteCSRs(ctx, host.Claims)
}

// isSomeoneElses reports whether a Node with an added host's name is a member in its own right, as a spare may have become since.
func (c *Client) isSomeoneElses(node *corev1.Node, entry ledger.Entry) bool {
	switch sinceBoot := node.CreationTimestamp.Sub(entry.At); {
	case sinceBoot < 0:
		return true
	case entry.Host.IsVM() || ours(node, entry):
		return false
	case entry.Host.NodeUID != "":
		return entry.Host.NodeUID != node.UID
	default: // The run did not see it join, and would have given up by then.
		return sinceBoot > c.Timeouts[stage.Instance]+c.Timeouts[stage.Boot]+c.Timeouts[stage.ClientCSR]
	}
}

// vacate drains an added host before it is destroyed. A pod that merely will not end does not prevent that.
// It is an error if a PodDisruptionBudget protects a pod, or if a pod would lose data or work.
func (c *Client) vacate(ctx context.Context, node *corev1.Node) error {
	if err := c.awaitNothingToLose(ctx, node.Name); err != nil {
		return err
	}
	err := c.Drain(ctx, node)
	if _, stuck := errors.AsType[*wait.Failure](err); !stuck {
		return cluster.IgnoreNotFound(err)
	}
	others, err := c.OthersPods(ctx, node.Name)
	if err != nil {
		return err
	}
	protected, err := ProtectedPods(ctx, c.Cluster.Kube, others)
	if len(protected) > 0 {
		return fmt.Errorf("it is left running: %s", strings.Join(protected, "; "))
	}
	return err
}

// AddedHost returns the open entry of a host that this run has added without a Machine.
func (c *Client) AddedHost(node string) (ledger.Entry, bool) {
	for _, entry := range c.Ledger.Own() {
		if entry.Host != nil && entry.Host.Plan.NodeName == node {
			return entry, true
		}
	}
	return ledger.Entry{}, false
}

// PlanHost checks everything that adding a host by hand takes, and changes nothing. With no name it makes one from the mark.
func (c *Client) PlanHost(ctx context.Context, name, mark string) (platform.Plan, error) {
	provisioner, ok := c.Adapter.(platform.Provisioner)
	if !ok {
		return platform.Plan{}, platform.NotApplicable("hosts cannot be added by hand on %s", c.Cluster.Platform())
	}
	plan, err := provisioner.PlanHost(ctx, cmp.Or(name, ledger.NameOf(mark)+"-"+rand.String(3)), mark)
	if err == nil {
		_, err = c.WorkerIgnition(ctx)
	}
	return plan, err
}
