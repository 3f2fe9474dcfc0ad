package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/cause"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/diagnose/clue"
	"github.com/nodelife/nodelife/framework/internal/logline"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// savedLines is how much is saved of the end of a console, or of a daemon's log.
const savedLines = 200

// reading is all that is fetched for one failure. Only the consoles' lines are redacted.
type reading struct {
	cluster *snapshot.Investigation
	// consoles and configNodes hold each host's, by its name.
	consoles, configNodes map[string]fetched
}

type fetched struct {
	output string
	err    error
}

// read asks the cluster and the provider at the same time, so that neither can use up the other's time.
// It reads the first few of the failed hosts, and some healthy ones among all.
func read(ctx context.Context, client *change.Client, redactor text.Redactor, all, failed []state.Host) reading {
	r := reading{consoles: map[string]fetched{}, configNodes: map[string]fetched{}}
	hosts, peers := failed[:min(len(failed), mostHosts)], clue.Peers(all, failed)
	var investigating sync.WaitGroup
	investigating.Go(func() { r.cluster = snapshot.Investigate(ctx, client.Cluster, hosts, peers) })
	investigating.Go(func() {
		for _, host := range hosts {
			output, err := readConfigNode(ctx, client.Cluster, host)
			r.configNodes[host.Name] = fetched{output, err}
		}
	})
	for _, host := range hosts {
		r.consoles[host.Name] = readConsole(ctx, client, host)
	}
	// A boot is full of harmless errors, which one healthy console tells from the rest.
	if r.consoles[hosts[0].Name].output != "" && len(peers) > 0 {
		r.consoles[peers[0].Name] = readConsole(ctx, client, peers[0])
	}
	investigating.Wait()
	for name, console := range r.consoles {
		r.cluster.AddOnHost(name, logline.OfConsole(console.output, redactor.Clean))
	}
	for name, conditions := range r.configNodes {
		r.cluster.AddOnHost(name, unsettled(conditions.output))
	}
	return r
}

// readConsole returns the end of a host's console, as plain text.
func readConsole(ctx context.Context, client *change.Client, host state.Host) fetched {
	reader, ok := client.Adapter.(platform.ConsoleReader)
	if !ok || host.Machine == nil {
		return fetched{}
	}
	if _, err := client.Provider(ctx); err != nil {
		return fetched{err: err}
	}
	output, err := reader.Console(ctx, change.RefOf(host.Machine))
	return fetched{lastLines(logline.Uncoloured(output)), err}
}

// presentView asks the provider about a host once more, and returns its answer as a line of evidence.
// A cloud controller can delete a Node a second after it has registered, which ends the wait at once.
// The view in the verdict is then from the probe's last look, when the guest may not even have booted.
func presentView(ctx context.Context, client *change.Client, host state.Host) []logline.Line {
	target := state.Named(host.Name)
	if host.MachineName != "" {
		target = state.OfMachine(host.MachineName)
	}
	ask := client.AskProvider(ctx, target)
	if ask == nil {
		return nil
	}
	instance, err := ask(ctx)
	if err != nil {
		return nil // The verdict's own view stands.
	}
	host.Seen.Instance = &state.Observed[platform.Instance]{Value: instance}
	return []logline.Line{{Source: logline.Details, Text: check.ProviderView(host)}}
}

// saved lists the logs that are saved for each host.
var saved = []logline.Source{
	logline.Console, logline.Kubelet, logline.Runtime, logline.Daemon, logline.Network, logline.ConfigNode, logline.Events,
	logline.Approver, logline.Controller, logline.MachineAPI, logline.NodeLink, logline.CloudController, logline.ClusterAPI,
}

// logOf returns one host's part of a log.
func (r reading) logOf(source logline.Source, host state.Host) (string, error) {
	switch source {
	case logline.Console:
		return r.consoles[host.Name].output, r.consoles[host.Name].err
	case logline.ConfigNode:
		return r.configNodes[host.Name].output, r.configNodes[host.Name].err
	case logline.Events:
		return r.eventsLog(host)
	case logline.Daemon, logline.Network:
		log, err := r.cluster.LogOf(source, host)
		return lastLines(log), err
	default:
		log, err := r.cluster.LogOf(source, host)
		if source.IsController() {
			log = linesAbout(host, log)
		}
		return log, err
	}
}

func lastLines(log string) string {
	lines := slices.Collect(strings.Lines(log))
	return strings.Join(lines[max(0, len(lines)-savedLines):], "")
}

// linesAbout keeps the lines of a controller's log that concern a host, with those about the requests that have been granted.
func linesAbout(host state.Host, log string) string {
	names := snapshot.NamesOf(host, true)
	var kept strings.Builder
	for line := range strings.Lines(log) {
		concerns := cause.ConcernsEveryHost(line)
		for name := range logline.Names(line) {
			concerns = concerns || slices.Contains(names, name)
		}
		if concerns {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func (r reading) eventsLog(host state.Host) (string, error) {
	events, err := r.cluster.EventsOf(host)
	var lines []string
	for _, event := range events {
		created := event.CreationTimestamp.UTC().Format(time.RFC3339)
		lines = append(lines, fmt.Sprintf("%s %s %s: %s\n", created, event.Type, event.Reason, text.OneLine(event.Message)))
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), err
}
