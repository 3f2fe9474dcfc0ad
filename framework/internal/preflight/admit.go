package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
)

// Request is how the user asked for a scenario.
type Request struct {
	// Required is true if it was named, or selected by its bug.
	Required        bool
	AllowDisruption bool
	// Node is the existing worker to disturb, if the user chose one.
	Node string
	// MaxExtraWorkers is how many workers the run may add at a time.
	MaxExtraWorkers int
	// HoldsWorker is true if the run has a disposable worker already.
	HoldsWorker bool
	Interrupt   interrupt.Request
}

// RequestFor returns what the user's flags say of a scenario.
func RequestFor(options flags.Options, selected catalogue.Selected) Request {
	return Request{
		Required:        selected.Required,
		AllowDisruption: options.AllowDisruption,
		Node:            options.Node,
		MaxExtraWorkers: options.MaxExtraWorkers,
		Interrupt:       options.Interrupt,
	}
}

// Admission is what a scenario that can run will do.
type Admission struct {
	// Effects are for the reader of a plan.
	Effects []string
	// Supply is the one of those that says where its workers come from, and which health checks it pauses for them. It may be "".
	Supply string
	// Cautions say what the provider's credentials will not do, or may not, short of stopping the scenario.
	Cautions []string
	// BorrowsExisting is true if the worker that it disturbs is one of the cluster's own.
	BorrowsExisting bool
	// Demand is what it does with extra workers.
	Demand workers.Demand
	// Restarts holds the programs that --interrupt may restart on this cluster, and Restarting says so for a plan.
	Restarts   []interrupt.Program
	Restarting []string
}

// Admit decides, reading only, whether a scenario can run now.
// The error is a [*platform.NotApplicableError] for a skip; any other means "could not test".
func Admit(ctx context.Context, client *change.Client, s scenario.Scenario, request Request) (Admission, error) {
	c := candidate{client, s, request}
	needs, err := c.checkNeeds(ctx)
	if err != nil {
		return Admission{}, err
	}
	c.preferManagedPower(ctx, &needs)
	missing, err := missingPermissions(ctx, client.Cluster, slices.Concat(basePermissions, needs.permissions))
	if err != nil {
		return Admission{}, err
	}
	if len(missing) > 0 {
		return Admission{}, fmt.Errorf("the kubeconfig's user lacks permissions\n\n  %s", strings.Join(missing, "\n  "))
	}
	if s.Disruptive() {
		if err := fit(ctx, client); err != nil {
			return Admission{}, err
		}
	}
	if needs.obstacle != nil {
		return Admission{}, needs.obstacle
	}
	if _, err := client.PodImage(ctx); err != nil {
		return Admission{}, err
	}
	cautions, err := c.checkCredentials(ctx, needs.uses)
	if err != nil {
		return Admission{}, err
	}
	return Admission{
		Effects:         append(needs.effects, runsPods),
		Supply:          needs.supply,
		Cautions:        cautions,
		BorrowsExisting: c.borrowsExisting(ctx),
		Demand:          c.demand(ctx),
		Restarts:        needs.restarts,
		Restarting:      describeRestarts(request.Interrupt, needs.restarts),
	}, nil
}

// Forecast returns what a scenario would do with extra workers on this cluster, and whether it could run at all.
func Forecast(ctx context.Context, client *change.Client, s scenario.Scenario, request Request) (_ workers.Demand, runs bool) {
	c := candidate{client, s, request}
	if needs, err := c.checkNeeds(ctx); attempt.Skips(err) || LacksSetting(needs.obstacle) {
		return workers.Demand{}, false
	}
	return c.demand(ctx), true
}

// LacksSetting reports whether a refusal is for the user to lift, whatever state the cluster is in.
func LacksSetting(err error) bool {
	_, ok := errors.AsType[*platform.SettingError](err)
	return ok
}

var basePermissions = []scenario.Permission{
	{Verbs: "get,create,update,delete", Resource: "configmaps", Namespace: metav1.NamespaceDefault},
	{Verbs: "get,create,update,delete", Resource: "leases.coordination.k8s.io", Namespace: metav1.NamespaceDefault},
	{Verbs: "create,delete", Resource: "namespaces"},
	{Verbs: "create,watch,delete,deletecollection", Resource: "pods"},
	{Verbs: "get", Resource: "pods/log"},
	{Verbs: "create", Resource: "pods/exec"},
	{Verbs: "use", Resource: "securitycontextconstraints.security.openshift.io", Name: "privileged"},
}

// candidate is a scenario that has been asked for on a cluster.
type candidate struct {
	client   *change.Client
	scenario scenario.Scenario
	request  Request
}

// needsResult says what a scenario's needs will do to the cluster, and why they cannot be met now, if they cannot.
type needsResult struct {
	effects     []string
	supply      string
	permissions []scenario.Permission
	uses        []platform.Use
	restarts    []interrupt.Program
	// obstacle is the first reason why it could not test now.
	obstacle error
}

func (r *needsResult) add(effect effect, err error) {
	r.obstacle = cmp.Or(r.obstacle, err)
	r.permissions = append(r.permissions, effect.permissions...)
	r.uses = append(r.uses, effect.uses...)
	if effect.what != "" {
		r.effects = append(r.effects, effect.what)
	}
}

// checkNeeds fails if the scenario does not apply, or if that cannot be told.
func (c candidate) checkNeeds(ctx context.Context) (result needsResult, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("one of the scenario's needs panicked, which is a bug in the suite\n\n%v\n%s", value, debug.Stack())
		}
	}()
	readOnly, needs := scenario.NewCluster(c.client), c.scenario.AllNeeds()
	for _, need := range needs {
		if err := c.platformCan(readOnly, need); err != nil {
			return result, err
		}
	}
	if c.scenario.Disruptive() {
		if err := suitableTopology(ctx, c.client); err != nil {
			return result, err
		}
		if !c.request.AllowDisruption {
			return result, platform.NotApplicable("it adds or disturbs a node, which takes --allow-disruption")
		}
	}
	// What does not apply is a skip however unhealthy the cluster is, so an obstacle does not end the checks.
	supply, err := c.checkSource(ctx)
	if attempt.Skips(err) {
		return result, err
	}
	result.add(supply, err)
	result.supply = supply.what
	for _, need := range needs {
		var err error
		if need.Check != nil {
			err = need.Check(ctx, readOnly)
		}
		if attempt.Skips(err) {
			return result, err
		}
		result.add(effect{need.Effect, need.Permissions, need.Uses}, err)
	}
	if atOnce := c.scenario.Workers.AtOnce; atOnce > c.request.MaxExtraWorkers && c.demand(ctx).AtOnce > 0 {
		return result, platform.NotApplicable("it takes --max-extra-workers of at least %d", atOnce)
	}
	result.permissions = append(result.permissions, c.inClusterAPI(ctx, result.permissions)...)
	err = c.checkRestarts(ctx, &result)
	return result, err
}

// platformCan skips a scenario whose need the platform's adapter cannot meet.
func (c candidate) platformCan(readOnly *scenario.Cluster, need scenario.Need) error {
	var capable bool
	switch adapter := c.client.Adapter; {
	case need.Capable != nil:
		capable = need.Capable(readOnly)
	case need.Platforms != nil:
		capable = adapter != nil && slices.Contains(need.Platforms, adapter.Name())
	default:
		capable = true
	}
	switch {
	case capable:
		return nil
	case need.Platforms == nil:
		return platform.NotApplicable("it needs %s, which platform %s does not offer", need.Name, c.client.Cluster.Platform())
	}
	return platform.NotApplicable("it is for %s only, and this cluster is on %s",
		strings.Join(need.Platforms, ", "), c.client.Cluster.Platform())
}

// demand returns what the scenario will do with extra workers on this cluster.
func (c candidate) demand(ctx context.Context) workers.Demand {
	declared := c.scenario.Workers
	if !c.client.Traits.Physical {
		declared.AtOnce = max(declared.AtOnce, min(declared.UpTo, c.request.MaxExtraWorkers))
	}
	byHand := declared.From == scenario.HostByHand || declared.From == scenario.VirtualMachine
	switch {
	case declared.AtOnce == 0 || (declared.Takes > 0 && c.borrowsExisting(ctx)):
		return workers.Demand{}
	case byHand || workers.LacksMachineSet(ctx, c.client):
		return workers.Demand{AtOnce: declared.AtOnce, ByHand: true} // Such hosts are not kept.
	default:
		return workers.Demand{
			AtOnce:   declared.AtOnce,
			Takes:    declared.Takes,
			Leaves:   declared.Leaves,
			Sets:     workers.Sets(declared.Sets),
			Replaces: declared.Replaces,
		}
	}
}
