package suitetest

import (
	"strings"
	"testing"
)

const (
	machineAPI = "oc -n openshift-machine-api "
	ownLabel   = "-l nodelife.github.io/run"
	settling   = "following it until it is healthy"
	pausePool  = `oc patch mcp worker --type=merge -p '{"spec":{"paused":true}}'`
	resumePool = `oc patch mcp worker --type=merge -p '{"spec":{"paused":false}}'`
	// rebootSoon reboots a host once the command itself has returned.
	rebootSoon = "systemd-run --on-active=1 --timer-property=AccuracySec=1 systemctl reboot"
)

// own names the one object of a resource that the run under way has made.
func (l lab) own(resource string) string {
	l.Helper()
	return l.sh(machineAPI+"get %s %s -o jsonpath={.items[0].metadata.name}", resource, ownLabel)
}

func (l lab) machineOf(node string) string {
	l.Helper()
	return l.sh(`oc get node %s -o jsonpath='{.metadata.annotations.machine\.openshift\.io/machine}' | cut -d/ -f2`, node)
}

// daemonImage names the one image with a shell that the lab's nodes have.
func (l lab) daemonImage() string {
	l.Helper()
	const daemonSet = "oc -n openshift-machine-config-operator get daemonset machine-config-daemon"
	return l.sh(daemonSet + " -o jsonpath='{.spec.template.spec.containers[0].image}'")
}

// cutOff takes the service network from a node for the rest of the test.
func (l lab) cutOff(node string) {
	l.Helper()
	l.sh(`nodelife-lab host %s -- nft 'add table ip test; add chain ip test o { type filter hook output priority raw; }; '\
'add rule ip test o ip daddr 172.30.0.0/16 drop'`, node)
	l.Cleanup(func() { l.sh("nodelife-lab host %s -- nft delete table ip test", node) })
}

// hold puts somebody else's pre-drain hook on a Machine.
func (l lab) hold(machine string) (release func()) {
	l.Helper()
	hooks := func(value string) {
		l.sh(machineAPI+`patch machine %s --type=merge -p '{"spec":{"lifecycleHooks":{"preDrain":%s}}}'`, machine, value)
	}
	hooks(`[{"name":"MigrateData","owner":"storage-operator"}]`)
	return func() { hooks("null") }
}

func TestNoFalsePass(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		worker := l.workers()[0]

		l.step("a node breaks while it settles", func(l lab) {
			l.awaitFit("kubelet-restart")
			run := l.disrupt("kubelet-restart", "--node", worker, "--settle=20s")
			run.reach(settling).reachAfter(settling, "ok   service-network")
			l.cutOff(worker)
			run.wait().failedAt("service-network")
		})

		l.step("a slow cleanup hides no harm", func(l lab) {
			l.awaitFit("kubelet-restart")
			run := l.disrupt("kubelet-restart", "--timeout=removed=10s").reach("restarting its kubelet")
			release := l.hold(l.own("machines"))
			l.cutOff(worker)
			run.reach("cleanup is incomplete")
			release()
			if failure := run.wait().failedAt("service-network"); failure.Node != worker {
				l.Errorf("it blamed %s", failure.Node)
			}
			l.nodelife("cleanup").wait().is(0)
		})

		l.step("nor does harm from a removal that was put off go unseen", func(l lab) {
			l.awaitFit("kubelet-restart")
			l.fault("node-delete-breaks-survivors")
			run := l.disrupt("kubelet-restart", "--timeout=removed=15s").reach("restarting its kubelet")
			release := l.hold(l.own("machines"))
			run.reach("other nodes kept their boot")
			release()
			run.wait().is(10, "checking again").failedAt("service-network")
		})
	})
}

func TestAnotherNodesRemoval(t *testing.T) {
	onLongLab(t, "aws --workers 4", func(l lab) {
		const (
			markUnneeded = "oc adm taint node $node ToBeDeletedByClusterAutoscaler=$(date +%s):NoSchedule; "
			markSpot     = machineAPI + "label machine $machine machine.openshift.io/interruptible-instance=; "
			remove       = machineAPI + "delete machine $machine"
		)
		for _, c := range []struct {
			// In act, $node and $machine are the other worker's.
			name, act string
			exit      int
			says      string
		}{
			{"by the autoscaler", markUnneeded + remove, 0, "the cluster autoscaler removed it"},
			{"by a spot market", markSpot + remove, 0, "it was a spot instance"},
			{"by a colleague", remove, 11, "somebody else deleted a worker's Machine"},
			{"with nothing to say who did it", "oc delete node $node", 10, "a bystander's Node was deleted"},
		} {
			l.step(c.name, func(l lab) {
				l.awaitFit("machineset-scale")
				node := l.workers()[0]
				machine := l.machineOf(node)
				l.Cleanup(func() {
					// Where only the Node was deleted, its Machine is still there.
					l.sh(machineAPI+"delete machine %s --ignore-not-found --wait=false", machine)
					l.awaitReplacement(machine)
				})
				run := l.disrupt("machineset-scale", "--settle=10s").reach("ok   instance")
				l.sh("node=%s machine=%s; %s", node, machine, c.act)
				if end := run.wait().is(c.exit, c.says); !strings.Contains(end.output, node) {
					l.Errorf("%s is not named:\n%s", node, end.output)
				}
			})
		}
	})
}
