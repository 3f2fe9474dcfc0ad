package suitetest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// reader returns the variable that makes a command a user who may only get, list and watch.
func (l lab) reader() string {
	l.Helper()
	l.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: reader}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader},
 rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reader},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader},
 subjects: [{kind: ServiceAccount, namespace: default, name: reader}]}`)
	path := l.write("kubeconfig", l.sh("oc config view --raw"))
	l.sh(`token=$(oc -n default create token reader --duration=4h); export KUBECONFIG=%s
		oc config set-credentials reader --token="$token"; oc config set-context --current --user=reader`, path)
	return "KUBECONFIG=" + path
}

// watch returns a watch that has read the cluster.
func (l lab) watch(user string, args ...string) *process {
	l.Helper()
	return l.nodelife(append([]string{"watch"}, args...)...).with(user).reach("has read the cluster")
}

// sawUpgrade checks that a watch has passed a healthy upgrade, and has seen every node through it.
func (l lab) sawUpgrade(end ended) {
	l.Helper()
	end.is(0, "The slowest update was that of", "The watch could not see the cluster")
	// A neighbour's worker is younger than the three that the lab came up with.
	byAge := strings.Fields(l.sh("oc get nodes --sort-by=.metadata.creationTimestamp -o jsonpath='{.items[*].metadata.name}'"))
	updated := byAge[:3]
	if strings.Contains(end.output, "whether every node of pool worker would take") {
		// A neighbour has paused the workers, and the watch rightly does not wait for them.
		updated = strings.Fields(l.sh("oc get nodes -l node-role.kubernetes.io/master -o jsonpath='{.items[*].metadata.name}'"))
	}
	for _, node := range updated {
		end.is(0, node+": the update took")
	}
	for _, s := range end.result().Scenarios {
		if s.Result != "passed" && s.ID != "watch-joins" && s.ID != "watch-leaves" {
			l.Errorf("%s is %s: %s", s.ID, s.Result, s.Message)
		}
	}
	l.nodelife("replay", end.artifacts).wait().is(0)
}

// watchFault is a fault that breaks one of the watch's invariants.
type watchFault struct {
	fault, test string
	// act brings the fault to bear, unless setting it does. Node is the place of the node to blame among the workers, or -1 for any.
	act  string
	node int
}

const upgradeInBackground = "nodelife-lab upgrade >/dev/null 2>&1 &"

// proveWatch has the watch fail at the fault's test, and on its node, from the cluster and again from the recording.
func (l lab) proveWatch(user string, f watchFault) {
	workers, watch := l.workers(), l.watch(user)
	l.fault(f.fault)
	if f.act != "" {
		l.sh("%s", f.act)
	}
	end := watch.reach(f.test + " failed").signal(syscall.SIGTERM).wait().is(10)
	scenarios := end.result().Scenarios
	found := scenarios[slices.IndexFunc(scenarios, func(s scenarioResult) bool { return s.ID == f.test })]
	if found.Result != "failed" || found.Node == "" || (f.node >= 0 && found.Node != workers[f.node]) {
		l.Errorf("%s is %s on %q, among the workers %q:\n%s", f.test, found.Result, found.Node, workers, end.output)
	}
	l.nodelife("replay", end.artifacts).wait().is(10, "failed        "+f.test, found.Node)
}

func TestWatch(t *testing.T) {
	onLab(t, "baremetal-upi", func(l lab) {
		user := l.reader()
		l.step("a healthy upgrade through CI's step", func(l lab) {
			l.awaitFit("node-reregister")
			const payload = "lab.invalid/openshift/release@sha256:0000000000000000000000000000000000000000000000000000000000000000"
			step := l.job("equinix-ocp-metal").step(l, "upgrade")
			step.with("OPENSHIFT_UPGRADE_RELEASE_IMAGE_OVERRIDE="+payload, "NODELIFE_FOR=20m").start()
			l.sh("oc wait clusterversion/version --for=jsonpath={.spec.desiredUpdate.image}=%s --timeout=2m; nodelife-lab upgrade", payload)
			l.sawUpgrade(step.wait())
		})
		l.step("a worker reboots unasked", func(l lab) {
			l.proveWatch(user, watchFault{"worker-reboots-unasked", "watch-not-rebooted", "", 0})
		})
	})
}

// TestWatchFaults gives each fault a lab, which most leave in the middle of an upgrade.
func TestWatchFaults(t *testing.T) {
	t.Parallel()
	const scale = "oc -n openshift-machine-api scale $(oc -n openshift-machine-api get machinesets -o name | sed -n 1p) --replicas="
	// On vSphere a Node has the name of its Machine.
	const deleteFirstWorker = "name=$(oc get nodes -l node-role.kubernetes.io/worker -o jsonpath={.items[0].metadata.name}); " +
		`oc delete node "$name"; oc -n openshift-machine-api delete machine "$name" --wait=false`
	for _, c := range []struct {
		platform string
		watchFault
	}{
		{"baremetal-upi", watchFault{"worker-kubelet-stops", "watch-stays-ready", "", 0}},
		{"baremetal-upi", watchFault{"worker-address-changes", "watch-keeps-identity", upgradeInBackground, 0}},
		{"baremetal-upi", watchFault{"worker-lost-in-reboot", "watch-comes-back", upgradeInBackground, 0}},
		{"baremetal-upi", watchFault{"mcd-skips-drain", "watch-drains-first", upgradeInBackground, -1}},
		{"baremetal-upi", watchFault{"mcc-ignores-max-unavailable", "watch-max-unavailable", upgradeInBackground, 1}},
		{"baremetal-upi", watchFault{"mcd-update-not-on-disk", "watch-updates", upgradeInBackground, -1}},
		{"vsphere", watchFault{"csr-never-approved", "watch-joins", scale + "3", -1}},
		{"vsphere", watchFault{"missing-node-blocks-deletion", "watch-leaves", deleteFirstWorker, 0}},
	} {
		t.Run(c.test, func(t *testing.T) {
			onLongLab(t, c.platform, func(l lab) { l.proveWatch(l.reader(), c.watchFault) })
		})
	}
}

// afterOutages adds to the lab's 60 s the two minutes for which an informer may back off after an outage of the API.
// The budgets for a real cluster are longer still.
const afterOutages = "--timeout=drain=3m,boot=3m,ready=3m,machine-config=3m"

// TestTenUpgrades looks for false alarms: on a quiet lab, on a busy one, and once on the real operator.
func TestTenUpgrades(t *testing.T) {
	t.Parallel()
	for up, times := range map[string]int{"aws": 10, "aws --busy 1": 10, "aws --real mco": 1} {
		t.Run(strings.ReplaceAll(up, " ", ""), func(t *testing.T) {
			onLongLab(t, up, func(l lab) {
				user := l.reader()
				if strings.Contains(up, "--busy") {
					// Its budget lets no pod go, which would stop a real upgrade too.
					l.sh("oc -n tenants scale deployment queue --replicas=0")
				}
				for i := range times {
					// Every other one has outages that are long enough for a node's heartbeat to be missed.
					watch := l.watch(user, "--until=upgraded", "--for=20m", afterOutages)
					l.sh("nodelife-lab upgrade --down=%ds", 15*(i%2))
					end := watch.wait()
					l.sawUpgrade(end)
					// The next upgrade starts from workers that a neighbour's pause no longer holds back.
					l.sh("oc wait machineconfigpool/worker --for=condition=Updated --timeout=10m")
					fmt.Printf("%s: upgrade %d passed, with %d claims unchecked\n", up, i+1, strings.Count(end.output, "unchecked: "))
				}
			})
		})
	}
}

// TestHistoryOfLabRuns has a fault appear in one payload and go in a later one, and then strike a single run.
func TestHistoryOfLabRuns(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		results := l.TempDir()
		payload := func(night int) string { return fmt.Sprintf("4.21.0-0.lab-2025-03-%02d-020000", night) }
		history := func(exit int, want ...string) {
			end := l.nodelife("history", results).wait().is(exit)
			if row := strings.Join(want, " "); !strings.Contains(strings.Join(strings.Fields(end.output), " "), row) {
				l.Errorf("want %q in:\n%s", row, end.output)
			}
		}
		const subject = "4.21.0-0.lab AWS host-network-api"
		for i, exit := range []int{0, 10, 10, 0, 10, 0} {
			night := i + 1
			const desired = `{"status": {"desired": {"version": %q}}}`
			l.sh("oc patch clusterversion version --subresource=status --type=merge -p '"+desired+"'", payload(night))
			l.sh("nodelife-lab fault %s worker-service-route-drop", map[int]string{0: "clear", 10: "set"}[exit])
			// The directories are not in the order of the runs.
			l.command("nodelife", "run", "host-network-api", "--artifact-dir", filepath.Join(results, fmt.Sprint(9-night))).wait().is(exit)
			switch night {
			case 2:
				history(0, "new", subject, payload(1), payload(2))
			case 3:
				history(10, "regression", subject, payload(1), payload(2))
			}
		}
		history(0, "fixed", subject, payload(1), payload(2), "passes since", payload(4)+",")
		history(0, "flake", subject, "- - 1 of 4 runs")
	})
}
