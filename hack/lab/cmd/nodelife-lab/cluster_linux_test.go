package main

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

const approverLog = "-n openshift-cluster-machine-approver logs deploy/machine-approver -c machine-approver-controller"

// Azure's workers are in a subnet of their own, so this crosses the router too.
func TestHealthyCluster(t *testing.T) {
	t.Parallel()
	l := newLab(t, "healthy")
	l.must("up", "--platform", "azure")
	workers := l.workers()
	if len(workers) != 2 {
		t.Fatalf("workers: %v", workers)
	}
	node := workers[0]

	l.step("it cannot pass for a real cluster", func(l testLab) { l.shows("-lab", oc("get clusterversion version")) })

	l.step("oc debug reaches the host's systemd", func(l testLab) {
		l.shows("enabled", oc("debug node/%s --image %s -- chroot /host systemctl is-enabled kubelet", node, tools.DaemonImage))
	})

	l.step("a node has no more tools than RHCOS", func(l testLab) {
		l.shows("found: .", onHost(node, `echo "found: $(type -P python3 perl gcc busybox ctr dpkg)."`))
	})

	// kube-proxy finds its own entries by name, and would delete one that it took for a stranger's.
	l.step("nft lists protocols by name", func(l testLab) {
		l.shows("172.30.0.1 . tcp . 443", onHost(node, "nft list map ip kube-proxy service-ips"))
	})

	l.step("pods reach each other, a Service and a NodePort", func(l testLab) {
		l.must(oc("create namespace web")...)
		l.comesToShow("sa.scc.uid-range", oc("get namespace web -o yaml"))
		for i, worker := range workers {
			// The image has nothing that can listen, so the server borrows a tool of its host.
			l.apply(fmt.Sprintf(serverPod, i, worker, tools.DaemonImage))
		}
		l.must(oc("wait --for=condition=Ready pod --all --timeout=2m")...)
		l.must(oc("expose pod server-1 --type NodePort --port 8080")...)
		l.apply(fmt.Sprintf(restrictedPod, node, tools.DaemonImage))
		l.must(oc("-n web wait --for=condition=Ready pod/client --timeout=2m")...)
		l.shows("uid=1000", oc("-n web exec client -- id"))
		hostIP := l.must(oc("get pod server-0 -o jsonpath={.status.hostIP}")...)
		for _, target := range []string{
			l.must(oc("get pod server-1 -o jsonpath={.status.podIP}:8080")...),
			l.must(oc("get service server-1 -o jsonpath={.spec.clusterIP}:8080")...),
			hostIP + l.must(oc("get service server-1 -o jsonpath=:{.spec.ports[0].nodePort}")...),
		} {
			l.comesToShow("server-1", oc("-n web exec client -- curl -s -m 3 telnet://%s", target))
			l.comesToShow("server-1", onHost(node, "curl -s -m 3 telnet://"+target))
		}
		l.comesToShow("server-1", oc("-n web exec client -- curl -s -m 3 telnet://server-1.default.svc:8080"))
		l.shows("Could not resolve host", oc("-n web exec client -- curl -sS -m 20 telnet://server-2.default.svc.cluster.local.:8080"))
		l.must(oc("delete pod --all")...)
	})

	l.step("the Machine API's webhooks refuse a bad MachineSet", func(l testLab) {
		set := strings.Fields(l.must(oc("-n openshift-machine-api get machinesets -o name")...))[0]
		const negativeDisk = `{"spec":{"template":{"spec":{"providerSpec":{"value":{"osDisk":{"diskSizeGB":-1}}}}}}}`
		l.shows(`admission webhook "validation.machineset.machine.openshift.io" denied`,
			oc("-n openshift-machine-api patch %s --type merge -p %s", set, negativeDisk))
	})

	l.step("a serving certificate is renewed by the approver", func(l testLab) {
		l.must(onHost(node, "rm /var/lib/kubelet/pki/kubelet-server-*; systemctl restart kubelet")...)
		l.comesToShow("NodeCSRApprove", oc("get csr -o jsonpath={..reason}"))
		l.shows("approved", oc(approverLog))
	})

	l.step("a custom pool drains and reboots its node, and only that", func(l testLab) {
		bootIDs := oc("get node %s %s -o jsonpath={..bootID}", workers[0], workers[1])
		before := strings.Fields(l.must(bootIDs...))
		l.apply(fmt.Sprintf(serverPod, 9, node, tools.DaemonImage))
		l.must(oc("wait --for=condition=Ready pod/server-9 --timeout=2m")...)
		l.apply(customPool)
		l.must(oc("label node %s node-role.kubernetes.io/canary=", node)...)
		l.comesToShow("rendered-canary-", annotation(node, "currentConfig"))
		const readyAndUpdated = `jsonpath={.status.readyMachineCount} {.status.conditions[?(@.type=="Updated")].status}`
		l.comesToShow("1 True", append(oc("get mcp canary -o"), readyAndUpdated))
		l.shows("hello world", onHost(node, "cat /etc/canary"))
		l.shows("NotFound", oc("get pod server-9"))
		if after := strings.Fields(l.must(bootIDs...)); after[0] == before[0] || after[1] != before[1] {
			l.Errorf("boot IDs went from %v to %v", before, after)
		}
	})

	l.step("the API server restarts, and has logged what was done", func(l testLab) {
		l.must("restart-api", "--down", "1s")
		l.shows(node, oc("get nodes"))
		l.shows(`"username":"system:admin"`, []string{"audit-log"})
	})
}

func TestFaultsShowAndHeal(t *testing.T) {
	t.Parallel()
	l := newLab(t, "faults")
	l.must("up", "--platform", "aws", "--fault", "worker-service-route-drop")
	workers := l.workers()
	master := l.must(oc("get nodes -l node-role.kubernetes.io/master -o jsonpath={..metadata.name}")...)

	// The fault that the lab came up with is no step, as every step needs it cleared.
	l.shows("exit status 28", onHost(workers[0], callAPIService))
	l.shows("403", onHost(master, callAPIService))
	l.must("fault", "clear", "worker-service-route-drop")
	l.shows("403", onHost(workers[0], callAPIService))

	// One new host meets each of these in turn.
	l.step("faults of a join", func(l testLab) {
		for _, name := range []string{"kubelet-disabled", "csr-never-approved", "csr-never-signed", "machine-omits-public-dns"} {
			l.must("fault", "set", name)
		}
		l.must(oc("delete csr --all")...)
		set := strings.Fields(l.must(oc("-n openshift-machine-api get machinesets -o name")...))[0]
		const addPublicWorker = `{"spec":{"replicas":2,"template":{"spec":{"providerSpec":{"value":{"publicIp":true}}}}}}`
		l.must(oc("-n openshift-machine-api patch %s --type merge -p %s", set, addPublicWorker)...)
		node := l.secondHostOf(set)

		l.comesToShow("Reached target multi-user", []string{"console", node})
		l.shows("disabled", onHost(node, "systemctl is-enabled kubelet"))
		l.shows("inactive", onHost(node, "systemctl is-active kubelet"))
		l.must("fault", "clear", "kubelet-disabled")

		l.comesToShow("as the flow is disabled", oc(approverLog))
		l.comesToShow("system:anonymous", onHost(node, "journalctl -u kubelet"))
		l.must("fault", "clear", "csr-never-approved")

		l.comesToShow("Approved", oc("get csr"))
		l.shows("certificate:.", oc("get csr -o jsonpath=certificate:{..certificate}."))
		l.must("fault", "clear", "csr-never-signed")

		l.comesToShow("not in machine names", oc(approverLog))
		l.must(oc("wait --for=condition=Ready node/%s --timeout=2m", node)...)
		debug := oc("debug node/%s --image %s -- uname", node, tools.DaemonImage)
		l.shows("tls: internal error", debug)
		l.must("fault", "clear", "machine-omits-public-dns")
		l.comesToShow("Linux", debug)
	})

	l.step("wrong user data stops a boot", func(l testLab) {
		l.must(oc("-n openshift-machine-api create secret generic cut-short --from-literal=userData={\"ignition\":")...)
		set := strings.Fields(l.must(oc("-n openshift-machine-api get machinesets -o name")...))[1]
		const addWorker = `{"spec":{"replicas":2,"template":{"spec":{"providerSpec":{"value":{"userDataSecret":{"name":"cut-short"}}}}}}}`
		l.must(oc("-n openshift-machine-api patch %s --type merge -p %s", set, addWorker)...)
		node := l.secondHostOf(set)
		l.comesToShow("Ignition failed: config is not valid", []string{"console", node})
		if console := l.must("console", node); strings.Contains(console, "Reached target") {
			l.Errorf("the host went on booting:\n%s", console)
		}
	})

	l.step("faults of a Node's deletion", func(l testLab) {
		node, survivor := workers[0], workers[1]
		l.must("fault", "set", "mcd-no-disk-fallback")
		l.must("fault", "set", "node-delete-breaks-survivors")
		l.shows("403", onHost(survivor, callAPIService))
		l.must(oc("delete node %s", node)...)
		l.comesToShow("exit status 28", onHost(survivor, callAPIService))
		l.must("fault", "clear", "node-delete-breaks-survivors")
		l.shows("403", onHost(survivor, callAPIService))

		// Restarted before its pods are collected, the node keeps its old daemon, which never looks at the disk.
		l.must(onHost(node, "systemctl restart kubelet")...)
		l.comesToShow("currentConfig annotation not found", annotation(node, "reason"))
		l.must(oc("-n openshift-machine-config-operator delete pod --field-selector spec.nodeName=%s", node)...)
		l.comesToShow("failed to read initial annotations", annotation(node, "reason"))
		l.must("fault", "clear", "mcd-no-disk-fallback")
		l.comesToShow("Done", annotation(node, "state"))
	})
}

// secondHostOf waits until a MachineSet on AWS has a second instance, and returns its host's name.
func (l testLab) secondHostOf(set string) string {
	l.Helper()
	const nameOfSecond = `jsonpath={.items[1].status.addresses[?(@.type=="InternalDNS")].address}`
	get := oc("-n openshift-machine-api get machines -l machine.openshift.io/cluster-api-machineset=%s "+
		"--sort-by=.metadata.creationTimestamp -o %s", path.Base(set), nameOfSecond)
	l.comesToShow(".compute.internal", get)
	return strings.Fields(l.must(get...))[0]
}

const serverPod = `
apiVersion: v1
kind: Pod
metadata: {name: server-%[1]d, labels: {app: server-%[1]d}}
spec:
  nodeName: %s
  terminationGracePeriodSeconds: 0
  containers:
  - name: server
    image: %s
    command: [chroot, /host, systemd-socket-activate, --listen=8080, --accept, --inetd, echo, server-%[1]d]
    volumeMounts: [{name: host, mountPath: /host}]
  volumes: [{name: host, hostPath: {path: /}}]
`

const restrictedPod = `
apiVersion: v1
kind: Pod
metadata: {namespace: web, name: client}
spec:
  nodeName: %s
  terminationGracePeriodSeconds: 0
  securityContext: {seccompProfile: {type: RuntimeDefault}}
  containers: [{name: client, image: %s, command: [sleep, infinity]}]
`

const customPool = `
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {name: 99-canary, labels: {machineconfiguration.openshift.io/role: canary}}
spec:
  config:
    ignition: {version: 3.2.0}
    storage: {files: [{path: /etc/canary, contents: {source: "data:,hello%20world"}}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: canary}
spec:
  nodeSelector: {matchLabels: {node-role.kubernetes.io/canary: ""}}
  machineConfigSelector:
    matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker, canary]}]
`
