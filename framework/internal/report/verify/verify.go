// Package verify decides whether two runs, one before a fix and one after, show that it works.
package verify

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// Record is the comparison of two runs.
type Record struct {
	// Verified is true when there are no Objections.
	Verified bool
	// Bug is the bug that the runs were for, if either names one.
	Bug string
	// Objections are the reasons why the runs do not verify a fix.
	Objections []string
	// Caveats are what a reader should weigh, though none decides the verdict.
	Caveats []string

	before, after *result.Run
	// reproduced are the scenarios of the first run that failed where the bug shows.
	reproduced []result.Scenario
}

// Compare verifies a fix when the first run failed at a stage that the bug, or else the scenario,
// declares, and the second run passed every repeat of the same scenario and left nothing behind.
// The second run must also have checked the stage at which the first failed, with the same kind of worker and on no older payload.
func Compare(before, after *result.Run) Record {
	r := Record{Bug: cmp.Or(before.Bug, after.Bug), before: before, after: after}
	if before.Cluster.ID == after.Cluster.ID && !before.Started.IsZero() && before.Started.Equal(after.Started) {
		r.object("Both results are the same run. Run once on each payload, with a different --artifact-dir.")
		return r
	}
	r.checkComparable()
	r.checkOrder()
	r.checkSameWorkers()
	r.checkBefore()
	r.checkAfter()
	r.Verified = len(r.Objections) == 0
	if r.Verified {
		r.weigh()
	}
	r.noteUnchecked()
	return r
}

func (r *Record) object(format string, args ...any) {
	r.Objections = append(r.Objections, fmt.Sprintf(format, args...))
}

func (r *Record) caution(format string, args ...any) {
	r.Caveats = append(r.Caveats, fmt.Sprintf(format, args...))
}

func (r *Record) checkComparable() {
	before, after := r.before, r.after
	if before.Bug != "" && after.Bug != "" && before.Bug != after.Bug {
		r.object("The runs are for different bugs, %s and %s.", before.Bug, after.Bug)
	}
	// A run that never reached its cluster has no platform, and is refused for that reason instead.
	if b, a := before.Cluster.Platform, after.Cluster.Platform; b != "" && a != "" && !strings.EqualFold(b, a) {
		r.object("The runs were on different platforms, %s and %s, so the pass may not be due to the fix.", b, a)
	}
	if before.Verdict == result.Passed && after.Verdict == result.Failed {
		r.caution("The first run passed and the second failed. Either this is a regression, or the directories are swapped.")
	}
}

func (r *Record) checkBefore() {
	switch r.before.Verdict {
	case result.Failed:
	case result.Passed:
		r.object("The first run passed, so it did not reproduce the bug. If the bug is intermittent, use --repeat.")
		return
	default:
		r.object("The first run was %s%s", r.before.Verdict, because(r.before))
		return
	}

	guarded := slices.ContainsFunc(r.before.Scenarios, func(s result.Scenario) bool { return r.guard(s) != nil })
	failures := 0
	for _, s := range r.before.Scenarios {
		if s.Result != result.Failed {
			continue
		}
		failures++
		switch declared := r.declared(s); {
		case guarded && r.guard(s) == nil:
			r.object("In the first run %s failed, and it does not guard bug %s.", s.ID, r.Bug)
		case !slices.Contains(declared, s.Stage):
			r.object("In the first run %s failed at %s, but the bug would show at %s: that is a different failure.",
				s.ID, cmp.Or(s.Stage, "no stage"), stageList(declared))
		case guarded && len(r.guard(s).Signatures) > 0 && conclusion.Compare(*r.guard(s), s) == conclusion.Differs:
			r.object("In the first run %s failed with %s, but bug %s shows as %s: that is a different failure.",
				s.ID, describe(signatureOf(s)), r.Bug, describe(r.guard(s).Signatures...))
		default:
			r.reproduced = append(r.reproduced, s)
		}
	}
	if failures == 0 {
		r.object("No scenario failed in the first run.")
	}
}

// weighCause notes a first run whose failure is known to be the bug by its stage alone.
func (r *Record) weighCause(was result.Scenario) {
	switch bug := r.guard(was); {
	case bug == nil && r.Bug != "":
		r.caution("%s does not list bug %s, so nothing tells that bug from other failures at %s. Read the diagnosis.",
			was.ID, r.Bug, was.Stage)
	case bug == nil:
	case len(bug.Signatures) == 0:
		r.caution("The first run does not say how bug %s differs from other failures at %s, so it may have failed for another cause.",
			r.Bug, was.Stage)
	case conclusion.Compare(*bug, was) == conclusion.Undecided:
		r.caution("The first run's evidence does not tell bug %s from other failures at %s. The bug shows as %s.",
			r.Bug, was.Stage, describe(bug.Signatures...))
	}
}

// signatureOf returns all that a failure shows, for a reader to compare with a bug's signatures.
func signatureOf(failure result.Scenario) result.Signature {
	return result.Signature{Code: failure.Code, Cause: failure.Cause, LikelyCode: failure.LikelyCode, LikelyCause: failure.LikelyCause}
}

func describe(signatures ...result.Signature) string {
	var each []string
	for _, signature := range signatures {
		var parts []string
		if cause := describeCause(signature.Code, signature.Cause); cause != "" {
			parts = append(parts, "the cause "+cause)
		}
		if likely := describeCause(signature.LikelyCode, signature.LikelyCause); likely != "" {
			parts = append(parts, "the likely cause "+likely)
		}
		each = append(each, strings.Join(parts, " and "))
	}
	return strings.Join(each, ", or ")
}

// describeCause gives the sentence, the code or both. It is "" if there is neither.
func describeCause(code, sentence string) string {
	switch {
	case sentence == "":
		return code
	case code == "":
		return strconv.Quote(sentence)
	}
	return fmt.Sprintf("%q (%s)", sentence, code)
}

func (r *Record) checkAfter() {
	switch r.after.Verdict {
	case result.Passed:
	case result.Failed:
		r.object("The second run failed%s", because(r.after))
	default:
		r.object("The second run was %s%s", r.after.Verdict, because(r.after))
	}
	for _, was := range r.reproduced {
		switch s, ok := find(r.after, was.ID); {
		case !ok:
			r.object("The second run did not include %s, which failed in the first.", was.ID)
		case s.Result == result.Skipped:
			r.object("The second run skipped %s, which failed in the first.", s.ID)
		case s.Passes < s.Runs && s.Runs > 1:
			r.object("In the second run %s passed only %d of %d repeats.", s.ID, s.Passes, s.Runs)
		case (s.Result != result.Passed || s.Passes < s.Runs) && r.after.Verdict == result.Passed:
			r.object("In the second run %s did not pass.", s.ID)
		default:
			r.checkSameClaims(was, s)
			r.checkSameInterruptions(was, s)
		}
	}
	if len(r.after.Leftovers) > 0 {
		r.object("The second run could not undo its changes: %s.", strings.Join(r.after.Leftovers, "; "))
	}
}

// checkSameClaims objects if the second run may have passed only because it did not look where the first failed.
// A claim that the first run could not check either is not the one that failed there.
func (r *Record) checkSameClaims(was, now result.Scenario) {
	for _, line := range conclusion.UncheckedAt(now.Unchecked, was.Stage) {
		unchecked := conclusion.ParseUnchecked(line)
		sameClaim := func(earlier string) bool { return conclusion.ParseUnchecked(earlier).Claim == unchecked.Claim }
		if !slices.ContainsFunc(conclusion.UncheckedAt(was.Unchecked, was.Stage), sameClaim) {
			r.object("The runs cannot tell whether the fix works: %s failed at %s in the first, and the second did not check %s.",
				was.ID, was.Stage, conclusion.Unchecked{Claim: unchecked.Claim, Why: unchecked.Why})
		}
	}
}

func (r *Record) noteUnchecked() {
	for _, item := range conclusion.AllUnchecked(r.before) {
		r.caution("Not checked in the first run: %s.", item)
	}
	for _, item := range conclusion.AllUnchecked(r.after) {
		r.caution("Not checked in the second run: %s.", item)
	}
}

// weigh notes what makes a verification less convincing than it looks.
func (r *Record) weigh() {
	before, after := r.before, r.after
	if before.Cluster.Payload == after.Cluster.Payload && before.Cluster.Version == after.Cluster.Version {
		r.caution("Both runs report the same payload, so the fix, if any, was applied some other way.")
	}
	if before.Suite != after.Suite {
		r.caution("The runs used different versions of nodelife, %s and %s.", before.Suite, after.Suite)
	}
	if len(before.Leftovers) > 0 {
		r.caution("The first run left things behind: %s.", strings.Join(before.Leftovers, "; "))
	}
	for _, was := range r.reproduced {
		r.weighCause(was)
		now, _ := find(after, was.ID)
		was, now = underSameInterruptions(was, was.Interrupt), underSameInterruptions(now, was.Interrupt)
		if now.Trigger == "" {
			r.caution("The second run recorded no proof of the trigger for %s.", now.ID)
		}
		if was.Passes > 0 && was.Runs > was.Passes {
			luck := math.Pow(float64(was.Passes)/float64(was.Runs), float64(max(now.Runs, 1)))
			r.caution("The bug is intermittent: %s passed %d of %d repeats before the fix. "+
				"At that rate, the chance of the second run's result without a fix is %s.",
				was.ID, was.Passes, was.Runs, percent(luck))
		}
	}
}

// guard returns the scenario's entry for the bug under verification, or nil.
func (r *Record) guard(s result.Scenario) *result.Bug {
	if i := slices.IndexFunc(s.Bugs, func(b result.Bug) bool { return b.ID == r.Bug }); i >= 0 {
		return &s.Bugs[i]
	}
	return nil
}

// declared returns the stages at which a failure of s counts as the bug.
func (r *Record) declared(s result.Scenario) []stage.Stage {
	if bug := r.guard(s); bug != nil && len(bug.FailsAt) > 0 {
		return bug.FailsAt
	}
	stages := slices.Clone(s.FailsAt)
	for _, bug := range s.Bugs {
		stages = append(stages, bug.FailsAt...)
	}
	slices.SortFunc(stages, stage.Compare)
	return slices.Compact(stages)
}

func find(run *result.Run, id string) (result.Scenario, bool) {
	if i := slices.IndexFunc(run.Scenarios, func(s result.Scenario) bool { return s.ID == id }); i >= 0 {
		return run.Scenarios[i], true
	}
	return result.Scenario{}, false
}

// because ends a sentence about a run's verdict with its cause.
func because(run *result.Run) string {
	why := run.Message
	for _, s := range run.Scenarios {
		if why == "" && s.Message != "" && (s.Result == run.Verdict || s.Result == result.Skipped && s.Required) {
			why = s.ID + ": " + s.Message
		}
	}
	if first, _ := text.SplitFirstLine(why); first != "" {
		return " (" + first + ")."
	}
	return "."
}

func stageList(stages []stage.Stage) string {
	var names []string
	for _, s := range stages {
		names = append(names, string(s))
	}
	return cmp.Or(strings.Join(names, " or "), "a declared stage, and there is none")
}

func percent(p float64) string {
	if p < 0.01 {
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}
