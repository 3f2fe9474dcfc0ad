package judge

import (
	"fmt"
	"slices"

	"github.com/nodelife/nodelife/internal/state"
)

// Route is an address at which a Service should answer.
type Route struct {
	// Kind says which sort of address it is, without names.
	Kind string
	URL  string
}

// Routes holds if every attempt of one kind of pod, on every route, was answered.
func Routes(from string, routes []Route) func(state.Host) Verdict {
	return func(host state.Host) Verdict {
		return onObserved(host.Seen.ServiceNetwork, func(attempts []state.Attempt) Verdict {
			v := holds
			for _, route := range routes {
				made := slices.DeleteFunc(slices.Clone(attempts), func(a state.Attempt) bool { return a.URL != route.URL })
				if len(made) == 0 {
					return verdict(Unknown, "the probe made no attempt", route.URL)
				}
				if !slices.ContainsFunc(made, func(a state.Attempt) bool { return a.Reach != state.Answered }) {
					continue
				}
				if v.Met() {
					v = verdict(Terminal, fmt.Sprintf("%s cannot reach %s", from, route.Kind))
				}
				v.Details = append(v.Details, fmt.Sprintf("%s to %s, %s: %s", from, route.Kind, route.URL, Tally(made)))
			}
			return v
		})
	}
}
