package suitetest

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
)

// TestProofs has each fault fail its scenario at the predicted stage.
func TestProofs(t *testing.T) {
	if !long() {
		// One of the core regressions. TestCommands shows another, and a unit test replays the recording of every proof.
		prove(t, "mcd-no-disk-fallback")
		return
	}
	proveEach(t, func(proof fault.Proof) bool { return proof.Real == "" })
}

// TestRealProofs has each fault that a real program can carry fail its scenario on that program.
func TestRealProofs(t *testing.T) {
	onlyIfLong(t)
	proveEach(t, func(proof fault.Proof) bool { return proof.Real != "" })
}

// proveEach has a subtest for the chosen proofs of each scenario on each kind of lab, as those share their healthy run.
func proveEach(t *testing.T, chosen func(fault.Proof) bool) {
	t.Parallel()
	argsOf := map[string][]string{}
	for _, f := range fault.Catalogue() {
		for _, proof := range f.Proofs {
			if !chosen(proof) {
				continue
			}
			name := strings.TrimSpace(proof.Platform + " " + proof.Scenario + " " + string(proof.Real))
			if argsOf[name] == nil {
				argsOf[name] = []string{"--platform=" + proof.Platform, "--real=" + string(proof.Real)}
			}
			argsOf[name] = append(argsOf[name], f.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(argsOf)) {
		t.Run(name, func(t *testing.T) { prove(t, argsOf[name]...) })
	}
}

func prove(t *testing.T, args ...string) {
	cmd := exec.CommandContext(t.Context(), labProgram(t), append([]string{"prove", "--output=markdown", "--parallel=1"}, args...)...)
	t.Parallel()
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("not every proof holds: %v", err)
	}
}
