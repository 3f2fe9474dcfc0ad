package suitetest

import (
	"os/exec"
	"testing"
)

// TestProofs has each fault fail its scenario at the predicted stage.
func TestProofs(t *testing.T) {
	args := []string{"prove"}
	if !long() {
		// The five core regressions, and a sample of the rest.
		args = append(args, "--parallel=2",
			"mcd-no-disk-fallback", "machine-omits-public-dns", "worker-service-route-drop", "kubelet-disabled", "csr-never-approved",
			"permanent-error-retried")
	}
	cmd := exec.CommandContext(t.Context(), labProgram(t), args...)
	t.Parallel()
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("not every proof holds: %v", err)
	}
}
