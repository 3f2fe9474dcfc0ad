// Package result reads result.json, and names the exit codes. It is for a program that runs a suite, such as an outside scenario's proof.
package result

import (
	"fmt"
	"time"

	"github.com/nodelife/nodelife/framework/stage"
)

// Schema is the version of result.json that this release writes.
const Schema = 1

// FileName is the record's name in an artifact directory.
const FileName = "result.json"

// Outcome is how a scenario or a run ended. A run is never Skipped.
type Outcome string

// The outcomes.
const (
	Passed       Outcome = "passed"
	Failed       Outcome = "failed"
	Skipped      Outcome = "skipped"
	Inconclusive Outcome = "inconclusive"
	Interrupted  Outcome = "interrupted"
)

// Run is the whole of result.json.
type Run struct {
	Schema  int     `json:"schema"`
	Verdict Outcome `json:"verdict"`
	// Message says why the run as a whole could not test, if so.
	Message string `json:"message,omitempty"`
	// Suite is the version of nodelife that ran.
	Suite string `json:"suite"`
	// Bug is the bug that the run was given with --bug, if any.
	Bug       string     `json:"bug,omitempty"`
	Started   time.Time  `json:"started"`
	Seconds   float64    `json:"seconds"`
	Cluster   Cluster    `json:"cluster"`
	Scenarios []Scenario `json:"scenarios"`
	// Variant is nil if the run never reached its cluster, and in the results of older releases.
	Variant *Variant `json:"variant,omitempty"`
	// MachineSets are those that the run's workers were cloned from.
	MachineSets []string `json:"machineSets,omitempty"`
	// ProviderSpecPatch is the user's merge patch for those workers, as JSON, with anything that looks secret masked.
	ProviderSpecPatch string `json:"providerSpecPatch,omitempty"`
	// Config is set if the run was given --config.
	Config *Config `json:"config,omitempty"`
	// Interrupt is the value of --interrupt, if the run was given one.
	Interrupt string `json:"interrupt,omitempty"`
	// Nodes has an entry for each OS that each node was seen to run, the added workers included.
	Nodes []NodeOS `json:"nodes,omitempty"`
	// Leftovers describe what cleanup has not undone.
	Leftovers []string `json:"leftovers"`
	// Unchecked lists each claim that could not be checked, once: those of every scenario, and those of cleanup.
	Unchecked []string `json:"unchecked,omitempty"`
	// Watch is set if this is the result of nodelife watch. Its Scenarios are then the invariants.
	Watch *Watch `json:"watch,omitempty"`
}

// Config stands for the file of --config, and holds nothing of its content.
type Config struct {
	// Digest is the same for two files that give a worker the same config.
	Digest string `json:"digest"`
	// Objects has the kind and the name of each.
	Objects []string `json:"objects"`
	// Scenarios are the IDs of those that read the file.
	Scenarios []string `json:"scenarios,omitempty"`
}

// NodeOS is a node's operating system, as its kubelet reports it.
type NodeOS struct {
	Name   string `json:"name"`
	OS     string `json:"os"`
	Kernel string `json:"kernel"`
}

// Watch is what only a watch has to tell.
type Watch struct {
	// FromVersion is the cluster's version when the watch began. The run's Cluster has the one at its end.
	FromVersion string `json:"fromVersion"`
	// Slowest is the node whose update took longest, from being given its config until it was back.
	Slowest        string  `json:"slowest,omitempty"`
	SlowestSeconds float64 `json:"slowestSeconds,omitempty"`
	// Unseen are the periods in which the API was out of sight, or the process did not run.
	Unseen []Period `json:"unseen"`
}

// Period is a stretch of time.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Cluster identifies what was tested.
type Cluster struct {
	ID       string `json:"id"`
	Version  string `json:"version"`
	Payload  string `json:"payload"`
	Platform string `json:"platform"`
}

// Variant is what, with the run's ProviderSpecPatch, sets it apart from other runs on its platform.
type Variant struct {
	// Job is the CI job's name, from JOB_NAME.
	Job string `json:"job,omitempty"`
	// MachineSet is the one that the run was to clone its workers from, whether or not it came to that.
	MachineSet string `json:"machineSet,omitempty"`
	// InfrastructureName is the cluster's own part of such names.
	InfrastructureName string `json:"infrastructureName,omitempty"`
	// Architecture is that of the MachineSet's workers if the MachineSet tells, and otherwise the control plane's.
	Architecture string `json:"architecture,omitempty"`
	// Topology is the control plane's, such as HighlyAvailable or External.
	Topology string `json:"topology,omitempty"`
}

// Scenario is one scenario's result over all its repeats. Stage, Node, Message, the causes, Steps,
// Trigger, Observations and Evidence are those of the repeat that decided Result.
type Scenario struct {
	ID     string      `json:"id"`
	Result Outcome     `json:"result"`
	Stage  stage.Stage `json:"stage"`
	Node   string      `json:"node"`
	// Message is the diagnosis, or the reason for a skip. Its first line holds no names or times.
	Message string    `json:"message"`
	Seconds float64   `json:"seconds"`
	Started time.Time `json:"started,omitzero"`
	// Cause is what the objects and the probes say is wrong. It holds no names or times.
	Cause string `json:"cause,omitempty"`
	// Code names the same fault in lower-case words joined by hyphens, and stays the same when Cause is reworded.
	// It is empty in the results of older releases, and where an outside check gave none.
	Code string `json:"code,omitempty"`
	// LikelyCause is the kind of fault that logs and other free text point to, if they do. It never decides Result.
	// RestsOn is the line that it was read from, and Try says what to do about it.
	LikelyCause string `json:"likelyCause,omitempty"`
	RestsOn     string `json:"restsOn,omitempty"`
	Try         string `json:"try,omitempty"`
	// LikelyCode is to LikelyCause what Code is to Cause.
	LikelyCode string `json:"likelyCode,omitempty"`
	// Clues are the lines that set the failed node apart from its healthy peers: at most three, the best first.
	// They do not depend on LikelyCause, and never decide Result.
	Clues []Clue `json:"clues,omitzero"`
	// Component is the component of Jira's OCPBUGS project that should look at a failure first.
	// It is empty unless the scenario failed, and in the results of older releases.
	Component string `json:"component,omitempty"`
	// Name is the full test name, under which CI keeps history.
	Name  string `json:"name"`
	Claim string `json:"claim"`
	// Rerun is the command line that runs this scenario alone, with the flags that shaped the run.
	// It is empty for a watch, and in the results of older releases.
	Rerun string `json:"rerun,omitempty"`
	// Required is true when the scenario was asked for by name or by bug, so that a skip is not green.
	Required bool `json:"required,omitempty"`
	// Bugs are those that the scenario guards against.
	Bugs []Bug `json:"bugs,omitempty"`
	// FailsAt are the stages at which the scenario's own claim can break.
	FailsAt []stage.Stage `json:"failsAt,omitempty"`
	// Runs and Passes count the repeats that were started and that passed.
	Runs   int    `json:"runs"`
	Passes int    `json:"passes"`
	Steps  []Step `json:"steps,omitempty"`
	// Trigger is the proof that the bug's precondition came about, such as a changed UID.
	Trigger      string   `json:"trigger,omitempty"`
	Observations []string `json:"observations,omitempty"`
	// Unchecked lists the claims that could not be checked in some repeat, as "STAGE: the claim: why".
	// Result says nothing about them.
	Unchecked []string `json:"unchecked,omitempty"`
	// Spans are the stages that were waited for, over all repeats.
	Spans []Span `json:"spans,omitempty"`
	// Trials has an entry for each repeat of a run with --interrupt, also for one that missed its point and is not among Runs.
	Trials []Trial `json:"trials,omitempty"`
	// Interrupt is the value of --interrupt that asks for exactly the restarts made in the repeat that decided Result.
	Interrupt string `json:"interrupt,omitempty"`
	// Reduced says how far a random failure's interruptions could be cut down, and how often it came back.
	Reduced string `json:"reduced,omitempty"`
	// Evidence lists saved files, relative to the artifact directory.
	Evidence []string `json:"evidence,omitempty"`
}

// Clue is a line that may explain a failure.
type Clue struct {
	// Source is the log or the kind of object that the line is from, such as "kubelet" or "events".
	Source string `json:"source"`
	Text   string `json:"text"`
	// Count is how often the source said it, if more than once.
	Count int `json:"count,omitempty"`
}

// String is the clue as the reports show it.
func (c Clue) String() string {
	if c.Count > 1 {
		return fmt.Sprintf("%s, %d times: %s", c.Source, c.Count, c.Text)
	}
	return c.Source + ": " + c.Text
}

// Step is something that a scenario did.
type Step struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Span is the time that one node spent on its way to one stage.
type Span struct {
	Node  string      `json:"node"`
	Stage stage.Stage `json:"stage"`
	From  time.Time   `json:"from"`
	To    time.Time   `json:"to"`
	// Met is false when the wait ended with the stage unmet.
	Met    bool   `json:"met"`
	Detail string `json:"detail,omitempty"`
}
