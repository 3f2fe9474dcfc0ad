package site

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/csr"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/state"
)

// WorkerIgnition returns the stub that points a new host at the cluster's Ignition server.
func (s *Site) WorkerIgnition(ctx context.Context) ([]byte, error) {
	// The managed one is kept current; the installer's may be of a spec that new images refuse.
	for _, name := range []string{"worker-user-data-managed", "worker-user-data"} {
		secret, err := s.Cluster.Kube.CoreV1().Secrets(cluster.MachineNamespace).Get(ctx, name, metav1.GetOptions{})
		if cluster.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading the worker Ignition stub: %w", err)
		}
		if err == nil && len(secret.Data["userData"]) > 0 {
			return secret.Data["userData"], nil
		}
	}
	return nil, fmt.Errorf("there is no worker Ignition stub: Secret %s/worker-user-data-managed is missing", cluster.MachineNamespace)
}

// Provision boots a planned host, and returns its ledger entry.
func (s *Site) Provision(ctx context.Context, scenario string, provisioner platform.Provisioner, plan platform.Plan) (ledger.Entry, error) {
	ignition, err := s.WorkerIgnition(ctx)
	if err != nil {
		return ledger.Entry{}, err
	}
	entry, err := s.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Host: &ledger.Host{Plan: plan}})
	if err != nil {
		return entry, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.Budgets[stage.Instance])
	defer cancel()
	if err := provisioner.Provision(ctx, plan, ignition); err != nil {
		return entry, fmt.Errorf("provisioning %s: %w", plan.NodeName, err)
	}
	return entry, nil
}

// NoteHost adds what is now known of an added host to its entry, and returns whose CSRs are its own.
func (s *Site) NoteHost(ctx context.Context, id int) (csr.Host, error) {
	entry, ok := s.Ledger.Entry(id)
	if !ok {
		return csr.Host{}, errors.New("the host is no longer in the ledger")
	}
	noted := *entry.Host
	noted.SANs = slices.Concat(noted.SANs, state.Missing(s.hostSANs(ctx, noted.Plan), noted.SANs))
	if node := s.Timeline.Find(state.Joining(noted.Plan.NodeName, entry.At)).Node; node != nil && noted.NodeUID == "" {
		noted.NodeUID = node.UID
	}
	host := csr.Host{Name: noted.Plan.NodeName, Since: entry.At, SANs: noted.SANs}
	if len(noted.SANs) == len(entry.Host.SANs) && noted.NodeUID == entry.Host.NodeUID {
		return host, nil
	}
	return host, s.Ledger.Amend(ctx, id, func(entry *ledger.Entry) { entry.Host = &noted })
}

// Approve does an administrator's part for an added host until ctx ends or a call fails,
// telling approved of each request that it approves.
func (s *Site) Approve(ctx context.Context, entry ledger.Entry, approved func(*state.CSR)) error {
	target := state.Joining(entry.Host.Plan.NodeName, entry.At)
	done := map[string]bool{}
	for {
		var pending []*state.CSR
		if err := s.Timeline.Until(ctx, func(c *state.Cluster) bool {
			host := c.Find(target)
			pending = slices.DeleteFunc(slices.Concat(host.ClientCSRs, host.ServingCSRs), func(request *state.CSR) bool {
				return request.Status() != "pending" || done[request.Name]
			})
			return len(pending) > 0
		}); err != nil {
			return err
		}
		host, err := s.NoteHost(ctx, entry.ID)
		if err != nil {
			return err
		}
		undecided := false
		for _, request := range pending {
			if !host.Claims(request) {
				undecided = true // The provider may learn the host's address later.
				continue
			}
			ok, err := host.Approve(ctx, s.Cluster.Kube, request.Name)
			if err != nil {
				return err
			}
			if done[request.Name] = true; ok {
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
// One that is still attached then is the adapter's to detach and keep.
func (s *Site) Destroy(ctx context.Context, provisioner platform.Provisioner, plan platform.Plan) error {
	if err := s.AwaitDetached(ctx, plan.NodeName); ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	if err := s.Cluster.MayWrite(ctx); err != nil {
		return err
	}
	limit := s.Budgets[stage.Removed]
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was not done after %s", limit))
	defer cancel()
	if err := provisioner.Destroy(ctx, plan); err != nil {
		return fmt.Errorf("destroying %s: %w", plan.NodeName, err)
	}
	return nil
}
