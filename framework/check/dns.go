package check

import (
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/state"
)

func dns(host state.Host) Verdict {
	return onObserved(host.Seen.DNS, func(attempts []state.Attempt) Verdict {
		var silent, patchy, details []string
		for _, way := range []state.Way{state.OverUDP, state.OverTCP} {
			made := slices.DeleteFunc(slices.Clone(attempts), func(a state.Attempt) bool { return a.Way != way })
			if len(made) == 0 {
				return Unmet(Unknown, "the probe made no attempt")
			}
			details = append(details, made[0].URL+", looked up over "+string(way)+": "+Tally(made))
			switch resolved := slices.DeleteFunc(slices.Clone(made), func(a state.Attempt) bool { return a.Reach == state.Unresolved }); {
			case len(resolved) == 0:
				silent = append(silent, string(way))
			case len(resolved) < len(made):
				patchy = append(patchy, string(way))
			}
		}
		switch {
		case len(silent) > 0:
			status := Waiting // A joining node's rules may still be on their way.
			if host.Settled {
				status = Blocked
			}
			return Unmet(status, "cluster DNS does not answer a pod over "+strings.Join(silent, " or "), details...)
		case len(patchy) > 0:
			// This gets the stage's whole timeout, as a DNS pod stays a backend for a while after its node has gone.
			return Unmet(Waiting, "some lookups in cluster DNS fail, and others succeed",
				append(details, "one of the DNS Service's backends may be dead, or the node's rules for it stale")...)
		case slices.ContainsFunc(attempts, func(a state.Attempt) bool { return a.Reach != state.Answered }):
			return Unmet(Waiting, "a pod resolves the name of the kubernetes Service, and does not reach it", details...)
		}
		return holds
	})
}
