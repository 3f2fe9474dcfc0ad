package lab

import (
	"context"
	"slices"

	"github.com/nodelife/nodelife/hack/lab/internal/components"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// Components returns the list that the options ask for, once sure that their faults have an effect on it.
func (o Options) Components() (components.List, error) {
	platform, err := platforms.New(o.Platform)
	if err != nil {
		return components.List{}, err
	}
	list, err := components.For(platform, o.Real, o.Without)
	if err != nil {
		return list, err
	}
	for _, name := range o.Faults {
		f, err := fault.Find(name)
		if err != nil {
			return list, err
		}
		if err := f.Fits(o.Platform, list.IsReal); err != nil {
			return list, err
		}
	}
	return list, nil
}

// Store holds the real programs, as the lab's patches leave them.
func (s Settings) Store() upstream.Store {
	store := s.Tools.Real
	store.Patches = s.Patches
	return store
}

// fitPatches finds out which of the lab's programs each patch changes, and refuses one that does not apply or would have no effect.
func (s *Settings) fitPatches(ctx context.Context, say func(string)) error {
	list, err := s.Components()
	if err != nil {
		return err
	}
	reverts := fault.Reverts(func(name string) bool { return slices.Contains(s.Faults, name) })
	s.Patches, err = s.Store().Fit(ctx, list.Programs(), reverts, say)
	return err
}

// build builds the real programs as they are under some faults. The supervisor cannot, as its network has no way out.
func (s Settings) build(ctx context.Context, faults []string, say func(string)) error {
	s.Faults = faults
	list, err := s.Components()
	if err != nil {
		return err
	}
	reverts := fault.Reverts(func(name string) bool { return slices.Contains(faults, name) })
	for _, program := range list.Programs() {
		if err := s.Store().Build(ctx, program, reverts, say); err != nil {
			return err
		}
	}
	return nil
}

// buildForUp builds the programs that the lab comes up with, and those that it changes to as it sets each fault.
func (s Settings) buildForUp(ctx context.Context, say func(string)) error {
	for n := range len(s.Faults) + 1 {
		if err := s.build(ctx, s.Faults[:n], say); err != nil {
			return err
		}
	}
	return nil
}

// buildForChange builds the programs that the lab needs once a fault is set or clear.
func (l Lab) buildForChange(ctx context.Context, name string, active bool, say func(string)) error {
	settings, err := l.Settings()
	if err != nil {
		return err
	}
	var faults []string
	for _, f := range fault.In(l.Path(Share)).List() {
		if f.Name != name {
			faults = append(faults, f.Name)
		}
	}
	if active {
		faults = append(faults, name)
	}
	return settings.build(ctx, faults, say)
}
