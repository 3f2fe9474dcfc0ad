package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Fit returns the store's patches with the programs that each changes, and says what it leaves out of them.
// It refuses a patch that does not apply, and one that changes no program, with which a run would test nothing.
func (s Store) Fit(ctx context.Context, programs []Program, reverts []Revert, say func(string)) ([]Patch, error) {
	var fitted []Patch
	for _, first := range s.Patches {
		if slices.ContainsFunc(fitted, func(done Patch) bool { return done.Module == first.Module }) {
			continue
		}
		f := fitting{patches: s.patchesTo(first.Module), built: map[string]bool{}}
		for _, p := range programs {
			if p.Path != first.Module {
				continue
			}
			if err := s.inTree(ctx, p, func(t *tree) error { return f.try(ctx, t, p.own(reverts)) }); err != nil {
				return nil, err
			}
		}
		if err := f.report(say); err != nil {
			return nil, err
		}
		fitted = append(fitted, f.patches...)
	}
	return fitted, nil
}

// fitting collects what the patches to one module do to its programs.
type fitting struct {
	patches  []Patch
	outcomes [][]outcome
	// built holds the patches' files that some program is built from.
	built map[string]bool
	notes []string
}

func (f *fitting) try(ctx context.Context, t *tree, reverts []Revert) (err error) {
	if f.outcomes, err = t.patch(ctx, f.patches); err != nil {
		return err
	}
	isInput, err := t.inputs(ctx)
	if err != nil {
		return err
	}
	for i := range f.patches {
		patch, changes := &f.patches[i], false
		for _, o := range f.outcomes[i] {
			if !isInput(o.file) {
				continue
			}
			if o.err != nil {
				version, versionErr := t.goCommand(ctx, "list", "-m", "-f={{.Version}}", t.Path)
				return fmt.Errorf("%s does not apply to %s of %s %s: %w",
					patch.File, o.file, t.Path, version, errors.Join(o.err, versionErr))
			}
			f.built[o.file], changes = true, true
		}
		if changes {
			patch.Programs = append(patch.Programs, t.Name())
		}
	}
	notes, err := t.edit(ctx, reverts)
	f.notes = append(f.notes, notes...)
	return err
}

func (f *fitting) report(say func(string)) error {
	for i, patch := range f.patches {
		var leftOut []string
		for _, o := range f.outcomes[i] {
			if !f.built[o.file] {
				leftOut = append(leftOut, o.file)
			}
		}
		if len(patch.Programs) == 0 {
			return fmt.Errorf("%s would have no effect: the lab builds no program of %s from %s", patch.File, patch.Module, some(leftOut))
		}
		say(patch.File + " changes " + strings.Join(patch.Programs, ", "))
		if len(leftOut) > 0 {
			say(fmt.Sprintf("left out of %s, as the lab builds no program from them: %s", patch.File, some(leftOut)))
		}
	}
	for _, note := range slices.Compact(slices.Sorted(slices.Values(f.notes))) {
		say(note)
	}
	return nil
}

// some lists the first few files.
func some(files []string) string {
	const most = 8
	if len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:most], ", "), len(files)-most)
	}
	return strings.Join(files, ", ")
}
