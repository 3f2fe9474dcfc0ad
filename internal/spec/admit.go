package spec

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/internal/preflight"
	"github.com/nodelife/nodelife/internal/site"
)

// Ask is how the user asked for a scenario.
type Ask struct {
	// Required is true if it was named, or selected by its bug.
	Required        bool
	AllowDisruption bool
	// Node is the existing worker to disturb, if the user chose one.
	Node string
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

// Admit decides, reading only, whether a scenario can run now, and returns what it would do.
// The error is a [*platform.NotApplicableError] for a skip; any other means "could not test".
func Admit(ctx context.Context, s *site.Site, scenario Scenario, ask Ask) (effects []string, err error) {
	if platforms := scenario.Platforms(); platforms != nil && (s.Adapter == nil || !slices.Contains(platforms, s.Adapter.Name())) {
		return nil, preflight.Skip("it is for %s, and this cluster is on %s", strings.Join(platforms, " and "), s.Cluster.Platform())
	}
	if scenario.Disruptive() {
		if err := preflight.Topology(ctx, s); err != nil {
			return nil, err
		}
		if !ask.AllowDisruption {
			return nil, preflight.Skip("it adds or disturbs a node, which takes --allow-disruption")
		}
	}
	// What does not apply is a skip however unhealthy the cluster is, so every need is heard first.
	var obstacle error
	permissions := slices.Clone(basePermissions)
	for _, need := range scenario.Needs {
		effect, err := need.check(ctx, s, ask)
		if skips(err) {
			return nil, err
		}
		if obstacle == nil {
			obstacle = err
		}
		if permissions = append(permissions, effect.permissions...); effect.What != "" {
			effects = append(effects, effect.What)
		}
	}
	lacking, err := preflight.Lacking(ctx, s.Cluster, permissions)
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
	if obstacle != nil {
		return nil, obstacle
	}
	if _, err := s.PodImage(ctx); err != nil {
		return nil, err
	}
	return append(effects, "runs short-lived pods in a namespace of its own"), nil
}
