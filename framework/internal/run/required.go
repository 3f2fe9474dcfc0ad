package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/result"
)

// demandBugChecked takes the pass from a required scenario that did not look where its bug shows. It would have passed with the bug.
func (p *repeat) demandBugChecked() {
	if !p.series.Required || p.once.Result != result.Passed {
		return
	}
	for _, bug := range p.bugsAskedOf(p.series.Selected) {
		for _, at := range bug.FailsAt {
			if claims := conclusion.UncheckedAt(p.once.Unchecked, at); len(claims) > 0 {
				p.once.Result = result.Inconclusive
				p.once.Message = fmt.Sprintf("it left a claim unchecked at %s, where bug %s shows\n\n  %s",
					at, bug.ID, strings.Join(claims, "\n  "))
				return
			}
		}
	}
}

// bugsAskedOf returns the bugs that the user relies on a required scenario to show.
func (r *Runner) bugsAskedOf(selected Selected) []result.Bug {
	asked := r.snapshot().Bug
	guards := func(s Selected) bool { return slices.Contains(s.BugIDs(), asked) }
	// A bug that no scenario lists yet may show at any stage of those that were named with it.
	unlisted := asked != "" && !slices.ContainsFunc(r.planned, guards)
	if guards(selected) || unlisted {
		return []result.Bug{{ID: asked, FailsAt: selected.StagesOf(asked)}}
	}
	return selected.AllBugs()
}
