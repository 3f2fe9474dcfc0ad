package spec

import (
	"context"
	"fmt"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/host"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// Reboot has the host reboot itself.
func (h Host) Reboot(ctx context.Context) {
	_, err := h.act(ctx, "a reboot", host.Reboot)
	h.env.must("order a reboot", err)
}

func (h Host) act(ctx context.Context, what string, action host.Action) (invocation string, err error) {
	err = h.arm(ctx, what, action != host.Reboot, func(ctx context.Context, space *pods.Space, unit string) (err error) {
		invocation, err = host.Act(ctx, space, h.node.Name, unit, action)
		return err
	})
	return invocation, err
}

// AwaitNewBoot waits until the host's Node reports another boot ID, and returns that.
// It is charged to the boot stage, whose budget allows for a physical host's firmware.
func (h Host) AwaitNewBoot(ctx context.Context) (string, error) {
	e, target := h.env, state.Existing(h.node)
	if err := e.await(ctx, target, 0, []judge.Check{h.newBoot()}); err != nil {
		return "", e.claim(err)
	}
	return e.Nodes.Get(target).Status.NodeInfo.BootID, e.claim(nil)
}

func (h Host) newBoot() judge.Check {
	return judge.Check{Stage: stage.Boot, Judge: judge.NewBoot(h.node.Status.NodeInfo.BootID)}
}

// AwaitRecovered waits until a host that has booted again is healthy, and the node that it was.
func (h Host) AwaitRecovered(ctx context.Context) error {
	// A Node can be Ready before its network plugin is, and a settled node's service network gets
	// no second chance. An ordinary pod that starts shows that the plugin is up.
	nodes, target := h.env.Nodes, state.Existing(h.node)
	if err := nodes.Reach(ctx, target, stage.Ready, stage.Workload, stage.Identity); err != nil {
		return err
	}
	return nodes.Await(ctx, target, Healthy...)
}

// RestartKubelet restarts kubelet.service, and waits until the new process runs pods. It returns systemd's two invocation IDs.
func (h Host) RestartKubelet(ctx context.Context) (before, after string, err error) {
	e, space := h.env, h.env.pods(ctx)
	before, err = h.act(ctx, "a kubelet restart", host.RestartKubelet)
	e.must("order a kubelet restart", err)
	check, look := probe.Polled(stage.Ready, func(ctx context.Context) (string, error) {
		invocation, err := host.KubeletInvocation(ctx, space, h.node.Name)
		if err == nil {
			after = invocation
		}
		return invocation, err
	}, judge.NewKubelet(before))
	err = e.awaitPolled(ctx, h.node, check, look)
	return before, after, e.claim(err)
}

// RenewServingCertificate restarts a disposable worker's kubelet without its serving certificate,
// and waits until OpenShift's approver has got it another. It returns the name of that CSR.
func (h Host) RenewServingCertificate(ctx context.Context) (string, error) {
	e, target := h.env, state.Existing(h.node)
	earlier := e.site.Timeline.Find(target).ServingCSRs
	e.must("remove the serving certificate", e.wreck(ctx, h.node, "removed the serving certificate of "+h.node.Name, func() error {
		_, err := h.act(ctx, "a kubelet restart", host.DropServingCertificate)
		return err
	}))
	found, err := e.site.Await(ctx, wait.Request{Target: target, Checks: []judge.Check{{Stage: stage.ServingCSR, Judge: judge.Renewed(earlier)}}})
	if err != nil {
		return "", e.claim(err)
	}
	request := judge.NewestServingCSR(found)
	if request.Reason != state.AutomaticApproval {
		return "", e.claim(notAutomatic(request))
	}
	return request.Name, e.claim(nil)
}

// PowerOff stops a disposable worker through its provider.
func (h Host) PowerOff(ctx context.Context) { h.power(ctx, "stop", platform.PowerSwitch.Stop) }

// PowerOn starts it again.
func (h Host) PowerOn(ctx context.Context) { h.power(ctx, "start", platform.PowerSwitch.Start) }

func (h Host) power(ctx context.Context, verb string, set func(platform.PowerSwitch, context.Context, platform.Ref) error) {
	e := h.env
	e.must(verb+" the host", e.wreck(ctx, h.node, fmt.Sprintf("had the provider %s %s", verb, h.node.Name), func() error {
		var ref platform.Ref
		if entry, ok := e.added[h.node.Name]; ok {
			ref.ID = entry.Host.Plan.ID
		} else if machine := e.site.Timeline.Find(state.Existing(h.node)).Machine; machine != nil {
			ref = site.RefOf(machine)
		}
		ctx, cancel := context.WithTimeout(ctx, e.site.Budgets[stage.Instance])
		defer cancel()
		return set(e.site.Adapter.(platform.PowerSwitch), ctx, ref)
	}))
}

// AwaitKeptWhileOff waits until the cluster misses a stopped host, and sees its Node kept for the
// settling time. Only then does a cloud provider ask whether the instance still exists.
func (h Host) AwaitKeptWhileOff(ctx context.Context) error {
	e := h.env
	return e.claim(e.await(ctx, state.Existing(h.node), e.settle, []judge.Check{
		{Stage: stage.Instance, Judge: judge.Missed(h.node.Status.NodeInfo.BootID)},
		{Stage: stage.CloudProvider, Judge: judge.Kept},
	}))
}
