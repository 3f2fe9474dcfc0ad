package spec

import (
	"context"
	"slices"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/machineset"
	"github.com/nodelife/nodelife/internal/preflight"
	"github.com/nodelife/nodelife/internal/site"
)

var virtualPlatforms = []string{"aws", "azure", "vsphere"}

// What a scenario that destroys its workers can need.
var (
	// DisposableMachine is a worker of the run's own. An existing one will not do.
	DisposableMachine = Need{Name: "disposable-machine", check: needDisposableMachine}
	// TwoMachines is room for two disposable workers at once.
	TwoMachines = Need{Name: "two-machines", check: needTwoMachines}
	// InstanceTermination is a provider at which the suite can remove an instance itself.
	InstanceTermination = Need{Name: "instance-termination", platforms: virtualPlatforms, check: needInstanceTermination}
	// SpoilableSpec is a platform whose Machines are meant to fail on a spec that cannot work.
	SpoilableSpec = Need{Name: "spoilable-spec", platforms: virtualPlatforms, check: needSpoilableSpec}
	// DisruptionBudget is the right to protect a pod of the scenario's own.
	DisruptionBudget = needRights("disruption-budget", "holds the drain with a lifecycle hook and a PodDisruptionBudget",
		preflight.Permission{Verbs: "create,watch,delete", Resource: "poddisruptionbudgets.policy"})
	// HealthCheck is the right to have the scenario's own workers remediated.
	HealthCheck = needRights("health-check", "creates a MachineHealthCheck that selects only those workers",
		preflight.Permission{Verbs: "create,delete", Resource: "machinehealthchecks.machine.openshift.io", Namespace: cluster.MachineNamespace},
		preflight.Permission{Verbs: "patch", Resource: "nodes/status"})
)

func needRights(name, what string, permissions ...preflight.Permission) Need {
	return Need{Name: name, check: func(context.Context, *site.Site, Ask) (Effect, error) { return Effect{what, permissions}, nil }}
}

func needDisposableMachine(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	effect, err := needMachineSet(ctx, s, ask)
	effect.What += ", and disturbs only those"
	effect.permissions = slices.Concat(effect.permissions, drainPermissions, pausePermissions(s))
	return effect, err
}

func needTwoMachines(ctx context.Context, s *site.Site, _ Ask) (Effect, error) {
	effect := Effect{What: "runs two of them at once"}
	spares, physical := s.Adapter.(platform.SpareHosts)
	if !physical {
		return effect, nil
	}
	source, err := machineset.Source(ctx, s.Cluster)
	if err != nil {
		return Effect{}, err
	}
	free, err := spares.AvailableHosts(ctx, source.Spec.Template.Spec.ProviderSpec.Value.Raw)
	if err == nil && len(free) < 2 {
		err = preflight.Skip("it takes two available BareMetalHosts, and the cluster has %d", len(free))
	}
	return effect, err
}

func needInstanceTermination(ctx context.Context, s *site.Site, _ Ask) (Effect, error) {
	if _, ok := s.Adapter.(platform.Sweeper); !ok {
		return Effect{}, preflight.Skip("instances on %s cannot be removed through the provider", s.Cluster.Platform())
	}
	_, err := s.Provider(ctx)
	return Effect{What: "removes its instance through the provider's API"}, err
}

func needSpoilableSpec(_ context.Context, s *site.Site, _ Ask) (Effect, error) {
	if _, ok := s.Adapter.(platform.SpecSpoiler); !ok {
		return Effect{}, preflight.Skip("no provider spec is known that fails a Machine on %s", s.Cluster.Platform())
	}
	return Effect{What: "gives the clone a provider spec that cannot make an instance"}, nil
}
