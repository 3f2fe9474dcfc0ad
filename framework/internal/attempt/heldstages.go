package attempt

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// keptStages are those that a bystander must hold afterwards if it held them before.
// The account covers ready, and service-network has a probe of its own, without which no scenario begins.
var keptStages = []stage.Stage{
	stage.CloudProvider, stage.MachineLink, stage.ServingCSR, stage.MachineConfig,
	stage.KubeletService, stage.Workload, stage.DNS, stage.Identity,
}

// noteHeldStages goes by the API's objects. It takes the stages that need a pod for held, until a probe says otherwise.
func (b *Bystanders) noteHeldStages() {
	a := b.attempt
	if !a.keeps(check.KeepsStages) {
		return
	}
	a.Client.Timeline.Read(func(c *state.Cluster) {
		for _, node := range b.nodes {
			host := c.Find(state.Existing(node))
			b.held[node.UID] = slices.DeleteFunc(slices.Clone(keptStages), func(s stage.Stage) bool {
				own := check.DefinitionOf(s).Check
				waived := s == stage.DNS && !a.keeps(check.ReachesServices)
				return waived || (!own.NeedsProbe && !own.Judge(host).Met())
			})
		}
	})
}

// probe requests the kubernetes Service from each node's own network, and has judgeRest see to the node's other stages meanwhile.
func (b *Bystanders) probe(
	ctx context.Context, nodes []*corev1.Node, reaches check.Check, judgeRest func(context.Context, []*corev1.Node) error,
) (result ProbeResult, err error) {
	restCtx, abandonRest := context.WithCancel(ctx)
	defer abandonRest()
	var rest sync.WaitGroup
	var restErr error
	rest.Go(func() { restErr = judgeRest(restCtx, nodes) })
	if b.attempt.keeps(check.ReachesServices) {
		result, err = b.attempt.probeAPIService(ctx, nodes, reaches)
	}
	// A node without its service network fails other stages too, and more slowly.
	if isFinding(err) {
		abandonRest()
		rest.Wait()
		return result, err
	}
	rest.Wait()
	return result, wait.Merge([]error{err, restErr})
}

// dropUnheldStages probes the nodes before the scenario. A stage that fails then is listed as unchecked, and not asked of that node again.
func (b *Bystanders) dropUnheldStages(ctx context.Context, nodes []*corev1.Node) error {
	// These nodes have had their time to settle, so a fault that is seen gets only the grace.
	impatient := func(v check.Verdict, at stage.Stage) check.Verdict {
		if v.Status == check.Waiting && at != stage.Workload {
			v.Status = check.Blocked
		}
		return v
	}
	hosts, errs := b.awaitHeldStages(ctx, nodes, impatient)
	for i, node := range nodes {
		failure, stuck := errors.AsType[*wait.Failure](errs[i])
		if !stuck {
			continue
		}
		errs[i], b.lacking = nil, true
		var unheld []stage.Stage
		b.attempt.Client.Timeline.Read(func(c *state.Cluster) {
			hosts[i].Cluster = c
			b.held[node.UID] = slices.DeleteFunc(b.held[node.UID], func(s stage.Stage) bool {
				met := bystandersCheck(s).Judge(hosts[i]).Met()
				if !met {
					unheld = append(unheld, s)
				}
				return !met
			})
		})
		for _, s := range unheld {
			b.attempt.Client.NoteUnchecked(s, "whether "+node.Name+" keeps this stage", "before the scenario, "+failure.Cause)
		}
	}
	return errors.Join(errs...)
}

func (b *Bystanders) stillHoldStages(ctx context.Context, nodes []*corev1.Node) error {
	_, errs := b.awaitHeldStages(ctx, nodes, func(v check.Verdict, _ stage.Stage) check.Verdict {
		if !v.Inconclusive && v.Status != check.Unknown {
			return onABystander(v)
		}
		return v
	})
	return wait.Merge(errs)
}

// awaitHeldStages waits for each node's held stages, whose unmet verdicts pass through adapt.
func (b *Bystanders) awaitHeldStages(
	ctx context.Context, nodes []*corev1.Node, adapt func(check.Verdict, stage.Stage) check.Verdict,
) ([]state.Host, []error) {
	hosts, errs := make([]state.Host, len(nodes)), make([]error, len(nodes))
	var group errgroup.Group
	group.SetLimit(atOnce / 2) // Each node runs three pods.
	for i, node := range nodes {
		var checks []check.Check
		for _, s := range b.held[node.UID] {
			own := bystandersCheck(s)
			checks = append(checks, check.Check{Stage: s, Probes: own.Probes, Judge: func(host state.Host) check.Verdict {
				v := ifItCanRun(own).Judge(host)
				if v.Met() || facts.OnItsWayOut(host) {
					return check.Verdict{Status: check.NotApplicable} // The reports draw the scenario's own workers.
				}
				return adapt(v, s)
			}})
		}
		if len(checks) == 0 {
			continue
		}
		group.Go(func() error {
			hosts[i], errs[i] = b.attempt.Client.AwaitProbedQuietly(ctx, wait.Request{Target: state.Existing(node), Checks: checks})
			return nil
		})
	}
	_ = group.Wait() // Each node's error is kept apart.
	for _, host := range hosts {
		if rejectsPods(host) {
			b.attempt.Client.NoteUnchecked(stage.Workload, "whether the pods of "+host.Name+" work", "the node rejects pods")
		}
	}
	return hosts, errs
}

// bystandersCheck is a stage as it can be asked of a node that is somebody else's, and may be cordoned, tainted or full.
func bystandersCheck(s stage.Stage) check.Check {
	own := check.Strictly(s)[0]
	if s == stage.Workload {
		own = check.Check{Stage: s, Judge: dnsPodStarts}
	}
	return check.Check{Stage: s, Probes: own.Probes, Judge: func(host state.Host) check.Verdict {
		v := own.Judge(host)
		request := check.NewestServingCSR(host)
		switch {
		case v.Met():
		case v.Status == check.Unknown && rejectsPods(host):
			return check.Met()
		case s == stage.ServingCSR && host.Machine == nil && request != nil && !request.Issued:
			return check.Met() // Without a Machine, a renewal waits for a person.
		case s == stage.MachineConfig && host.Node != nil && (v.Queued || facts.IsUpdating(host.Node)):
			return check.Met() // The account judges a rollout.
		}
		return v
	}}
}

// dnsPodStarts stands in for the workload stage, whose pod the scheduler may rightly keep off a bystander.
func dnsPodStarts(host state.Host) check.Verdict {
	seen := host.Seen.DNS
	if seen != nil && !seen.Rejected && seen.NotStarted && host.Node != nil && state.IsReady(host.Node) {
		return check.PodDoesNotStart.Unmet(check.Waiting, seen.Unavailable)
	}
	return check.Met()
}

// rejectsPods reports whether a kubelet has turned a probe's pod away, under disk pressure or at its pod limit.
func rejectsPods(host state.Host) bool {
	seen := host.Seen
	return (seen.DNS != nil && seen.DNS.Rejected) || (seen.Streams != nil && seen.Streams.Rejected) ||
		(seen.KubeletService != nil && seen.KubeletService.Rejected)
}
