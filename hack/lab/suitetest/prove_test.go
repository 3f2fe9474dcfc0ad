package suitetest

import (
	"os/exec"
	"testing"
)

// TestProofs has each fault fail its scenario at the predicted stage.
func TestProofs(t *testing.T) {
	args := []string{"prove", "--output=markdown", "--parallel=3"}
	if !long() {
		// The faults of the reported regressions, and a sample of the rest.
		args = append(args,
			"mcd-no-disk-fallback", "machine-omits-public-dns", "machine-omits-public-ip", "worker-service-route-drop",
			"node-delete-breaks-survivors", "kubelet-disabled", "cloud-cannot-find-vm", "csr-never-approved", "csr-never-signed",
			"permanent-error-retried")
	}
	cmd := exec.CommandContext(t.Context(), labProgram(t), args...)
	t.Parallel()
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("not every proof holds: %v", err)
	}
}
