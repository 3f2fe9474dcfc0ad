package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

// effect is what meeting a need will do to the cluster, and the permissions that takes.
type effect struct {
	what        string
	permissions []scenario.Permission
	uses        []platform.Use
}

var (
	machinePermissions = []scenario.Permission{
		{Verbs: "create,patch,delete", Resource: "machinesets.machine.openshift.io", Namespace: state.MachineNamespace},
		{Verbs: "patch,delete", Resource: "machines.machine.openshift.io", Namespace: state.MachineNamespace},
		{Verbs: "delete", Resource: "certificatesigningrequests.certificates.k8s.io"},
		{Verbs: "patch", Resource: "nodes"},
	}
	drainPermissions = []scenario.Permission{
		{Verbs: "patch,update,delete", Resource: "nodes"},
		{Verbs: "create", Resource: "pods/eviction"},
	}
	joinPermissions = append([]scenario.Permission{
		{Verbs: "get", Resource: "secrets", Namespace: state.MachineNamespace},
		{Verbs: "update", Resource: "certificatesigningrequests.certificates.k8s.io/approval"},
		{Verbs: "approve", Resource: "signers.certificates.k8s.io", Name: "kubernetes.io/kubelet-serving"},
		{Verbs: "delete", Resource: "certificatesigningrequests.certificates.k8s.io"},
	}, drainPermissions...)
)

// checkSource checks that the cluster can give the scenario its workers.
func (c candidate) checkSource(ctx context.Context) (effect, error) {
	switch c.scenario.Workers.From {
	case scenario.NewMachine:
		return c.fromMachineSet(ctx)
	case scenario.DisposableMachine:
		supply, err := c.fromMachineSet(ctx)
		pauses, readErr := c.pausesForClone(ctx)
		return c.disturbing(supply, ", and disturbs only those"+describePauses(pauses)), cmp.Or(err, readErr)
	case scenario.SpareWorker, scenario.DisposableHost:
		if c.borrowsExisting(ctx) {
			return c.fromExisting(ctx)
		}
		supply, err := c.fromEither(ctx)
		pauses, readErr := c.pausesForClone(ctx)
		return c.disturbing(supply, ", and disturbs only that worker"+describePauses(pauses)), cmp.Or(err, readErr)
	case scenario.SpareHost:
		return c.fromEither(ctx)
	case scenario.HostByHand, scenario.VirtualMachine:
		// No field says IPI or UPI. A cluster that scales by itself can still be given a worker
		// by hand, but its nightly job should not need the platform's settings for that.
		if _, err := c.client.SourceMachineSet(ctx); err == nil && !c.request.Required {
			return effect{}, platform.NotApplicable(
				"this cluster's workers come from MachineSets; name the scenario to add one by hand all the same")
		}
		return c.byHand(ctx)
	}
	return effect{}, nil
}

func (c candidate) fromMachineSet(ctx context.Context) (effect, error) {
	source, err := c.client.SourceMachineSet(ctx)
	if err != nil {
		return effect{}, err
	}
	what := "uses workers from clones of MachineSet " + source.Name + ", which the run creates and removes"
	supply := effect{what, machinePermissions, nil}
	if c.request.HoldsWorker {
		return supply, nil // The one spare host may be that worker's.
	}
	if err := c.passes(health.RoomForNewWorker); err != nil {
		return supply, err
	}
	manifests, err := c.client.SpareHost(ctx, source)
	if len(manifests) > 0 {
		supply.what += ", on a host enrolled from extraworkers-secret"
	}
	return supply, err
}

func (c candidate) byHand(ctx context.Context) (effect, error) {
	if err := c.passes(health.CanRegister); err != nil {
		return effect{}, err
	}
	plan, err := c.client.PlanHost(ctx, "", "plan")
	if err = cmp.Or(err, c.passes(health.RoomForNewWorker)); err != nil {
		return effect{}, err
	}
	uses := []platform.Use{platform.Provisioning}
	if (&ledger.Host{Plan: plan}).IsVM() {
		return effect{"creates a VM, approves its two CSRs, and destroys it", joinPermissions, uses}, nil
	}
	what := fmt.Sprintf("installs the spare host %s, erasing its disk, approves its two CSRs, and powers it off", plan.NodeName)
	return effect{what, joinPermissions, uses}, nil
}

// fromEither uses a MachineSet if the cluster has one, and otherwise adds a host by hand.
func (c candidate) fromEither(ctx context.Context) (effect, error) {
	// Where the platform cannot add a host by hand, what the user can change is why no MachineSet will do.
	_, addsByHand := c.client.Adapter.(platform.Provisioner)
	if supply, err := c.fromMachineSet(ctx); !attempt.Skips(err) || !addsByHand {
		return supply, err
	}
	return c.byHand(ctx)
}

// borrowsExisting reports whether the worker to disturb has to be one of the cluster's own.
func (c candidate) borrowsExisting(ctx context.Context) bool {
	if c.scenario.Workers.From != scenario.SpareWorker {
		return false
	}
	if c.request.Node != "" {
		return true
	}
	_, err := c.fromMachineSet(ctx)
	// A compact or single-node cluster has no worker to lend, and may still be given one by hand.
	isOwn := func(node *corev1.Node) bool { return facts.IsWorker(node) && node.Labels[state.MarkLabel] == "" }
	return platform.Unconfigured(err) && len(c.client.Timeline.Nodes(isOwn)) > 0
}

func (c candidate) fromExisting(ctx context.Context) (effect, error) {
	if c.scenario.DeletesNode {
		if err := c.passes(health.CanRegister); err != nil {
			return effect{}, err
		}
	}
	loan, err := workers.Borrowable(ctx, c.client, c.request.Node, c.scenario.DeletesNode)
	if err != nil {
		return effect{}, err
	}
	what := fmt.Sprintf("%s and disturbs the existing worker %s, keeps it from the autoscaler, then restores it; %s",
		clearing(c.scenario), loan.Node.Name, loan.Why)
	pauses, err := c.client.PausesForBorrowed(ctx, loan.Node)
	return c.disturbing(effect{}, what+describePauses(pauses)), err
}

// pausesForClone names none for a host that is added by hand, which no MachineHealthCheck can cover.
func (c candidate) pausesForClone(ctx context.Context) ([]string, error) {
	source, err := c.client.SourceMachineSet(ctx)
	if attempt.Skips(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return c.client.PausesForClone(ctx, source)
}

func describePauses(checks []string) string {
	if len(checks) == 0 {
		return ""
	}
	return "; meanwhile it pauses " + strings.Join(checks, " and ") + ", for every node that the health check covers"
}

// disturbing adds what it takes to drain a worker and to hold off the cluster's health checks.
func (c candidate) disturbing(supply effect, what string) effect {
	pausing := []scenario.Permission{
		{Verbs: "patch", Resource: "machinehealthchecks.machine.openshift.io", Namespace: state.MachineNamespace},
	}
	if c.client.Cluster.Serves(change.NodeHealthChecks.Group) {
		pausing = append(pausing, scenario.Permission{Verbs: "list,patch", Resource: change.NodeHealthChecks.GroupResource().String()})
	}
	return effect{supply.what + what, slices.Concat(supply.permissions, pausing, drainPermissions), supply.uses}
}

// passes returns a test's refusal of the cluster as it is now, or nil.
func (c candidate) passes(test func(*state.Cluster) error) (err error) {
	c.client.Timeline.Read(func(all *state.Cluster) { err = test(all) })
	return err
}

// inClusterAPI returns what some permissions in the Machine API come to where Cluster API makes the workers, or is handed one.
func (c candidate) inClusterAPI(ctx context.Context, permissions []scenario.Permission) (more []scenario.Permission) {
	for _, permission := range permissions {
		if plural, is := strings.CutSuffix(permission.Resource, ".machine.openshift.io"); is {
			// A run does without these watches unless it needs them.
			verbs, resource := permission.Verbs+",get,list,watch", plural+"."+clusterapi.Group
			more = append(more, scenario.Permission{Verbs: verbs, Resource: resource, Namespace: state.ClusterAPINamespace})
		}
	}
	moves := slices.ContainsFunc(c.scenario.Needs, func(need scenario.Need) bool { return need.Name == scenario.MovableMachines.Name })
	if len(more) == 0 || (!moves && !c.takesClusterAPI(ctx)) {
		return nil
	}
	providers := clusterapi.ProviderMachines(c.client.Cluster.Platform())
	resource := func(plural string) string { return plural + "." + clusterapi.InfrastructureGroup }
	return append(more,
		scenario.Permission{Verbs: "list,watch", Resource: resource(providers), Namespace: state.ClusterAPINamespace},
		scenario.Permission{
			Verbs: "get,list,watch,create,delete", Resource: resource(strings.TrimSuffix(providers, "s") + "templates"),
			Namespace: state.ClusterAPINamespace,
		})
}

// takesClusterAPI reports whether the run's clones are Cluster API's.
func (c candidate) takesClusterAPI(ctx context.Context) bool {
	if !c.client.Cluster.Serves(clusterapi.Group) {
		return false
	}
	source, err := c.client.SourceMachineSet(ctx)
	return err == nil && state.ByClusterAPI(source)
}
