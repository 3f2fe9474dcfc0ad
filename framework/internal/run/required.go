package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/result"
)

// requireBugChecked takes the pass from a required scenario that did not look where its bug shows. It would have passed with the bug.
func (r *Runner) requireBugChecked(selected catalogue.Selected, record result.Scenario) result.Scenario {
	if !selected.Required || record.Result != result.Passed {
		return record
	}
	for _, bug := range r.bugsAskedOf(selected) {
		for _, at := range bug.FailsAt {
			if claims := conclusion.UncheckedAt(record.Unchecked, at); len(claims) > 0 {
				record.Result = result.Inconclusive
				record.Message = fmt.Sprintf("it left a claim unchecked at %s, where bug %s shows\n\n  %s",
					at, bug.ID, strings.Join(claims, "\n  "))
				return record
			}
		}
	}
	return record
}

// bugsAskedOf returns the bugs that the user relies on a required scenario to show.
func (r *Runner) bugsAskedOf(selected catalogue.Selected) []result.Bug {
	asked := r.bug
	guards := func(s catalogue.Selected) bool { return slices.Contains(s.BugIDs(), asked) }
	// A bug that no scenario lists yet may show at any stage of those that were named with it.
	unlisted := asked != "" && !slices.ContainsFunc(r.planned, guards)
	if guards(selected) || unlisted {
		return []result.Bug{{ID: asked, FailsAt: selected.StagesOf(asked)}}
	}
	return selected.AllBugs()
}
