package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

// selection holds the names that the user asked about, in their canonical form. An empty one stands for the whole cluster.
type selection map[string]string

func selectionOf(names []string) selection {
	asked := selection{}
	for _, name := range names {
		// oc get -o name puts the kind in front.
		asked[state.Canonical(name[strings.LastIndex(name, "/")+1:])] = name
	}
	return asked
}

// namesOf returns what a host may be called: its name, that without its domain, and its Machine's name.
func namesOf(host state.Host) []string {
	name := state.Canonical(host.Name)
	short, _, _ := strings.Cut(name, ".")
	return slices.DeleteFunc([]string{name, short, host.MachineName}, func(name string) bool { return name == "" })
}

func (s selection) isWhole() bool { return len(s) == 0 }

func (s selection) includes(host state.Host) bool {
	return s.isWhole() || slices.ContainsFunc(namesOf(host), func(name string) bool { return s[name] != "" })
}

// UnknownHostError is for a name that no host has.
type UnknownHostError struct {
	Name string
	// Nearest is "" if there is no host at all.
	Nearest string
}

func (e *UnknownHostError) Error() string {
	message := fmt.Sprintf("no Node, Machine or joining host is named %q", e.Name)
	if e.Nearest != "" {
		message += fmt.Sprintf(": did you mean %q?", e.Nearest)
	}
	return message
}

// CheckNames returns an [*UnknownHostError] if one of the names is no host's.
func CheckNames(s *snapshot.Snapshot, names []string) error {
	unmatched := selectionOf(names)
	if unmatched.isWhole() {
		return nil
	}
	hosts := slices.DeleteFunc(s.ByAuthority().Cluster.Hosts(), isInert)
	for _, guest := range state.Sorted(s.Guests) {
		hosts = append(hosts, state.Host{Name: guest.Machine.Name})
	}
	var known []string
	for _, host := range hosts {
		known = append(known, host.Name)
		for _, name := range namesOf(host) {
			delete(unmatched, name)
		}
	}
	if len(unmatched) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(unmatched)))
	return &UnknownHostError{Name: unmatched[first], Nearest: text.Nearest(first, known)}
}
