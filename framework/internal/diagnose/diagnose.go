// Package diagnose says why a host failed a stage. A run, a replay, a watch and an audit all explain their findings with it.
//
// [New] makes a [Diagnosis] from a [Symptom] and [Evidence]. Whatever every failure and finding should carry is added here.
package diagnose

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/cause"
	"github.com/nodelife/nodelife/framework/internal/component"
	"github.com/nodelife/nodelife/framework/internal/diagnose/clue"
	"github.com/nodelife/nodelife/framework/internal/logline"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Symptom is what the objects and the probes say is wrong.
type Symptom struct {
	Stage stage.Stage `json:"stage"`
	// Node is the name of the host, or "" if the symptom is not about one.
	Node string `json:"node"`
	// Cause holds no names or times, which are in Details. Code stays the same when Cause is reworded.
	Code    string   `json:"code,omitempty"`
	Cause   string   `json:"cause"`
	Details []string `json:"details,omitempty"`
	// Inspect is the command most likely to say more. If it is empty, New takes the built-in stage's command for the host.
	Inspect string `json:"inspect,omitempty"`
	// Host is as it was last judged.
	Host state.Host `json:"-"`

	// Platform and TestOwner help to choose the component. An Inconclusive symptom is nobody's bug, and gets none.
	Platform     configv1.PlatformType `json:"-"`
	TestOwner    string                `json:"-"`
	Inconclusive bool                  `json:"-"`
}

// Evidence is what logs, events and consoles say of one host. It explains a failure, and never decides one.
type Evidence struct {
	// Lines are all that a likely cause and the clues may rest on, beside the symptom's details.
	Lines []logline.Line
	// Logs bear on the symptom's stage. If there are none, New takes those of the built-in stage.
	Logs []check.Log
}

// Diagnosis is a symptom, with what explains it and what to do next. Its JSON is part of an audit's.
type Diagnosis struct {
	Symptom
	// LikelyCause holds no names or times, and is "" without evidence. It rests on the line in RestsOn.
	LikelyCode  string `json:"likelyCode,omitempty"`
	LikelyCause string `json:"likelyCause,omitempty"`
	RestsOn     string `json:"restsOn,omitempty"`
	// Try says what to do about the likely cause.
	Try string `json:"try,omitempty"`
	// Clues are the few lines that set the host apart from its healthy peers, the best first. No rule has a part in them.
	Clues []result.Clue `json:"clues,omitzero"`
	// Component is the one in Jira that should look at it first.
	Component string `json:"component,omitempty"`

	// Only a run sets these: the known bugs that the failure is like, and the command that runs the scenario again.
	Resembles, Rerun string `json:"-"`
}

// New explains a symptom. The text in the diagnosis is the cluster's own until [Diagnosis.Scrub] is called.
func New(symptom Symptom, evidence Evidence) Diagnosis {
	if symptom.Inspect == "" && symptom.Host.Name != "" {
		symptom.Inspect = check.DefinitionOf(symptom.Stage).Command(symptom.Host)
	}
	likely := cause.Likely(symptom.Stage, symptom.Host, symptom.Details, evidence.Lines)
	d := Diagnosis{Symptom: symptom, LikelyCode: likely.Code, LikelyCause: likely.Cause, RestsOn: likely.RestsOn, Try: likely.Try}
	if len(evidence.Logs) == 0 {
		evidence.Logs = check.DefinitionOf(symptom.Stage).Logs
	}
	d.Clues = clue.Best(slices.Concat(evidence.Lines, clue.OfStatus(symptom.Host, symptom.Details)), evidence.Logs)
	if !d.Inconclusive {
		d.Component = component.Of(component.Failure{
			Stage: d.Stage, Code: d.Code, LikelyCode: d.LikelyCode, Platform: d.Platform, TestOwner: d.TestOwner, RestsOn: d.RestsOn,
			ClusterAPI: symptom.Host.ByClusterAPI(),
		})
	}
	return d
}

// Scrub makes each piece of the cluster's text one printable line without secrets.
// It redacts a line before it shortens it, since half of a secret would not be recognised.
func (d *Diagnosis) Scrub(redact func(string) string) {
	scrub := func(lines []string) (scrubbed []string) {
		for _, line := range lines {
			scrubbed = append(scrubbed, text.Line(redact(line)))
		}
		return scrubbed
	}
	d.Node = text.Line(d.Node)
	d.Cause = text.OneLine(redact(d.Cause))
	d.Details = scrub(d.Details)
	d.RestsOn = text.Line(redact(d.RestsOn))
	d.Clues = slices.Clone(d.Clues)
	for i, found := range d.Clues {
		d.Clues[i].Source = text.Line(found.Source) // A recording is a user's file.
		d.Clues[i].Text = text.Line(logline.Brief(redact(found.Text)))
	}
	// A command must keep its spaces and its length.
	d.Inspect = strings.ReplaceAll(text.Printable(d.Inspect), "\n", `\n`)
}

// Explanation is the labelled lines that follow the description of a symptom. It has no line for what is not known.
func (d Diagnosis) Explanation() string {
	var lines []string
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				lines = append(lines, fmt.Sprintf("  %-10s %s", label, value))
				label = ""
			}
		}
	}
	add("likely", d.LikelyCause)
	add("because", d.RestsOn)
	add("try", d.Try)
	var clues []string
	for _, found := range d.Clues {
		clues = append(clues, found.String())
	}
	add("clues", clues...)
	add("component", d.Component)
	add("resembles", d.Resembles)
	add("inspect", d.Inspect)
	add("rerun", d.Rerun)
	return strings.Join(lines, "\n")
}

// Fill puts the diagnosis into a scenario's result, apart from its message. The zero diagnosis clears an earlier one.
func (d Diagnosis) Fill(s *result.Scenario) {
	s.Stage, s.Node = d.Stage, d.Node
	s.Code, s.Cause = d.Code, d.Cause
	s.LikelyCode, s.LikelyCause = d.LikelyCode, d.LikelyCause
	s.RestsOn, s.Try = d.RestsOn, d.Try
	s.Clues = d.Clues
	s.Component = d.Component
}
