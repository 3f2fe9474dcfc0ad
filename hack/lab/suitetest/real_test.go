package suitetest

import (
	"slices"
	"strings"
	"testing"
)

// TestRealPrograms runs the whole suite on OpenShift's own machine-config operator and cloud controllers.
func TestRealPrograms(t *testing.T) {
	onlyIfLong(t)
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
					// The real operator is older than OS streams.
					if (scenario.Result == "skipped") != slices.Contains(strings.Fields(share.skips+" os-image"), scenario.ID) {
						l.Errorf("%s is %s: %s", scenario.ID, scenario.Result, scenario.Message)
					}
				}
				l.unchanged(before)
			})
		})
	}
}
