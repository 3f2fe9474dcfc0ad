package suitetest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// originalStates is what the suite sees of a worker's Node under the real machine-config operator.
// Boots, and configs, are numbered as they appear. Readiness is left out, as its place depends on timing.
var originalStates = map[string]struct {
	states []string
	// taintings counts how often the Node gets the taint UpdateInProgress.
	taintings int
}{
	"node-reregister": {taintings: 1, states: []string{
		"boot 1, config 0 to 0, ",
		"boot 1, config 1 to 0, ",
		"boot 1, config 1 to 0, Degraded",
		"boot 1, config 1 to 1, Degraded",
		"boot 1, config 1 to 1, Done",
	}},
	// The rollback stays in the scenario's own pool, whose first config is a third one to the Node.
	"machine-config-rollout": {taintings: 2, states: []string{
		"boot 1, config 1 to 2, Done",
		"boot 1, config 1 to 2, Working",
		"boot 1, config 1 to 2, Working, cordoned",
		"boot 2, config 1 to 2, Working, cordoned",
		"boot 2, config 1 to 2, Working",
		"boot 2, config 2 to 2, Done",
		"boot 2, config 2 to 3, Done",
		"boot 2, config 2 to 3, Working",
		"boot 2, config 2 to 3, Working, cordoned",
		"boot 3, config 2 to 3, Working, cordoned",
		"boot 3, config 2 to 3, Working",
		"boot 3, config 3 to 3, Done",
		"boot 3, config 3 to 3, Done, cordoned",
	}},
}

// TestTheStandInOperatorIsFaithful holds the stand-in and the original to one sequence of states.
func TestTheStandInOperatorIsFaithful(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	for name, up := range map[string]string{"stand-in": "aws", "original": "aws --real mco"} {
		t.Run(name, func(t *testing.T) {
			onLab(t, up, func(l lab) {
				end := l.disrupt("node-reregister", "machine-config-rollout").wait().is(0)
				for scenario, want := range originalStates {
					states, taintings := l.statesOfLastNode(filepath.Join(end.artifacts, "evidence", scenario, "timeline.json"))
					// What comes before the scenario's own act depends on whether its worker was new.
					states = states[max(0, slices.Index(states, want.states[0])):]
					if !slices.Equal(states, want.states) || taintings != want.taintings {
						l.Errorf("in %s the Node was tainted %d times, want %d, and went through\n%s\nwant\n%s",
							scenario, taintings, want.taintings, strings.Join(states, "\n"), strings.Join(want.states, "\n"))
					}
				}
			})
		})
	}
}

var nodeState = regexp.MustCompile(`^uid=(\S+) boot=(\S+) .* cordoned=(\S+) taints=\[(.*?)\] .* config=(\S*) desired=(\S*) state=(\S*)$`)

// statesOfLastNode returns the distinct states of the last Node object to appear in a timeline.
func (l lab) statesOfLastNode(path string) (states []string, taintings int) {
	l.Helper()
	content, err := os.ReadFile(path)
	l.check(err)
	var timeline struct{ Changes []struct{ State string } }
	l.check(json.Unmarshal(content, &timeline))
	var boots, configs []string
	number := func(known *[]string, value string) int {
		if value != "" && !slices.Contains(*known, value) {
			*known = append(*known, value)
		}
		return slices.Index(*known, value) + 1
	}
	var uid string
	var tainted bool
	for _, change := range timeline.Changes {
		fields := nodeState.FindStringSubmatch(change.State)
		if fields == nil {
			continue
		}
		if fields[1] != uid {
			uid, states, taintings, tainted = fields[1], nil, 0, false
		}
		was := tainted
		tainted = strings.Contains(fields[4], "UpdateInProgress")
		if tainted && !was {
			taintings++
		}
		boot, current, desired := number(&boots, fields[2]), number(&configs, fields[5]), number(&configs, fields[6])
		state := fmt.Sprintf("boot %d, config %d to %d, %s", boot, current, desired, fields[7])
		if fields[3] == "true" {
			state += ", cordoned"
		}
		states = append(states, state)
	}
	return slices.Compact(states), taintings
}
