package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/hack/lab/internal/components"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// readPatches reads the file of each PROGRAM=FILE.
func readPatches(options lab.Options, arguments []string) ([]upstream.Patch, error) {
	list, err := options.Components()
	if err != nil {
		return nil, err
	}
	modules := patchable(list)
	var patches []upstream.Patch
	for _, argument := range arguments {
		name, file, _ := strings.Cut(argument, "=")
		if name == "" || file == "" {
			return nil, fmt.Errorf("--patch takes PROGRAM=FILE, not %q", argument)
		}
		module, known := modules[name]
		if !known {
			has := cmp.Or(strings.Join(slices.Sorted(maps.Keys(modules)), ", "), "none")
			return nil, fmt.Errorf("--patch: %q is not among this lab's real programs (%s): --real takes %s", name, has, realChoices)
		}
		patch, err := upstream.ReadPatch(module, file)
		if err != nil {
			return nil, fmt.Errorf("--patch: %w", err)
		}
		patches = append(patches, patch)
	}
	return patches, nil
}

// patchable returns the modules of a lab's real programs, under the name of each program, component and repository.
func patchable(list components.List) map[string]string {
	modules := map[string]string{}
	for _, c := range list.Real() {
		for _, p := range c.Programs() {
			modules[p.Name()], modules[string(c.Name())], modules[path.Base(p.Path)] = p.Path, p.Path, p.Path
		}
	}
	return modules
}
