package suitetest

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// admitted returns the scenarios that a run with these selectors would not skip.
func (l lab) admitted(selectors ...string) (ids []string) {
	l.Helper()
	var plan struct {
		Scenarios []struct{ ID, Outcome string }
	}
	l.check(json.Unmarshal([]byte(l.sh("nodelife plan -o json %s", strings.Join(selectors, " "))), &plan))
	for _, scenario := range plan.Scenarios {
		if scenario.Outcome != "skipped" {
			ids = append(ids, scenario.ID)
		}
	}
	return ids
}

// isDocumentedAs holds the plan against the row of the docs' table that names this lab.
func (l lab) isDocumentedAs(name string) {
	l.Helper()
	page, err := os.ReadFile(checkout + "/docs/supported.md")
	l.check(err)
	ids := l.admitted()
	if row := fmt.Sprintf("(?m)^\\|[^|]+\\| %d \\|[^|]+\\| `%s`", len(ids), name); !regexp.MustCompile(row).Match(page) {
		l.Errorf("docs/supported.md must say that %d scenarios run on the lab `%s`: %s", len(ids), name, ids)
	}
}

// TestKindsOfCluster runs the suite where it has no adapter, where Cluster API makes the workers,
// and where the cluster has no worker of its own.
func TestKindsOfCluster(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	const sideBySide = " --parallel=3 --max-extra-workers=4"
	for name, kind := range map[string]struct{ up, run, says string }{
		"gcp":         {"gcp", sideBySide, "whether the provider still holds the instance"},
		"cluster-api": {"aws --machines cluster-api", sideBySide, "30 passed"},
		"compact":     {"aws --topology compact", "--label-filter=core||id:machine-config-rollout" + sideBySide, "5 passed"},
		"single-node": {"aws --topology single-node", "node-reregister machine-replace machine-config-rollout" + sideBySide, "3 passed"},
		"compact-upi": {"vsphere-upi --topology compact", "vsphere-upi-worker node-reregister", "2 passed"},
	} {
		t.Run(name, func(t *testing.T) {
			onLab(t, kind.up, func(l lab) {
				l.step("scenarios", func(l lab) {
					l.awaitFit("node-reregister")
					before := l.snapshot()
					end := l.disrupt(strings.Fields(kind.run)...).wait().is(0, kind.says)
					l.Log(end.output[strings.LastIndex(end.output, "cleaning up"):])
					l.unchanged(before)
				})
				l.step("faults", coreScenariosFail)
				if !strings.Contains(kind.up, "-upi") {
					l.step("killed", func(l lab) { l.sample(l.killer(), "machineset-scale", 6) })
				}
				l.step("documented", func(l lab) { l.isDocumentedAs(kind.up) })
			})
		})
	}
}

// coreScenariosFail runs each core scenario that applies under a fault that it must find.
func coreScenariosFail(l lab) {
	faults := map[string]struct{ name, stage string }{
		"host-network-api":     {"worker-service-route-drop", "service-network"},
		"machineset-public-ip": {"machine-omits-public-dns", "serving-csr"},
		"machineset-scale":     {"csr-never-approved", "client-csr"},
		"node-reregister":      {"mcd-no-disk-fallback", "machine-config"},
		"vsphere-upi-worker":   {"kubelet-disabled", "boot"},
	}
	l.awaitFit("node-reregister")
	for _, id := range l.admitted("--label-filter=core") {
		l.step(id, func(l lab) {
			fault, known := faults[id]
			if !known {
				l.Fatal("this test has no fault for the scenario")
			}
			l.awaitFit(id)
			before := l.snapshot()
			l.step(fault.name, func(l lab) {
				l.fault(fault.name)
				l.disrupt(id).wait().failedAt(fault.stage)
			})
			l.unchanged(before)
		})
	}
}
