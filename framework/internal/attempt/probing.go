package attempt

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// atOnce bounds the pods that run at once on a large cluster.
const atOnce = 32

// ProbeResult is the outcome of requesting Services from a set of nodes.
type ProbeResult struct {
	// URLs are the kubernetes Service's addresses.
	URLs []string
	// Probed counts the nodes on which the pods ran.
	Probed int
	// Table has a row for each node.
	Table string
}

// LinuxNodes returns the cluster's own Linux nodes, without those that are just joining or leaving.
func (a *Attempt) LinuxNodes() (nodes []*corev1.Node) {
	ours, now := a.SuitesHosts(), a.Client.Cluster.Now()
	var hosts []state.Host
	a.Client.Timeline.Read(func(c *state.Cluster) { hosts = c.Hosts() })
	for _, host := range hosts {
		switch {
		case host.Node == nil || !state.IsLinux(host.Node) || ours(host):
		case facts.OnItsWayOut(host) || facts.OnItsWayIn(host.Node, now):
			a.Observe("%s is joining or leaving the cluster, and is left out", host.Name)
		default:
			nodes = append(nodes, host.Node)
		}
	}
	return nodes
}

// ProbeAPIService requests the kubernetes Service several times from each node's own network.
func (a *Attempt) ProbeAPIService(ctx context.Context, nodes []*corev1.Node) (ProbeResult, error) {
	return a.probeAPIService(ctx, nodes, check.DefinitionOf(stage.ServiceNetwork).Check)
}

// onABystander makes a fault of its own of a verdict on a node that the scenario was not given.
func onABystander(v check.Verdict) check.Verdict {
	return v.Because(check.NewFault("on-bystander-"+v.Code, "on a bystander, "+v.Cause))
}

// stillReachesServices is for a node that reached the kubernetes Service before the scenario, and was not given to it.
var stillReachesServices = check.Check{Stage: stage.ServiceNetwork, Judge: func(host state.Host) check.Verdict {
	verdict := check.Judge(stage.ServiceNetwork, host)
	if !verdict.Inconclusive && (verdict.Status == check.Blocked || verdict.Status == check.Terminal) {
		return onABystander(verdict)
	}
	return verdict
}}

func (a *Attempt) probeAPIService(ctx context.Context, nodes []*corev1.Node, reaches check.Check) (ProbeResult, error) {
	prober, urls, err := a.prober(ctx)
	if err != nil {
		return ProbeResult{}, err
	}
	result, err := a.fromEach(ctx, nodes, func(node *corev1.Node) (check.Check, wait.Probe) {
		return reaches, prober.ServiceNetwork(state.Existing(node), urls)
	})
	result.URLs = urls
	return result, err
}

func (a *Attempt) prober(ctx context.Context) (_ probe.Prober, apiURLs []string, err error) {
	prober, err := a.Client.Prober(ctx)
	if err == nil {
		apiURLs, err = probe.APIServiceURLs(ctx, a.Client.Cluster)
	}
	return prober, apiURLs, err
}

// fromEach runs and judges a probe of the service network on each node.
func (a *Attempt) fromEach(
	ctx context.Context, nodes []*corev1.Node, plan func(*corev1.Node) (check.Check, wait.Probe),
) (ProbeResult, error) {
	hosts, errs := make([]state.Host, len(nodes)), make([]error, len(nodes))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, node := range nodes {
		group.Go(func() error {
			stageCheck, probe := plan(node)
			if !a.made(node) && !a.Borrows(node.Name) {
				stageCheck = a.ofOthers(stageCheck, node)
			}
			hosts[i], errs[i] = a.Client.Quiet().Await(ctx, wait.Request{
				Target: state.Existing(node), Checks: []check.Check{ifItCanRun(stageCheck)}, Probes: []wait.Probe{probe},
			})
			return nil
		})
	}
	_ = group.Wait() // Each node's error is kept apart.
	for _, host := range hosts {
		lacksPadding := func(made probed.Attempt) bool { return made.Way == probed.FullSize && made.Status == http.StatusOK }
		if seen := attemptsOf(host); seen != nil && seen.Rejected {
			a.Client.NoteUnchecked(stage.ServiceNetwork, "whether "+host.Name+" reaches Services", pods.ErrRejected.Error())
		} else if seen != nil && slices.ContainsFunc(seen.Value, lacksPadding) {
			a.Client.NoteUnchecked(stage.ServiceNetwork, "whether full-size answers pass",
				"the server took full-size requests, and did not send their padding back")
		}
	}
	table, count := tabulate(hosts, errs)
	return ProbeResult{Table: table, Probed: count}, wait.Merge(errs)
}

// ofOthers adapts a check to a node whose life is not the scenario's business.
func (a *Attempt) ofOthers(stageCheck check.Check, node *corev1.Node) check.Check {
	// A node that has only just joined or rebooted may still be getting its rules.
	fresh := a.Client.Cluster.Now().Sub(facts.LastTurn(node)) < a.Client.Timeouts.Grace(stageCheck.Stage)
	return check.Check{Stage: stageCheck.Stage, Judge: func(host state.Host) check.Verdict {
		verdict := stageCheck.Judge(host)
		seen := attemptsOf(host)
		switch {
		case !verdict.Met() && (facts.OnItsWayOut(host) || (seen != nil && seen.Rejected)):
			return check.Verdict{Status: check.NotApplicable}
		case fresh && verdict.Status == check.Terminal:
			verdict.Status = check.Blocked
		}
		return verdict
	}}
}

// ifItCanRun excuses a node on which a check's pod has no chance.
func ifItCanRun(stageCheck check.Check) check.Check {
	return check.Check{Stage: stageCheck.Stage, Judge: func(host state.Host) check.Verdict {
		verdict := stageCheck.Judge(host)
		if !verdict.Met() && (host.Node == nil || (verdict.Status == check.Unknown && !state.IsReady(host.Node))) {
			return check.ProbeNeverRan.CouldNotTest(check.Blocked, "the node is gone or not Ready")
		}
		return verdict
	}}
}

// attemptsOf returns the finding of a wait's one probe, which made its requests by address or by name.
func attemptsOf(host state.Host) *state.Observed[[]probed.Attempt] {
	return cmp.Or(host.Seen.ServiceNetwork, host.Seen.DNS)
}

func tabulate(hosts []state.Host, errs []error) (table string, count int) {
	var out strings.Builder
	rows := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(rows, "NODE\tRESULT\tSLOWEST\tATTEMPTS")
	for i, host := range hosts {
		seen := attemptsOf(host)
		if why := unprobed(host); why != "" {
			fmt.Fprintf(rows, "%s\tunknown\t-\t%s\n", host.Name, why)
			continue
		}
		count++
		var slowest time.Duration
		for _, attempt := range seen.Value {
			slowest = max(slowest, attempt.Took)
		}
		outcome := "ok"
		if errs[i] != nil {
			outcome = "FAILED"
		}
		fmt.Fprintf(rows, "%s\t%s\t%s\t%s\n", host.Name, outcome, slowest.Round(time.Millisecond), probed.Tally(seen.Value))
	}
	rows.Flush()
	return strings.TrimSuffix(out.String(), "\n"), count
}

// unprobed says why a host has no result, or returns "".
func unprobed(host state.Host) string {
	switch seen := attemptsOf(host); {
	case facts.OnItsWayOut(host):
		return "the node is being removed"
	case seen != nil && seen.Rejected:
		return text.Line(seen.Unavailable)
	case seen == nil || seen.Unavailable != "":
		return "the probe gave no result"
	}
	return ""
}
