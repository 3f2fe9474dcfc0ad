package suitetest

import (
	"os/exec"
	"testing"
)

// TestProofs has each fault fail its scenario at the predicted stage.
func TestProofs(t *testing.T) {
	args := []string{"prove", "--output=markdown", "--parallel=3"}
	if !long() {
		// One of the core regressions. TestCommands shows another, and a unit test replays the recording of every proof.
		args = append(args, "mcd-no-disk-fallback")
	}
	cmd := exec.CommandContext(t.Context(), labProgram(t), args...)
	t.Parallel()
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("not every proof holds: %v", err)
	}
}
