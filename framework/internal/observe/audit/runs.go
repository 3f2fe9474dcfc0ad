package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/diagnose"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// LedgerReader is what an audit needs of package ledger, which is in a higher layer.
type LedgerReader struct {
	// Entries returns the open entries in the ledger's ConfigMap.
	Entries func(*corev1.ConfigMap) ([]LedgerEntry, error)
	// HasExited reports whether the Lease's holder is certainly gone. It is nil for a dump, which shows an earlier moment.
	HasExited func(*coordinationv1.Lease) bool
}

// LedgerEntry is something that a run has done and not undone.
type LedgerEntry struct {
	// Run is the run's mark.
	Run  string
	What string
	At   time.Time
	// Node names the host, if the change borrows or adds one.
	Node string
}

// longestSilence is how long a run may change nothing and still be taken for alive, where its Lease was not read.
const longestSilence = 24 * time.Hour

// runs is what the suite's own runs have done to the cluster. A live run breaks its hosts on purpose.
type runs struct {
	// changes holds each run's, by its mark. listed holds the marks that the ledger has.
	changes map[string][]LedgerEntry
	listed  map[string]bool
	// mayLive holds the marks of the runs that are not known to be dead, and hosts the names of their hosts.
	mayLive, hosts map[string]bool
	// alive is true if the Lease shows a live holder.
	alive bool
	// doubtfulSince is set if the Lease was not read. A run that changed something later may be alive.
	doubtfulSince time.Time
	// spared is true once something that would be a finding has been put down to a run.
	spared bool
}

// surveyRuns finds the runs in the ledger, and those that only their labels tell of.
func (a *auditor) surveyRuns(ledger *LedgerReader) *runs {
	r := &runs{changes: map[string][]LedgerEntry{}, listed: map[string]bool{}, mayLive: map[string]bool{}, hosts: map[string]bool{}}
	if ledger == nil {
		return r
	}
	for _, change := range a.readLedger(ledger) {
		r.changes[change.Run] = append(r.changes[change.Run], change)
		r.listed[change.Run] = true
	}
	noteMarked(r, "MachineSet", a.MachineSets)
	// A MachineSet stands for its hosts, which keep the label if somebody adopts the set.
	machines, nodes := maps.Clone(a.Cluster.Machines), maps.Clone(a.Cluster.Nodes)
	maps.DeleteFunc(machines, func(_ string, m *machinev1.Machine) bool {
		return a.MachineSets[m.Labels[state.MachineSetLabel]] != nil
	})
	maps.DeleteFunc(nodes, func(_ string, node *corev1.Node) bool { return state.MachineOf(node) != "" })
	noteMarked(r, "Machine", machines)
	noteMarked(r, "Node", nodes)
	noteMarked(r, "MachineConfigPool", a.Cluster.Pools)

	r.alive = a.leaseIsAlive(ledger)
	if !a.LeasesRead {
		r.doubtfulSince = a.Began.Add(-longestSilence)
	}
	for mark, changes := range r.changes {
		if !slices.ContainsFunc(changes, func(change LedgerEntry) bool { return r.mayHaveMade(change.At) }) {
			continue
		}
		r.mayLive[mark] = true
		for _, change := range changes {
			if change.Node != "" {
				r.hosts[state.Canonical(change.Node)] = true
			}
		}
	}
	return r
}

func (a *auditor) readLedger(ledger *LedgerReader) []LedgerEntry {
	const lost = ", so what a nodelife run has left is not known in full"
	if slices.Contains(a.Unread, snapshot.Ledgers) {
		a.unknown(stage.Ready, "ConfigMap default/"+facts.LedgerName+" could not be listed"+lost)
	}
	if slices.Contains(a.Unread, snapshot.Leases) {
		a.unknown(stage.Ready, "Lease default/"+facts.LeaseName+" could not be listed"+lost)
	}
	if a.Ledger == nil {
		return nil
	}
	changes, err := ledger.Entries(a.Ledger)
	if err != nil {
		a.unknown(stage.Ready, err.Error()+lost)
	}
	return changes
}

// noteMarked adds the objects that bear the mark of a run which the ledger does not have.
func noteMarked[T state.Object](r *runs, kind string, objects map[string]T) {
	for _, object := range state.Sorted(objects) {
		if mark := object.GetLabels()[state.MarkLabel]; mark != "" && !r.listed[mark] {
			made := LedgerEntry{Run: mark, What: kind + " " + object.GetName(), At: object.GetCreationTimestamp().Time}
			r.changes[mark] = append(r.changes[mark], made)
		}
	}
}

func (a *auditor) leaseIsAlive(ledger *LedgerReader) bool {
	if a.Lease == nil || (ledger.HasExited != nil && ledger.HasExited(a.Lease)) {
		return false
	}
	lasts := time.Duration(ptr.Deref(a.Lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return a.Renewed.Add(lasts).After(a.Began)
}

// mayHaveMade reports whether the run that made a change at that time may be alive.
func (r *runs) mayHaveMade(at time.Time) bool {
	return r.alive || (!r.doubtfulSince.IsZero() && at.After(r.doubtfulSince))
}

// mayUse reports whether an object was made by a run that may be alive.
func (r *runs) mayUse(object metav1.Object) bool {
	return r.mayLive[object.GetLabels()[state.MarkLabel]]
}

// mayUseHost reports whether a run that may be alive has added or borrowed a host.
func (r *runs) mayUseHost(host state.Host) bool {
	if actor.OfWriter(state.CordonedBy(host.Node)) == actor.Suite && r.mayHaveMade(facts.CordonedAt(host.Node)) {
		return true // Only the cordon tells of a borrowed worker where the ledger was not read.
	}
	marked := (host.Machine != nil && r.mayUse(host.Machine)) || (host.Node != nil && r.mayUse(host.Node))
	return marked || r.hosts[state.Canonical(host.Name)]
}

// spare returns the message for something that would be a finding if it did not belong to a live run.
func (r *runs) spare(cause string) string {
	r.spared = true
	if r.alive {
		return "a live nodelife run is using it: " + cause
	}
	return "a nodelife run may be using it: " + cause
}

// reportRuns gives one line to each run that has changes on the cluster. Those of a dead run are a finding.
func (a *auditor) reportRuns() {
	r := a.runs
	for _, mark := range slices.Sorted(maps.Keys(r.changes)) {
		var left []string
		var last time.Time
		for _, change := range r.changes[mark] {
			last = facts.Latest(last, change.At)
			if !slices.Contains(left, change.What) { // Several scenarios may rely on one pause.
				left = append(left, change.What)
			}
		}
		item := func(fault check.Fault) Item {
			item := newItem(stage.Ready, state.Host{}, dated(check.Waiting, fault, left, last))
			item.Run = mark
			return item
		}
		switch {
		case r.alive:
			inUse := item(check.NewFault("run-in-progress", "a nodelife run is using the cluster"))
			a.report.InProgress = append(a.report.InProgress, inUse)
		case r.mayLive[mark]:
			const format = "nodelife run %s has changed the cluster, and its Lease was not read; if it has ended, run %s cleanup: %s"
			a.unknown(stage.Ready, fmt.Sprintf(format, mark, program.Name(), strings.Join(left, "; ")))
		default:
			abandoned := item(check.NewFault("run-left-changes", "a nodelife run has ended and left changes behind"))
			abandoned.Diagnosis = diagnose.New(abandoned.Symptom, diagnose.Evidence{})
			a.report.Findings = append(a.report.Findings, withRemedy(abandoned, r.listed[mark]))
		}
	}
}

func withRemedy(finding Item, listed bool) Item {
	finding.LikelyCode = "run-not-cleaned-up"
	finding.LikelyCause = "the run was killed, kept its failure, or could not clean up"
	finding.Try = program.Name() + " cleanup"
	finding.RestsOn = "ConfigMap default/" + facts.LedgerName + " lists the changes, and no live process holds the Lease"
	finding.Inspect = "oc -n default get configmap " + facts.LedgerName + " -o yaml"
	if !listed {
		finding.RestsOn = "the objects bear the run's label, and nothing shows the run to be alive"
		finding.Try = program.Name() + " cleanup, and delete by hand what no ledger lists"
		finding.Inspect = "oc get -A machinesets.machine.openshift.io,machines.machine.openshift.io,nodes,machineconfigpools -l " +
			text.ShellWord(state.MarkLabel+"="+finding.Run)
	}
	return finding
}
