package suitetest

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// needsRealPrograms keeps their builds out of the short test.
func needsRealPrograms(t *testing.T) {
	t.Helper()
	if !long() {
		t.Skip("make test-long builds and runs OpenShift's real programs")
	}
}

// TestRealPrograms runs the whole suite on OpenShift's own machine-config operator and cloud controllers.
func TestRealPrograms(t *testing.T) {
	needsRealPrograms(t)
	t.Parallel()
	for _, share := range shares {
		if share.platform != "aws" && share.platform != "vsphere-upi" {
			continue
		}
		t.Run(share.platform, func(t *testing.T) {
			onLab(t, share.platform+" --real all", func(l lab) {
				before := l.snapshot()
				end := l.disrupt().wait().is(0)
				l.Log(end.output[strings.LastIndex(end.output, "cleaning up"):])
				for _, scenario := range end.result().Scenarios {
					if (scenario.Result == "skipped") != slices.Contains(strings.Fields(share.skips), scenario.ID) {
						l.Errorf("%s is %s: %s", scenario.ID, scenario.Result, scenario.Message)
					}
				}
				l.unchanged(before)
			})
		})
	}
}

// TestRealProofs has each fault that a real program can carry fail its scenario on that program.
func TestRealProofs(t *testing.T) {
	needsRealPrograms(t)
	cmd := exec.CommandContext(t.Context(), labProgram(t), "prove", "--real=all", "--output=markdown", "--parallel=3")
	t.Parallel()
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("not every proof holds: %v", err)
	}
}
