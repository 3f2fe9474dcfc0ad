package spec

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/text"
	"github.com/nodelife/nodelife/internal/wait"
)

// atOnce bounds the pods that a sweep has running on a large cluster.
const atOnce = 32

// Sweep is the outcome of probing the kubernetes Service from a set of nodes.
type Sweep struct {
	// URLs are the Service's addresses.
	URLs []string
	// Probed counts the nodes on which the pod ran.
	Probed int
	// Table has a row for each node.
	Table string
}

// LinuxNodes returns the cluster's own Linux nodes, without those that are just joining or leaving.
func (e *Env) LinuxNodes() (nodes []*corev1.Node) {
	ours, now := e.suitesHosts(), e.site.Cluster.Now()
	var hosts []state.Host
	e.site.Timeline.Read(func(c *state.Cluster) { hosts = c.Hosts() })
	for _, host := range hosts {
		switch {
		case host.Node == nil || !state.IsLinux(host.Node) || ours(host):
		case host.OnItsWayOut() || state.OnItsWayIn(host.Node, now):
			e.Observe("%s is joining or leaving the cluster, and is left out", host.Name)
		default:
			nodes = append(nodes, host.Node)
		}
	}
	return nodes
}

// ProbeAPIService requests the kubernetes Service several times from each node's own network.
func (e *Env) ProbeAPIService(ctx context.Context, nodes []*corev1.Node) (Sweep, error) {
	sweep, err := e.sweep(ctx, nodes)
	return sweep, e.claim(err)
}

func (e *Env) sweep(ctx context.Context, nodes []*corev1.Node) (Sweep, error) {
	prober, urls, err := e.prober(ctx)
	if err != nil {
		return Sweep{}, err
	}
	sweep, err := e.fromEach(ctx, nodes, func(node *corev1.Node) (judge.Check, wait.Probe) {
		return judge.Of(stage.ServiceNetwork)[0], prober.ServiceNetwork(state.Existing(node), urls)
	})
	sweep.URLs = urls
	return sweep, err
}

// fromEach runs and judges a probe of the service network on each node.
func (e *Env) fromEach(ctx context.Context, nodes []*corev1.Node, plan func(*corev1.Node) (judge.Check, wait.Probe)) (Sweep, error) {
	hosts, errs := make([]state.Host, len(nodes)), make([]error, len(nodes))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, node := range nodes {
		group.Go(func() error {
			check, probe := plan(node)
			if !e.made(node) && !e.borrows(node.Name) {
				check = e.ofOthers(check, node)
			}
			hosts[i], errs[i] = e.site.Quiet().Await(ctx, wait.Request{
				Target: state.Existing(node), Checks: []judge.Check{ifItCanRun(check)}, Probes: []wait.Probe{probe},
			})
			return nil
		})
	}
	_ = group.Wait() // Each node's error is kept apart.
	for _, host := range hosts {
		if seen := host.Seen.ServiceNetwork; seen != nil && seen.Rejected {
			e.site.NoteUnchecked(stage.ServiceNetwork, "whether "+host.Name+" reaches Services", pods.ErrRejected.Error())
		}
	}
	var sweep Sweep
	sweep.Table, sweep.Probed = tabulate(hosts, errs)
	return sweep, wait.Merge(errs)
}

// ofOthers adapts a check to a node whose life is not the scenario's business.
func (e *Env) ofOthers(check judge.Check, node *corev1.Node) judge.Check {
	// A node that has only just joined or rebooted may still be getting its rules.
	fresh := e.site.Cluster.Now().Sub(state.LastTurn(node)) < e.site.Budgets.Grace(check.Stage)
	return judge.Check{Stage: check.Stage, Judge: func(host state.Host) judge.Verdict {
		verdict := check.Judge(host)
		seen := host.Seen.ServiceNetwork
		switch {
		case !verdict.Met() && (host.OnItsWayOut() || (seen != nil && seen.Rejected)):
			return judge.Verdict{Status: judge.NotApplicable}
		case fresh && verdict.Status == judge.Terminal:
			verdict.Status = judge.Hopeless
		}
		return verdict
	}}
}

// ifItCanRun excuses a node on which a check's pod has no chance.
func ifItCanRun(check judge.Check) judge.Check {
	return judge.Check{Stage: check.Stage, Judge: func(host state.Host) judge.Verdict {
		verdict := check.Judge(host)
		if !verdict.Met() && (host.Node == nil || (verdict.Status == judge.Unknown && !state.IsReady(host.Node))) {
			return judge.Verdict{Status: judge.Hopeless, Excused: true, Cause: "the probe pod never ran", Details: []string{"the node is gone or not Ready"}}
		}
		return verdict
	}}
}

func tabulate(hosts []state.Host, errs []error) (table string, probed int) {
	var out strings.Builder
	rows := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(rows, "NODE\tRESULT\tSLOWEST\tATTEMPTS")
	for i, host := range hosts {
		seen := host.Seen.ServiceNetwork
		if why := unprobed(host); why != "" {
			fmt.Fprintf(rows, "%s\tunknown\t-\t%s\n", host.Name, why)
			continue
		}
		probed++
		var slowest time.Duration
		for _, attempt := range seen.Value {
			slowest = max(slowest, attempt.Took)
		}
		outcome := "ok"
		if errs[i] != nil {
			outcome = "FAILED"
		}
		fmt.Fprintf(rows, "%s\t%s\t%s\t%s\n", host.Name, outcome, slowest.Round(time.Millisecond), judge.Tally(seen.Value))
	}
	rows.Flush()
	return strings.TrimSuffix(out.String(), "\n"), probed
}

// unprobed says why a host has no result, or returns "".
func unprobed(host state.Host) string {
	switch seen := host.Seen.ServiceNetwork; {
	case host.OnItsWayOut():
		return "the node is being removed"
	case seen != nil && seen.Rejected:
		return text.Line(seen.Blind)
	case seen == nil || seen.Blind != "":
		return "the probe gave no result"
	}
	return ""
}
