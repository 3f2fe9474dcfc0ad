package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/cause"
	"github.com/nodelife/nodelife/framework/internal/diagnose/clue"
	"github.com/nodelife/nodelife/framework/internal/logline"
	"github.com/nodelife/nodelife/framework/state"
)

// These bound the work for each of hundreds of broken hosts.
const (
	// mostPeers is how many healthy hosts make the baseline.
	mostPeers = 100
	// mostNaming is how many of the controllers' last lines about a host count, and mostGeneral how many of a log's about none.
	mostNaming, mostGeneral = 200, 20
)

// Survey is evidence that has been sorted by host, once, with what is usual for a healthy host.
type Survey struct {
	evidence *Evidence
	// ofPod holds the logs of the pods that speak of their own node.
	ofPod map[string][]logline.Line
	// naming holds the controllers' lines by each name of a host that they have.
	naming map[string][]mention
	// ofEveryHost holds the last line, if any, in which a controller says that it will serve no host.
	ofEveryHost []logline.Line
	// general holds the controllers' logs, with only their last lines that name no host.
	general  []Log
	baseline *clue.Baseline
	fleet    *clue.Fleet
}

// mention is a controller's line that names a host.
type mention struct {
	line *logline.Line
	log  *Log
}

// Survey sorts the evidence, for the broken ones among all of a cluster's hosts.
func (e *Evidence) Survey(all, broken []state.Host) *Survey {
	broken = distinct(broken)
	healthy := clue.Healthy(all, broken)
	s := &Survey{
		evidence: e, ofPod: map[string][]logline.Line{}, naming: map[string][]mention{},
		baseline: clue.NewBaseline(), fleet: clue.NewFleet(healthy, broken),
	}
	known := map[string]bool{}
	for _, host := range slices.Concat(all, broken) {
		for _, name := range NamesOf(host, true) {
			known[name] = true
		}
	}
	for _, log := range e.Logs {
		if log.Logger.Source.IsController() {
			s.sort(log, known)
		} else {
			s.ofPod[log.Pod] = append(s.ofPod[log.Pod], log.Lines...)
		}
	}
	healthy = slices.DeleteFunc(healthy, func(host state.Host) bool { return len(s.about(host, true)) == 0 })
	for i := 0; i < len(healthy); i += 1 + len(healthy)/mostPeers {
		s.baseline.Add(s.about(healthy[i], true), NamesOf(healthy[i], false))
	}
	return s
}

// distinct returns each host once. A finding that is about no host has one without a name.
func distinct(hosts []state.Host) []state.Host {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(slices.Clone(hosts), func(host state.Host) bool {
		again := seen[host.Name]
		seen[host.Name] = true
		return again
	})
}

// NamesOf returns the names by which a controller's log speaks of a host. Those of its issued requests are left out unless asked for.
func NamesOf(host state.Host, issued bool) []string {
	names := slices.Compact([]string{host.Name, host.MachineName})
	for _, csr := range slices.Concat(host.ClientCSRs, host.ServingCSRs) {
		if issued || !csr.Issued {
			names = append(names, csr.Name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (s *Survey) sort(log Log, known map[string]bool) {
	var general []logline.Line
	for i := range log.Lines {
		line, named := &log.Lines[i], false
		if cause.ConcernsEveryHost(line.Text) {
			s.ofEveryHost = []logline.Line{*line}
			continue
		}
		for name := range logline.Names(line.Text) {
			if known[name] {
				s.naming[name], named = append(s.naming[name], mention{line, &log}), true
			}
		}
		if !named {
			general = append(general, *line)
		}
	}
	log.Lines = clue.LastOfEachKind(general, mostGeneral)
	s.general = append(s.general, log)
}

// about returns a copy of the lines about one host. Those of each source have the oldest first.
func (s *Survey) about(host state.Host, issued bool) []logline.Line {
	if host.Name == "" {
		return nil
	}
	e := s.evidence
	lines := slices.Clone(e.Events[host.Name])
	if host.MachineName != host.Name && host.MachineName != "" {
		lines = append(lines, e.Events[host.MachineName]...)
	}
	var pods []string
	for _, pod := range e.Pods[host.Name] {
		pods = append(pods, pod.Name)
		if pod.Trouble != "" {
			lines = append(lines, logline.Line{Source: logline.Pods, Text: pod.Trouble})
		}
	}
	// A dump gives its objects in no order.
	slices.SortFunc(lines, func(a, b logline.Line) int { return strings.Compare(a.Text, b.Text) })
	slices.Sort(pods)
	for _, pod := range pods {
		lines = append(lines, s.ofPod[pod]...)
	}
	seen := map[*logline.Line]bool{}
	for _, name := range NamesOf(host, issued) {
		naming := s.naming[name]
		for _, said := range naming[max(0, len(naming)-mostNaming):] {
			if !seen[said.line] && said.log.worksFor(host) {
				lines, seen[said.line] = append(lines, *said.line), true
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b logline.Line) int { return a.At.Compare(b.At) })
	return slices.Concat(e.OnHost[host.Name], lines)
}

// Window says how far back evidence counts.
type Window struct {
	// Recent is the time since which a complaint is taken to hold still. Only such a one may give a likely cause.
	Recent time.Time
	// Began is the time before which the host is taken to have been well, or zero if that is not known.
	Began time.Time
}

// LinesOf returns the evidence about a broken host, marked by how it compares with the healthy ones and with the host's own past.
// Logs are those that bear on its stage. A finding that is about no host has one without a name, and gets only those logs' lines.
func (s *Survey) LinesOf(host state.Host, logs []check.Log, window Window) []logline.Line {
	lines := append(s.about(host, false), s.ofEveryHost...)
	for _, log := range s.general {
		if slices.Contains(logs, check.Log(log.Logger.Source)) && serves(log, host) {
			for _, line := range log.Lines {
				line.General = true
				lines = append(lines, line)
			}
		}
	}
	s.baseline.Contrast(lines, NamesOf(host, false), window.Began)
	for i, line := range lines {
		// The approver says some things once, and its rules ask whether the request is still pending.
		saidOnce := line.Source == logline.Approver && !line.General && !cause.ConcernsEveryHost(line.Text)
		lines[i].Old = !line.At.IsZero() && line.At.Before(window.Recent) && !saidOnce
	}
	from := cmp.Or(window.Began, window.Recent)
	lines = slices.DeleteFunc(lines, func(line logline.Line) bool { return line.Old && line.At.Before(from) })
	if _, hosted := hostedIn(host); hosted || host.Name == "" {
		return lines // Another cluster's host differs from this one's in many ways.
	}
	return append(lines, s.fleet.Compare(host)...)
}

// serves reports whether a controller is of a host's own cluster and API. A management cluster also has the Machines of its guests.
func serves(log Log, host state.Host) bool {
	if namespace, hosted := hostedIn(host); hosted {
		return log.Namespace == namespace
	}
	return log.Logger.Namespace != "" && (host.Name == "" || log.worksFor(host))
}

// hostedIn returns the namespace of a host's control plane, if that is a hosted one.
func hostedIn(host state.Host) (namespace string, hosted bool) {
	if host.Machine == nil {
		return "", false
	}
	namespace = host.Machine.Namespace
	return namespace, !slices.Contains([]string{"", state.MachineNamespace, state.ClusterAPINamespace}, namespace)
}
