package suitetest

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// TestOutsideModule runs the binary of e2e/testdata/outside, which adds a scenario, a stage and an adapter from another module.
func TestOutsideModule(t *testing.T) {
	const id = "pods-leave-no-failed-units"
	program := filepath.Join(filepath.Dir(labProgram(t)), "nodelife-outside")
	onLab(t, "aws", func(l lab) {
		run := func(args ...string) *process {
			return l.command(program, append([]string{"run", "--allow-disruption", id}, args...)...)
		}
		annotated := func() bool {
			return strings.Contains(l.sh("oc get namespace default -o yaml"), "example.com/quiet-alerts")
		}
		before := l.snapshot()
		asItWas := func(l lab) {
			l.unchanged(before)
			if annotated() {
				l.Error("the namespace keeps the scenario's annotation")
			}
		}

		l.step("its adapter decides what applies", func(l lab) {
			l.awaitFit("kubelet-restart")
			l.command(program, "plan", id, "node-power-cycle").wait().
				is(0, id+": runs", "node-power-cycle: skipped: hosts cannot be stopped")
		})
		l.step("its scenario passes", func(l lab) {
			l.awaitFit("kubelet-restart")
			run().wait().is(0, id+" passed").result()
			asItWas(l)
		})
		l.step("its stage fails on its fault", func(l lab) {
			l.awaitFit("kubelet-restart")
			worker := l.workers()[0]
			l.sh("nodelife-lab host %s -- systemd-run --unit=broken false", worker)
			end := run("--node", worker, "--timeout", "systemd-units=30s").wait()
			end.is(10, "node stuck at systemd-units: a systemd unit has failed", "broken.service", "systemctl --failed")
			end.failedAt("systemd-units")
			l.sh("nodelife-lab host %s -- systemctl reset-failed", worker)
			asItWas(l)
		})
		l.longStep("the stock binary cleans up after a kill", func(l lab) {
			l.awaitFit("kubelet-restart")
			run().reach("trigger: pod").signal(syscall.SIGKILL).wait()
			if !annotated() {
				l.Fatal("the killed run left no annotation to remove")
			}
			l.nodelife("cleanup").wait().is(0, "changed namespaces default", "MachineSet")
			asItWas(l)
		})
	})
}
