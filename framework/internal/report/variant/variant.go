// Package variant tells what sets one run apart from others on its platform, in words that are the same on every cluster of a job.
package variant

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/report/payload"
	"github.com/nodelife/nodelife/framework/result"
)

// Variant is equal for runs that are alike. A field is blank if the result does not tell, or if there is no such thing.
type Variant struct {
	// Job has no shard's number, since scenarios move between shards.
	Job string `json:"job,omitempty"`
	// MachineSet and Patch have no infrastructure name and no zone.
	MachineSet   string `json:"machineSet,omitempty"`
	Patch        string `json:"patch,omitempty"`
	Architecture string `json:"architecture,omitempty"`
	Topology     string `json:"topology,omitempty"`
	// UpgradeFrom is the release from which a watch followed the cluster to another.
	UpgradeFrom string `json:"upgradeFrom,omitempty"`
	// Interrupt is the value of --interrupt.
	Interrupt string `json:"interrupt,omitempty"`
	// Config is what [Config] returns. It is a scenario's, so [Of] leaves it blank.
	Config string `json:"config,omitempty"`
}

// Of returns a run's variant. A result of an older nodelife tells only of the MachineSet, the patch and the upgrade.
func Of(run *result.Run) Variant {
	recorded := cmp.Or(run.Variant, &result.Variant{})
	set := parseMachineSet(Source(run), recorded.InfrastructureName)
	v := Variant{
		Job: Job(recorded.Job), MachineSet: set.pool, Patch: set.generalise(run.ProviderSpecPatch),
		Architecture: recorded.Architecture, Topology: recorded.Topology, Interrupt: run.Interrupt,
	}
	if run.Watch != nil && payload.Release(run.Watch.FromVersion) != payload.Release(run.Cluster.Version) {
		v.UpgradeFrom = payload.Release(run.Watch.FromVersion)
	}
	return v
}

// Source returns the full name of the MachineSet that the run took its workers from, or "".
func Source(run *result.Run) string {
	if run.Variant != nil && run.Variant.MachineSet != "" {
		return run.Variant.MachineSet
	}
	if len(run.MachineSets) > 0 {
		return run.MachineSets[0] // Any others were cloned by a scenario that tries them all.
	}
	return ""
}

// Config returns a short digest of the file of --config if the scenario read it, or "".
// The file does not set apart the other scenarios of its run. If the result does not say which read it, any may have.
func Config(given *result.Config, scenario string) string {
	if given == nil || (len(given.Scenarios) > 0 && !slices.Contains(given.Scenarios, scenario)) {
		return ""
	}
	const short = 12
	return given.Digest[:min(len(given.Digest), short)]
}

// shard is how Prowgen ends the name of each job of a test with shard_count.
var shard = regexp.MustCompile(`-\d+of\d+$`)

// Job returns the name that all the shards of a job share.
func Job(name string) string { return shard.ReplaceAllString(name, "") }

// IsRehearsal reports whether the job was a trial of a pull request to CI's configuration.
func (v Variant) IsRehearsal() bool { return strings.HasPrefix(v.Job, "rehearse-") }

// Parts returns the fields that are not blank, each in words.
func (v Variant) Parts() (parts []string) {
	for _, field := range [][2]string{
		{"", v.Job}, {"MachineSet ", v.MachineSet}, {"patch ", v.Patch}, {"", v.Architecture}, {"", v.Topology}, {"from ", v.UpgradeFrom},
		{"config ", v.Config}, {"interrupt ", v.Interrupt},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+field[1])
		}
	}
	return parts
}

func (v Variant) String() string { return strings.Join(v.Parts(), ", ") }
