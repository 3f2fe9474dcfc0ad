package supervisor

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// startFaults connects the faults' hooks, and sets those that Up was given.
func (s *supervisor) startFaults(ctx context.Context) error {
	nodes, err := s.cache.GetInformer(ctx, &corev1.Node{})
	if err != nil {
		return err
	}
	_, err = nodes.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(any) {
		for _, f := range s.faults.List() {
			if err := s.act(ctx, f.OnNodeDeleted); err != nil {
				klog.ErrorS(err, "A fault did not take effect", "fault", f.Name)
			}
		}
	}})
	if err != nil {
		return err
	}
	for _, name := range s.settings.Faults {
		if err := s.setFault(ctx, name, true); err != nil {
			return err
		}
	}
	return nil
}

func (s *supervisor) setFault(ctx context.Context, name string, active bool) error {
	f, err := fault.Find(name)
	if err != nil {
		return err
	}
	if err := f.Fits(s.settings.Platform, s.components.IsReal); err != nil {
		return err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	action := f.OnClear
	if active {
		action = f.OnSet
	}
	err = s.faults.Record(name, active)
	for _, c := range s.components.Real() {
		err = errors.Join(err, c.Reload(ctx, s.cluster))
	}
	if err == nil {
		err = s.act(ctx, action)
	}
	if err != nil {
		return fmt.Errorf("fault %s: %w", name, err)
	}
	return nil
}

// build returns the path of a real program, as it is under the faults that are set.
func (s *supervisor) build(program upstream.Program) (string, error) {
	return s.settings.Store().Path(program, fault.Reverts(s.faults.Active))
}

func (s *supervisor) act(ctx context.Context, action fault.Action) error {
	if action == nil {
		return nil
	}
	return action(ctx, fault.Lab{Client: s.client, Rack: s.rack, Topology: s.settings.Topology})
}

func (s *supervisor) firstBoot(host *hardware.Host, config *ignition.Config) {
	for _, f := range s.faults.List() {
		if f.OnFirstBoot != nil {
			f.OnFirstBoot(host, config)
		}
	}
}
