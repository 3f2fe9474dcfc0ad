package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/specpatch"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// keysUnchecked says why the keys of the user's patch could not be checked, or returns "".
func keysUnchecked(client *change.Client) string {
	if platform := client.Cluster.Platform(); client.Source.Patch.JSON != "" && !specpatch.Knows(platform) {
		return fmt.Sprintf("nodelife does not know the provider spec of %s, and the Machine API ignores a key that is misspelt", platform)
	}
	return ""
}

// noteClone records in the results that a MachineSet was cloned.
func (l *lane) noteClone(source string) {
	if why := keysUnchecked(l.client); why != "" {
		l.client.NoteUnchecked(stage.Instance, "whether --provider-spec-patch has any effect", why)
	}
	l.update(func(run *result.Run) {
		if !slices.Contains(run.MachineSets, source) {
			run.MachineSets = append(slices.Clip(run.MachineSets), source)
		}
	})
}

// describeSource gives a plan's lines on what workers are cloned from.
func describeSource(ctx context.Context, client *change.Client) (lines []string) {
	if source, err := client.SourceMachineSet(ctx); err == nil {
		lines = append(lines, "cloning   MachineSet "+source.Name)
	}
	if patch := client.Source.Patch.JSON; patch != "" {
		lines = append(lines, "patch     "+patch)
	}
	if why := keysUnchecked(client); why != "" {
		lines = append(lines, "          its keys are not checked: "+why)
	}
	return lines
}
