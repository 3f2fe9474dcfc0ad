package suitetest

import (
	"syscall"
	"testing"
)

const (
	clusterAPILab = "aws --machines cluster-api"
	// onlyWithBothAPIs is in no platform's share, since make test builds no Cluster API. TestClusterAPI runs it.
	onlyWithBothAPIs = "authority-moves"
)

// TestClusterAPI has what is particular to workers of Cluster API. TestKindsOfCluster runs every scenario on those.
func TestClusterAPI(t *testing.T) {
	onLongLab(t, clusterAPILab, func(l lab) {
		const (
			oc    = "oc -n openshift-cluster-api "
			scale = oc + "scale $(" + oc + "get machinesets.cluster.x-k8s.io -o name | sed -n 1p) --replicas="
		)
		scaleBack := func(l lab) {
			l.sh("%s1; %swait --for=jsonpath={.status.replicas}=1 machinesets.cluster.x-k8s.io --all --timeout=2m", scale, oc)
		}
		l.step("a Machine moves", func(l lab) {
			l.awaitFit(onlyWithBothAPIs)
			before := l.snapshot()
			l.disrupt(onlyWithBothAPIs).wait().is(0, "went to Cluster API and back")
			l.unchanged(before)
		})
		l.step("a run is killed while Cluster API has its Machine", func(l lab) {
			before := l.snapshot()
			l.disrupt(onlyWithBothAPIs).reach("authoritativeAPI to MachineAPI").signal(syscall.SIGKILL).wait()
			l.nodelife("cleanup").wait().is(0)
			l.unchanged(before)
		})
		l.step("a run is killed while its hook holds a Machine", func(l lab) {
			before := l.snapshot()
			l.disrupt("pre-terminate-hook").reach("that its host keeps running").signal(syscall.SIGKILL).wait()
			l.nodelife("cleanup").wait().is(0)
			l.unchanged(before)
		})
		l.step("cleanup evicts a tenant's pod, which Cluster API as released would not", func(l lab) {
			before := l.snapshot()
			l.fault("cluster-api-skips-drain")
			l.disrupt("machine-metadata").reach("following the Node").signal(syscall.SIGKILL).wait()
			l.apply(tolerantTenant)
			l.sh("oc -n default rollout status deployment/tenant --timeout=1m")
			l.nodelife("cleanup").wait().is(0)
			l.sh(`nodelife-lab audit-log | grep '"subresource":"eviction"' | grep -q '"name":"tenant-'`)
			l.sh("oc -n default delete deployment tenant")
			l.unchanged(before)
		})
		l.step("a misspelt patch is refused", func(l lab) {
			before := l.snapshot()
			patch := l.write("patch.yaml", "instanceTyp: m7i.large")
			l.disrupt("machineset-scale", "--provider-spec-patch="+patch).wait().is(11, "instanceTyp")
			l.unchanged(before)
		})
		l.step("a lack of quota is no regression", func(l lab) {
			l.fault("cloud-out-of-quota")
			l.disrupt("machineset-scale", "--timeout=instance=20s").wait().is(11, "out of quota", "more vCPU capacity")
		})
		l.step("an audit reads a lack of quota from the cluster and from a dump", func(l lab) {
			l.fault("cloud-out-of-quota")
			l.sh("%s2", scale)
			l.untilPrints(true, "InstanceProvisionFailed", oc+"get machines.cluster.x-k8s.io -o yaml")
			l.sh("sleep 2") // The Machine is then older than the timeout.
			dump := l.smallestDump()
			l.sh("%sadm inspect --dest-dir %s machines.cluster.x-k8s.io,machinesets.cluster.x-k8s.io,awsmachines", oc, dump)
			l.nodelife("audit", "--timeout=instance=1s").wait().is(10, "more vCPU capacity")
			l.nodelife("audit", "--timeout=instance=1s", "--from", dump).wait().is(10, "more vCPU capacity")
			scaleBack(l)
		})
		l.step("a dump without Cluster API's objects gives no finding", func(l lab) {
			l.awaitFit("machineset-scale")
			l.nodelife("audit", "--timeout=instance=1s,machine-link=1s", "--from", l.smallestDump()).wait().is(0)
		})
		user := l.reader()
		l.step("a watch passes a join and a removal", func(l lab) {
			watch := l.watch(user)
			l.sh("%s2", scale)
			watch.reach("the join took")
			l.sh("%s1", scale)
			end := watch.reach("the removal took").signal(syscall.SIGTERM).wait()
			end.is(0, "passed        watch-joins", "passed        watch-leaves")
			l.nodelife("replay", end.artifacts).wait().is(0)
		})
		l.step("a watch and an audit find a join that is stuck", func(l lab) {
			l.proveWatch(user, watchFault{"csr-never-approved", "watch-joins", scale + "2", -1})
			l.nodelife("audit", "--timeout=client-csr=10s").wait().is(10, "never approved", "machines.cluster.x-k8s.io")
			scaleBack(l)
			l.sh("oc delete csr --all") // The pending one outlives its host, and another step's audit would find it.
		})
	})
}

// tolerantTenant has a pod that fits only a run's own worker.
const tolerantTenant = `
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: default, name: tenant}
spec:
  selector: {matchLabels: {app: tenant}}
  template:
    metadata: {labels: {app: tenant}}
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector: {remediation.medik8s.io/exclude-from-remediation: "true"}
      tolerations: [{key: nodelife.github.io/run, operator: Exists}]
      containers: [{name: app, image: "lab.invalid/openshift/machine-config-operator:lab", command: [sleep, infinity]}]`
