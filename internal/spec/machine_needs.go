package spec

import (
	"context"
	"slices"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/preflight"
	"github.com/nodelife/nodelife/internal/site"
)

// What a scenario that destroys its workers can need.
var (
	// DisposableMachine is a worker made for the scenario. An existing one will not do.
	DisposableMachine = Need{Name: "disposable-machine", check: needDisposableMachine}
)

func needDisposableMachine(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	effect, err := needMachineSet(ctx, s, ask)
	effect.What += ", and disturbs only those"
	effect.permissions = slices.Concat(effect.permissions, drainPermissions, []preflight.Permission{
		{Verbs: "patch", Resource: "machinehealthchecks.machine.openshift.io", Namespace: cluster.MachineNamespace},
	})
	return effect, err
}
