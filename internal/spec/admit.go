package spec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/preflight"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/stock"
)

// Ask is how the user asked for a scenario.
type Ask struct {
	// Required is true if it was named, or selected by its bug.
	Required        bool
	AllowDisruption bool
	// Node is the existing worker to disturb, if the user chose one.
	Node string
	// MaxExtraWorkers is how many workers the run may add at a time.
	MaxExtraWorkers int
	// InStock is true if the run holds a disposable worker already.
	InStock bool

	// deletesNode is the scenario's DeletesNode.
	deletesNode bool
}

var basePermissions = []preflight.Permission{
	{Verbs: "get,create,update,delete", Resource: "configmaps", Namespace: metav1.NamespaceDefault},
	{Verbs: "get,create,update,delete", Resource: "leases.coordination.k8s.io", Namespace: metav1.NamespaceDefault},
	{Verbs: "create,delete", Resource: "namespaces"},
	{Verbs: "create,watch,delete,deletecollection", Resource: "pods"},
	{Verbs: "get", Resource: "pods/log"},
	{Verbs: "create", Resource: "pods/exec"},
	{Verbs: "use", Resource: "securitycontextconstraints.security.openshift.io", Name: "privileged"},
}

// hearing is what a scenario's needs come to.
type hearing struct {
	effects     []string
	permissions []preflight.Permission
	// obstacle is the first reason why it could not test now.
	obstacle error
}

// hear fails if the scenario does not apply, or if that cannot be told.
func hear(ctx context.Context, s *site.Site, scenario Scenario, ask Ask) (h hearing, err error) {
	if platforms := scenario.Platforms(); platforms != nil && (s.Adapter == nil || !slices.Contains(platforms, s.Adapter.Name())) {
		return h, preflight.Skip("it is for %s only, and this cluster is on %s", strings.Join(platforms, ", "), s.Cluster.Platform())
	}
	if scenario.Disruptive() {
		if err := preflight.Topology(ctx, s); err != nil {
			return h, err
		}
		if !ask.AllowDisruption {
			return h, preflight.Skip("it adds or disturbs a node, which takes --allow-disruption")
		}
	}
	ask.deletesNode = scenario.DeletesNode
	// What does not apply is a skip however unhealthy the cluster is, so every need is heard first.
	for _, need := range scenario.Needs {
		effect, err := need.check(ctx, s, ask)
		if skips(err) {
			return h, err
		}
		if h.obstacle == nil {
			h.obstacle = err
		}
		if h.permissions = append(h.permissions, effect.permissions...); effect.What != "" {
			h.effects = append(h.effects, effect.What)
		}
	}
	if atOnce := scenario.Workers.AtOnce; atOnce > ask.MaxExtraWorkers && demand(ctx, s, scenario, ask).AtOnce > 0 {
		return h, preflight.Skip("it takes --max-extra-workers of at least %d", atOnce)
	}
	return h, nil
}

// Forecast returns what a scenario would do with extra workers on this cluster, and whether it could run at all.
func Forecast(ctx context.Context, s *site.Site, scenario Scenario, ask Ask) (_ stock.Demand, runs bool) {
	if h, err := hear(ctx, s, scenario, ask); skips(err) || LacksSetting(h.obstacle) {
		return stock.Demand{}, false
	}
	return demand(ctx, s, scenario, ask), true
}

// LacksSetting reports whether a refusal is for the user to lift, whatever state the cluster is in.
func LacksSetting(err error) bool {
	_, ok := errors.AsType[*platform.SettingError](err)
	return ok
}

func demand(ctx context.Context, s *site.Site, scenario Scenario, ask Ask) stock.Demand {
	if scenario.Workers.Takes == 0 {
		return scenario.Workers
	}
	if scenario.needs(SpareWorker) && borrowsExisting(ctx, s, ask) {
		return stock.Demand{}
	}
	if AddsByHand(ctx, s) {
		return AddsOne // It boots a host by hand, which is not kept.
	}
	return scenario.Workers
}

// Admit decides, reading only, whether a scenario can run now, and returns what it would do.
// The error is a [*platform.NotApplicableError] for a skip; any other means "could not test".
func Admit(ctx context.Context, s *site.Site, scenario Scenario, ask Ask) (effects []string, err error) {
	h, err := hear(ctx, s, scenario, ask)
	if err != nil {
		return nil, err
	}
	lacking, err := preflight.Lacking(ctx, s.Cluster, slices.Concat(basePermissions, h.permissions))
	if err != nil {
		return nil, err
	}
	if len(lacking) > 0 {
		return nil, fmt.Errorf("the kubeconfig's user lacks permissions\n\n  %s", strings.Join(lacking, "\n  "))
	}
	if scenario.Disruptive() {
		if err := preflight.Health(ctx, s); err != nil {
			return nil, err
		}
	}
	if h.obstacle != nil {
		return nil, h.obstacle
	}
	if _, err := s.PodImage(ctx); err != nil {
		return nil, err
	}
	return append(h.effects, "runs short-lived pods in a namespace of its own"), nil
}
