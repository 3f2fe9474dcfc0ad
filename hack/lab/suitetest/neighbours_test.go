package suitetest

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// interference is somebody's act in the middle of a run, or its twin: a real bug in the same surroundings.
type interference struct {
	name, scenario string
	flags          []string
	// fault makes it a twin.
	fault string
	// at is what the run has printed when act is done.
	at  string
	act func(lab, *process)

	exit int
	says []string
}

func (l lab) interfere(cases []interference) {
	for _, c := range cases {
		l.step(c.name, func(l lab) {
			l.awaitFit(c.scenario)
			// This is registered first, so that it runs once the act and the fault have been taken back.
			l.Cleanup(func() { l.sh("nodelife cleanup --artifact-dir=/nonexistent") })
			if c.fault != "" {
				l.fault(c.fault)
			}
			run := l.disrupt(append([]string{c.scenario}, c.flags...)...).reach(c.at)
			c.act(l, run)
			run.wait().is(c.exit, c.says...)
		})
	}
}

// doing is an act that is a shell line, with the line that takes it back.
func doing(act, undo string) func(lab, *process) {
	return func(l lab, _ *process) {
		l.sh("%s", act)
		l.Cleanup(func() { l.sh("%s", undo) })
	}
}

func suspend(_ lab, run *process) {
	run.signal(syscall.SIGSTOP)
	time.Sleep(25 * time.Second)
	run.signal(syscall.SIGCONT)
}

func TestNeighboursInThePool(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		const arming = "arming a kubelet restart"
		other, impatient := l.workers()[0], []string{"--timeout=machine-config=25s"}
		cordon := doing("oc adm cordon "+other, "oc adm uncordon "+other)
		paused := `oc patch mcp worker --type=merge -p '{"spec":{"paused":%t}}'`
		l.interfere([]interference{
			{"another worker is cordoned", "node-reregister", impatient, "", arming, cordon, 11, []string{other + " was cordoned with oc"}},
			{"and the daemon has its bug", "node-reregister", impatient, "mcd-no-disk-fallback", arming, cordon, 10, []string{"resembles  bug 1702626"}},
			{
				"a health check is added", "node-reregister", nil, "", arming, func(l lab, _ *process) { l.apply(healthCheckOfWorkers) },
				11, []string{"somebody else resumed or added a health check"},
			},
			{
				"the pool is paused", "node-reregister", impatient, "", arming, doing(fmt.Sprintf(paused, true), fmt.Sprintf(paused, false)),
				11, []string{"somebody else has paused the node's pool"},
			},
		})
	})
}

func TestNeighboursAtOurObjects(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		const ready, held = "ok   ready", "trigger: Machine"
		slow := []string{"--settle=15s", "--timeout=ready=15s,workload=30s"}
		cordonOurs := doing("oc adm cordon "+ownLabel, "true")
		scale := func(replicas int) func(lab, *process) {
			return func(l lab, _ *process) {
				l.sh(machineAPI+"scale machineset %s --replicas=%d", l.own("machinesets"), replicas)
			}
		}
		l.interfere([]interference{
			{"the process is suspended", "machineset-scale", []string{"--timeout=boot=20s"}, "", "ok   instance", suspend, 0, nil},
			{"and the link never forms", "machineset-scale", []string{"--timeout=machine-link=15s"}, "link-never-forms", "ok   instance", suspend, 10, []string{"stuck at machine-link"}},
			{"our worker is cordoned", "machineset-scale", slow, "", ready, cordonOurs, 11, []string{"somebody else has cordoned the node"}},
			{"and its CSR is refused", "machineset-public-ip", slow, "machine-omits-public-dns", ready, cordonOurs, 10, []string{"stuck at serving-csr"}},
			{"our MachineSet is scaled to zero", "machineset-scale", slow, "", ready, scale(0), 11, []string{"scaled to 0 with oc"}},
			{"or up, and the CSR is refused", "machineset-public-ip", slow, "machine-omits-public-dns", ready, scale(2), 10, []string{"stuck at serving-csr"}},
			{
				"our Machine is deleted", "machineset-scale", slow, "", ready, doing(machineAPI+"delete machines --wait=false "+ownLabel, "true"),
				11, []string{"somebody else deleted a worker's Machine"},
			},
			{
				"our Node is deleted", "machineset-scale", slow, "", "ok   service-network", doing("sleep 3; oc delete nodes "+ownLabel, "true"),
				11, []string{"somebody else deleted the worker's Node"},
			},
			{
				"our budget is deleted", "drain-respects-budget", slow, "", held, doing("oc delete pdb -A "+ownLabel, "true"),
				11, []string{"somebody else deleted the scenario's PodDisruptionBudget"},
			},
			{
				"our hook is removed", "drain-respects-budget", slow, "", held,
				func(l lab, _ *process) {
					l.sh(machineAPI+`patch machine %s --type=merge -p '{"spec":{"lifecycleHooks":{"preDrain":null}}}'`, l.own("machines"))
				},
				11, []string{"somebody else undid the scenario's change to a Machine"},
			},
			{
				// The Node is missed after 40 s at the earliest. By then the pod is ending, with no kubelet to end it.
				"our namespace is deleted over a dead kubelet", "machine-delete-lost-node", []string{"--timeout=drain=30s"}, "", "stopping the kubelet",
				doing(`until oc get pods -A | grep ' stop'; do sleep 1; done; sleep 15; oc delete namespaces --wait=false `+ownLabel, "true"),
				11, []string{"could not judge drain: somebody else deleted the run's namespace"},
			},
			{
				"our namespace is deleted, and the hook is ignored", "drain-respects-budget", slow, "drain-ignores-hook", held,
				doing("oc delete namespaces --wait=false "+ownLabel, "true"), 10, []string{"in spite of a pre-drain hook"},
			},
		})
	})
}

// tenant runs a Deployment of sleeping pods in namespace team for the rest of the test. Spec is added to its pods' spec.
func (l lab) tenant(replicas int, spec string) {
	l.Helper()
	l.apply("{apiVersion: v1, kind: Namespace, metadata: {name: team}}")
	l.sh(`oc wait namespace/team --for=jsonpath='{.metadata.annotations.openshift\.io/sa\.scc\.uid-range}'`)
	uid := l.sh(`oc get namespace team -o jsonpath='{.metadata.annotations.openshift\.io/sa\.scc\.uid-range}' | cut -d/ -f1`)
	image := l.sh("oc -n openshift-machine-config-operator get ds machine-config-daemon -o jsonpath='{.spec.template.spec.containers[0].image}'")
	l.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: db, namespace: team}, spec: {
  replicas: %d, selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {%s,
  containers: [{name: c, image: %q, command: [sleep, "9999"], securityContext: {runAsNonRoot: true, runAsUser: %s,
    allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}}}}`, replicas, spec, image, uid))
}

const (
	onePerNode = "terminationGracePeriodSeconds: 1, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{labelSelector: {matchLabels: {app: db}}, topologyKey: kubernetes.io/hostname}]}}"
	strictBudget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db, namespace: team}, " +
		"spec: {maxUnavailable: 0, selector: {matchLabels: {app: db}}}}"
)

func TestOtherPeoplesPods(t *testing.T) {
	t.Parallel()
	for platform, scenario := range map[string]string{"aws": "machine-replace", "vsphere-upi": "vsphere-upi-worker"} {
		t.Run("stay off an added worker on "+platform, func(t *testing.T) {
			onLongLab(t, platform, func(l lab) {
				l.tenant(3, onePerNode) // The third is Pending, and would take any new worker.
				l.apply(strictBudget)
				l.awaitFit(scenario)
				pods := func() string {
					return l.sh("oc -n team get pods -o custom-columns=NAME:.metadata.name,NODE:.spec.nodeName")
				}
				l.sh("oc -n team wait deployment/db --for=jsonpath={.status.readyReplicas}=2 --timeout=2m")
				before := pods()
				l.disrupt(scenario).wait().is(0)
				if after := pods(); after != before {
					l.Errorf("the tenant's pods were:\n%s\nand are:\n%s", before, after)
				}
			})
		})
	}
	t.Run("that tolerate everything", func(t *testing.T) {
		onLongLab(t, "aws", func(l lab) {
			squat := func(l lab, _ *process) {
				l.tenant(1, "terminationGracePeriodSeconds: 1, tolerations: [{operator: Exists}], nodeName: "+l.own("nodes"))
				l.apply(strictBudget)
			}
			flags := []string{"--settle=20s", "--timeout=removed=20s"}
			l.interfere([]interference{
				{"their budget is named", "machineset-scale", flags, "", "ok   ready", squat, 11, []string{"is under PodDisruptionBudget team/db"}},
				{"unless the drain ignores ours", "drain-respects-budget", flags, "drain-ignores-budget", "trigger: Machine", squat, 10, []string{"in spite of its disruption budget"}},
			})
		})
	})
}
