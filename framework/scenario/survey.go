package scenario

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	"github.com/nodelife/nodelife/framework/internal/text"
)

// LinuxNodes returns the cluster's own Linux nodes, without the run's and those that are just joining or leaving.
func (e *Env) LinuxNodes() []*corev1.Node { return e.attempt.LinuxNodes() }

// ProbeResult is the outcome of requesting Services from a set of nodes.
type ProbeResult struct {
	// URLs are the kubernetes Service's addresses.
	URLs []string
	// Probed counts the nodes on which the pods ran.
	Probed int
	// Table has a row for each node.
	Table string
}

// ProbeAPIService requests the kubernetes Service several times from a host-network pod on each node.
// Any HTTP answer proves the path. One request without an answer is a failure.
func (e *Env) ProbeAPIService(ctx context.Context, nodes ...*corev1.Node) (ProbeResult, error) {
	result, err := e.attempt.ProbeAPIService(ctx, nodes)
	return ProbeResult(result), attempt.UntestedUnlessStuck(err)
}

// ProbeServices requests the kubernetes Service, a pod-backed Service and its NodePort from a host-network
// and an ordinary pod on each node. Where the cluster has no [PodServer], the last two are reported as unchecked.
// The pod-backed Service also gets full-size packets, and the ordinary pod makes many lookups in cluster DNS.
func (e *Env) ProbeServices(ctx context.Context, nodes ...*corev1.Node) (ProbeResult, error) {
	result, err := e.attempt.ProbeServices(ctx, nodes...)
	return ProbeResult(result), attempt.UntestedUnlessStuck(err)
}

// AuditResult says what [Env.Audit] looked at.
type AuditResult struct {
	// Hosts counts the hosts that were judged.
	Hosts int
	// Summary says that in words.
	Summary string
	// Caveats are what is in progress or could not be judged.
	Caveats []string
}

// Audit reads and judges all that nodelife audit does. The error holds the findings.
// It leaves out the hosts that a run has added or not yet restored, which may be in any state.
func (e *Env) Audit(ctx context.Context) (AuditResult, error) {
	options := audit.Options{
		Timeouts: e.client.Timeouts, MetalTimeouts: e.client.MetalTimeouts, Ignore: e.attempt.SuitesHosts(), Traits: &e.client.Traits,
	}
	report, err := audit.Live(ctx, e.client.Cluster, options)
	e.Must("audit the cluster", err)
	report.Scrub(text.Redactor{})
	for _, unknown := range report.Unknowns {
		e.Unchecked(unknown.Stage, "whether it holds of "+unknown.Subject(), unknown.Message)
	}
	audited := AuditResult{Hosts: len(report.Hosts), Summary: report.Summary(), Caveats: report.Caveats()}
	return audited, attempt.UntestedUnlessStuck(report.Err())
}

// ProbeStreams reads a pod's log and runs a command in the pod on each of the nodes that is Ready. It returns how many it tried.
func (e *Env) ProbeStreams(ctx context.Context, nodes ...*corev1.Node) (int, error) {
	probed, err := e.attempt.ProbeStreams(ctx, nodes)
	return probed, attempt.UntestedUnlessStuck(err)
}
