package framework_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the framework's packages from the top down. A package may import those of its own layer and of any below.
// Each name stands for the packages beneath it too, unless those are listed.
var layers = [][]string{
	// Help for tests.
	{"internal/clustertest", "internal/statetest", "state/statetest"},
	// The way in: the command line, and go test.
	{"suite", "internal/cli"},
	// One package for each command that uses a cluster over time.
	{"internal/run", "internal/plan", "internal/cleanup", "internal/watch"},
	// What those share: signals and the lease, admission, the order of a run, flags, and the suite's declarations.
	{"internal/session", "internal/preflight", "internal/schedule", "internal/flags", "internal/catalogue"},
	// The console, JUnit, HTML, verify, history and the extension protocol.
	{"internal/report"},
	// What a scenario is written with, and read-only assertions for other suites.
	{"scenario", "node"},
	// How a scenario's steps ended, who caused that, and the evidence.
	{"internal/attempt", "internal/diagnose/evidence"},
	// Every write. Each kind of change is in one file with its undoing.
	{"internal/change"},
	// Filling a state from watches or files, judging it, explaining a failure, comparing a host with its config, and reading --config.
	// Also the points of a worker's life at which a program is restarted.
	{"internal/observe", "internal/diagnose", "internal/hostconfig", "internal/configfile", "internal/interrupt"},
	// The stages and invariants; result.json, the run's verdict, the exit codes, released results' codes, and whose bug each code is.
	{"check", "result", "internal/conclusion", "internal/released", "internal/component"},
	// A cluster at one moment: its clients, how objects get into it, who changed them, single facts, its logs, and the likely causes.
	{
		"state", "internal/store", "internal/actor", "internal/facts", "internal/cause", "internal/logline",
		"internal/cluster", "internal/clusterapi",
	},
	// The stages' names, what adapters implement, and plumbing.
	{"stage", "platform", "internal/text", "internal/atomicfile", "internal/version", "internal/program", "internal/bugid"},
}

// layerOf returns the position of a package's layer, or -1.
func layerOf(dir string) int {
	for ; dir != "."; dir = filepath.Dir(dir) {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, dir) }); i >= 0 {
			return i
		}
	}
	return -1
}

func TestImportsGoDown(t *testing.T) {
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		found, err := build.ImportDir(dir, 0)
		if len(found.GoFiles) == 0 {
			return nil
		}
		if layerOf(dir) < 0 {
			t.Errorf("%s is in no layer", dir)
		}
		for _, path := range found.Imports {
			imported, ours := strings.CutPrefix(path, "github.com/nodelife/nodelife/framework/")
			if ours && layerOf(imported) < layerOf(dir) {
				t.Errorf("%s imports %s, which is in a higher layer", dir, imported)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
