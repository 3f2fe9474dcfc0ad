package change

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// AwaitProbed is Await with the probes that the request's checks ask for.
func (c *Client) AwaitProbed(ctx context.Context, request wait.Request) (state.Host, error) {
	return c.awaitProbed(ctx, c.Waiter, request)
}

// AwaitProbedQuietly is AwaitProbed without a line for each stage that comes to hold.
func (c *Client) AwaitProbedQuietly(ctx context.Context, request wait.Request) (state.Host, error) {
	return c.awaitProbed(ctx, c.Quiet(), request)
}

func (c *Client) awaitProbed(ctx context.Context, waiter *wait.Waiter, request wait.Request) (state.Host, error) {
	started := map[string]bool{}
	for _, each := range request.Checks {
		for _, wanted := range each.Probes {
			if started[wanted.Name] && wanted.Ask != nil {
				return state.Host{}, fmt.Errorf("two checks of one wait have a probe named %q", wanted.Name)
			} else if started[wanted.Name] {
				continue
			}
			started[wanted.Name] = true
			probes, err := c.probesFor(ctx, request.Target, wanted)
			if err != nil {
				return state.Host{}, err
			}
			request.Probes = append(request.Probes, probes...)
		}
	}
	return waiter.Await(ctx, request)
}

// probesFor returns the probe that a check wants. It returns none if the provider or the daemon's pods cannot be read.
func (c *Client) probesFor(ctx context.Context, target state.Target, wanted check.Probe) ([]wait.Probe, error) {
	switch {
	case wanted.Ask != nil:
		return []wait.Probe{probe.Polled(wanted.Name, func(ctx context.Context) (any, error) { return c.ask(ctx, target, wanted) })}, nil
	case wanted.Name == probed.PodsEndingProbe:
		return []wait.Probe{probe.PodsEnding(c.podsEnding(target))}, nil
	case wanted.Name == probed.DaemonProbe:
		return c.daemonProbe(ctx, target), nil
	case wanted.Name == check.InstanceProbe.Name:
		if ask := c.AskProvider(ctx, target); ask != nil {
			return []wait.Probe{probe.Instance(ask)}, nil
		}
		return nil, nil
	}
	prober, err := c.Prober(ctx)
	if err != nil {
		return nil, err
	}
	switch wanted.Name {
	case probed.StreamsProbe:
		return []wait.Probe{prober.Streams(target)}, nil
	case probed.KubeletServiceProbe:
		return []wait.Probe{prober.KubeletService(target)}, nil
	case probed.WorkloadProbe:
		return []wait.Probe{prober.Workload(target)}, nil
	case probed.DNSProbe:
		return []wait.Probe{prober.DNS(target, c.WarmUp(stage.DNS), probe.FewLookups)}, nil
	case probed.ServiceNetworkProbe:
		urls, err := probe.APIServiceURLs(ctx, c.Cluster)
		return []wait.Probe{prober.ServiceNetwork(target, urls)}, err
	}
	return nil, fmt.Errorf("probe %q has no Ask, and is not a built-in one", wanted.Name)
}

// Prober returns what makes the probes that run pods.
func (c *Client) Prober(ctx context.Context) (probe.Prober, error) {
	space, err := c.Pods(ctx)
	return probe.Prober{Timeline: c.Timeline, Space: space, Overdue: c.Timeouts[stage.Workload] / 2}, err
}

// WarmUp is how long a probe waits for a first answer. It is a quarter of the stage's timeout, so that the attempts which count still fit.
func (c *Client) WarmUp(at stage.Stage) time.Duration { return min(c.Timeouts[at]/4, time.Minute) }

// ask calls a check's own probe. That runs on a goroutine of its own, where a panic would end the process with no cleanup.
func (c *Client) ask(ctx context.Context, target state.Target, wanted check.Probe) (finding any, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("probe %s panicked: %v", wanted.Name, value)
		}
	}()
	host := c.Timeline.Find(target)
	return wanted.Ask(ctx, check.Access{
		Kube: c.Cluster.ReadOnly.Kube, Dynamic: c.Cluster.ReadOnly.Dynamic,
		OnHost: func(ctx context.Context, script string) (string, error) {
			if host.Node == nil {
				return "", errors.New("the host has no Node to run a pod on")
			}
			space, err := c.Pods(ctx)
			if err != nil {
				return "", err
			}
			output, err := pods.RunOnHost(ctx, space, host.Node.Name, script)
			if errors.As(err, new(*check.ScriptError)) {
				err = fmt.Errorf("%w\n\n  hint: if that exit status is the bug, have the probe read it from the *check.ScriptError", err)
			}
			return output, err
		},
	}, host)
}

// AskProvider returns how to get the provider's view of a host, or nil if there is none.
func (c *Client) AskProvider(ctx context.Context, target state.Target) func(context.Context) (platform.Instance, error) {
	found := c.Timeline.Find(target)
	if entry, added := c.AddedHost(found.Name); added {
		inspector, ok := c.Adapter.(platform.Inspector)
		if !ok {
			return nil
		}
		return func(ctx context.Context) (platform.Instance, error) {
			return inspector.Instance(ctx, platform.Ref{ID: entry.Host.Plan.ID})
		}
	}
	if found.MachineName == "" {
		return nil
	}
	inspector, err := c.Provider(ctx)
	if err != nil {
		return nil
	}
	return func(ctx context.Context) (platform.Instance, error) {
		machine := c.Timeline.Find(target).Machine
		if machine == nil {
			return platform.Instance{}, errors.New("there is no Machine to ask about")
		}
		return inspector.Instance(ctx, RefOf(machine))
	}
}
