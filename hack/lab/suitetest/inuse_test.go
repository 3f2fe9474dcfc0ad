package suitetest

import (
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const nodeHealthCheckCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodehealthchecks.remediation.medik8s.io}
spec:
  group: remediation.medik8s.io
  scope: Cluster
  names: {plural: nodehealthchecks, kind: NodeHealthCheck}
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func TestNoLockOut(t *testing.T) {
	onLab(t, "aws", func(l lab) {
		l.step("a deleted namespace costs one scenario", func(l lab) {
			l.awaitFit("kubelet-restart")
			worker := l.workers()[0]
			run := l.disrupt("kubelet-restart", "host-network-api", "--node", worker, "--timeout=ready=20s").reach("restarting its kubelet")
			l.sh("oc delete namespaces --wait=false %s", ownLabel)
			if ran := run.wait().is(11, "somebody else deleted the run's namespace").result().Scenarios; ran[1].Result != "passed" {
				l.Errorf("the next scenario is %+v", ran[1])
			}
			l.nodelife("cleanup").wait().is(0, "nothing to clean up")
		})

		l.step("an artifact directory that cannot be written is named", func(l lab) {
			run := l.nodelife("run", "host-network-api").reach("requesting the Service")
			l.check(errors.Join(os.RemoveAll(run.artifacts), os.WriteFile(run.artifacts, nil, 0o600)))
			run.wait().is(11, "the reports could not be written to the artifact directory: not a directory")
			l.nodelife("cleanup", "--artifact-dir", run.artifacts).wait().is(0, "nothing to clean up")
		})

		l.step("an entry can be forgotten", func(l lab) {
			l.nodelife("run", "host-network-api").reach("cleaning up: namespace").signal(syscall.SIGKILL).wait()
			listed := l.nodelife("cleanup", "--dry-run").wait().is(0).output
			id := regexp.MustCompile(`would undo: namespace \S+ \(ID (\d+)\)`).FindStringSubmatch(listed)
			if id == nil {
				l.Fatalf("no ID is shown:\n%s", listed)
			}
			l.nodelife("cleanup", "--forget=99").wait().is(2, "no entry 99")
			l.nodelife("cleanup", "--forget", id[1]).wait().is(0, "forgot: namespace")
			l.nodelife("cleanup").wait().is(0, "nothing to clean up")
			l.sh("oc delete namespaces %s", ownLabel)
		})

		l.longStep("a quota that refuses every pod", func(l lab) {
			l.awaitFit("kubelet-restart")
			worker, before := l.workers()[0], l.snapshot()
			run := l.disrupt("kubelet-restart", "--node", worker, "--timeout=ready=20s,service-network=30s").reach("restarting its kubelet")
			l.sh("oc -n %s create quota q --hard=requests.cpu=4", l.own("namespaces"))
			run.wait().is(11, "failed quota")
			l.nodelife("cleanup").wait().is(0, "nothing to clean up")
			l.unchanged(before)
		})

		l.longStep("a run that has lost the lease writes nothing", func(l lab) {
			l.awaitFit("machineset-scale")
			before := l.snapshot()
			first := l.nodelife("run", "host-network-api").reach("requesting the Service").signal(syscall.SIGSTOP)
			l.nodelife("cleanup").wait().is(0, "watching for up to a minute")
			second := l.disrupt("machineset-scale", "--settle=5m").reach("ok   instance")
			first.signal(syscall.SIGCONT).wait().is(11, "took over the cluster's lease")
			second.signal(syscall.SIGKILL).wait()
			l.nodelife("cleanup").wait().is(0, "cleaning up: MachineSet")
			l.unchanged(before)
		})

		l.longStep("a borrowed worker is replaced", func(l lab) {
			l.awaitFit("kubelet-restart")
			worker := l.workers()[0]
			machine := l.machineOf(worker)
			l.disrupt("kubelet-restart", "--node", worker).reach("restarting its kubelet").signal(syscall.SIGKILL).wait()
			l.sh(machineAPI+"delete machine %s", machine)
			defer l.awaitReplacement(machine)
			l.nodelife("cleanup").wait().is(0, "the cluster is clean")
		})
	})
}

func TestABorrowedWorker(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		first, second := l.workers()[0], l.workers()[1]

		l.step("keeps its Node if that has a finalizer", func(l lab) {
			l.awaitFit("node-reregister")
			finalizers := func(value string) {
				l.sh(`oc patch node %s --type=merge -p '{"metadata":{"finalizers":%s}}'`, first, value)
			}
			finalizers(`["topolvm.io/node"]`)
			defer finalizers("null")
			l.disrupt("node-reregister", "--node", first).wait().is(11, "has the finalizer topolvm.io/node")
			l.nodelife("plan", "node-reboot", "--node", first).wait().is(0, "node-reboot: runs", "no volume bound to it")
		})

		l.step("comes back with its annotations, under a paused NodeHealthCheck", func(l lab) {
			const annotation = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
			l.apply(nodeHealthCheckCRD)
			l.sh("oc wait crd/nodehealthchecks.remediation.medik8s.io --for=condition=Established")
			l.sh("oc annotate node %s %s=true", first, annotation)
			l.apply(`{apiVersion: remediation.medik8s.io/v1alpha1, kind: NodeHealthCheck, metadata: {name: workers},
  spec: {selector: {matchExpressions: [{key: node-role.kubernetes.io/worker, operator: Exists}]}}}`)
			requests := func() string { return l.sh("oc get nodehealthcheck workers -o jsonpath={.spec.pauseRequests}") }
			l.awaitFit("node-reregister")
			run := l.disrupt("node-reregister", "--node", first).reach("deleting its Node object")
			if during := requests(); !strings.Contains(during, "nodelife-") {
				l.Errorf("during the run its pause requests are %q", during)
			}
			run.wait().is(0)
			after, annotations := requests(), l.sh("oc get node %s -o jsonpath={.metadata.annotations}", first)
			if after != "" || !strings.Contains(annotations, annotation) {
				l.Errorf("afterwards the pause requests are %q, and the annotations %s", after, annotations)
			}
		})

		l.step("gives a pod its whole grace period", func(l lab) {
			// As the first process of its container, sleep ignores SIGTERM.
			l.tenant(1, "terminationGracePeriodSeconds: 30, nodeSelector: {kubernetes.io/hostname: "+
				l.sh(`oc get node %s -o jsonpath='{.metadata.labels.kubernetes\.io/hostname}'`, second)+"}")
			l.sh("oc -n team wait deployment/db --for=condition=Available --timeout=2m")
			pods := func() string { return l.sh("oc -n team get pods -o name") }
			before := pods()
			l.awaitFit("kubelet-restart")
			l.disrupt("kubelet-restart", "--node", second).wait().is(0)
			if after := pods(); after != before {
				l.Errorf("a kubelet's restart needs no drain, but the pod was %s and is %s", before, after)
			}
			l.awaitFit("node-reboot")
			run := l.disrupt("node-reboot", "--node", second, "--timeout=drain=10s").reach("borrowing a settled worker")
			started := time.Now()
			run.reach("rebooting it")
			drainTook := time.Since(started)
			run.wait().is(0, "grace periods of up to 30s")
			if drainTook < 30*time.Second {
				l.Error("the pod did not outlast the drain's budget, so nothing was tested")
			}
		})
	})
}

// limitPods sets how many pods a node's kubelet admits.
func (l lab) limitPods(node, limit string) {
	l.Helper()
	l.sh(`nodelife-lab host %s -- bash -c 'sed -i /^maxPods/d /etc/kubernetes/kubelet.conf
		echo "maxPods: %s" >>/etc/kubernetes/kubelet.conf; systemctl restart kubelet'`, node, limit)
	l.sh("oc wait node/%s --for=jsonpath={.status.allocatable.pods}=%s --timeout=1m", node, limit)
}

func TestAClusterThatIsMerelyInUse(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		worker := l.workers()[0]

		l.step("one worker is cordoned", func(l lab) {
			l.awaitFit("kubelet-restart")
			doing("oc adm cordon "+worker, "oc adm uncordon "+worker)(l, nil)
			l.disrupt("kubelet-restart", "cluster-audit", "--timeout=ready=15s").wait().is(0, "somebody else has cordoned the node")
			if end := l.disrupt("node-reregister").wait().is(11, worker); strings.Contains(end.output, "MachineSet nodelife-") {
				l.Errorf("an instance was paid for:\n%s", end.output)
			}
		})

		l.step("one worker rejects pods", func(l lab) {
			l.awaitFit("machineset-scale")
			running := strings.Count(l.sh("oc get pods -A -o name --field-selector spec.nodeName=%s", worker), "\n") + 1
			usual := l.sh("oc get node %s -o jsonpath={.status.allocatable.pods}", worker)
			l.limitPods(worker, strconv.Itoa(running))
			defer l.limitPods(worker, usual)
			l.awaitFit("machineset-scale")
			l.nodelife("run", "host-network-api").wait().is(11, "the node rejects pods", "where bug 1881660 shows")
			const unrequired = "--label-filter=id:host-network-api || id:service-network-matrix || id:machineset-scale"
			end := l.disrupt(unrequired).wait().is(0, "the node rejects pods")
			for _, scenario := range end.result().Scenarios {
				if len(scenario.Unchecked) == 0 || !strings.Contains(scenario.Unchecked[0], worker) {
					l.Errorf("%s does not say that %s was not probed: %q", scenario.ID, worker, scenario.Unchecked)
				}
			}
		})
	})
}
