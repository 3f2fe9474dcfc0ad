package supervisor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
)

func (s *supervisor) startBusy(ctx context.Context) error {
	cp := s.controlPlane
	serving, err := cp.Serving.TLS()
	if err != nil {
		return err
	}
	s.busy, err = busy.Start(ctx, busy.Config{
		Seed: s.settings.Busy, Admin: cp.Admin, Cache: s.cache, Rack: s.rack, CA: cp.CA.Cert, Serving: serving,
		Nodes: slices.Sorted(maps.Keys(s.initialNodes)), Workers: s.status().Workers, AttachesVolumes: s.settings.Platform == "vsphere",
	})
	return err
}

// ifBusy makes a method that only a busy lab has.
func (s *supervisor) ifBusy(method func() (any, error)) func(args) (any, error) {
	return func(args) (any, error) {
		if s.busy == nil {
			return nil, fmt.Errorf("lab %s has no neighbours: start it with --busy SEED", s.lab.Name)
		}
		return method()
	}
}
