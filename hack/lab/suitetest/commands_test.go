package suitetest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// writes lists every change that nodelife has asked the API server for, access reviews aside.
func (l lab) writes() []string {
	l.Helper()
	var writes []string
	for line := range strings.Lines(l.sh("nodelife-lab audit-log")) {
		var event struct{ Verb, RequestURI, UserAgent string }
		l.check(json.Unmarshal([]byte(line), &event))
		if strings.HasPrefix(event.UserAgent, "nodelife/") && !slices.Contains([]string{"get", "list", "watch"}, event.Verb) &&
			!strings.HasSuffix(event.RequestURI, "/selfsubjectaccessreviews") {
			writes = append(writes, event.Verb+" "+event.RequestURI)
		}
	}
	return writes
}

const ginkgoCommand = "github.com/onsi/ginkgo/v2/ginkgo"

// fetchModules gets what entryPoints builds with, as the lab has no route out.
func fetchModules(t *testing.T) {
	for _, packages := range [][]string{{ginkgoCommand}, {"-test", "./e2e", "./framework/node"}} {
		cmd := exec.CommandContext(t.Context(), "go", append([]string{"-C", checkout, "list", "-deps"}, packages...)...)
		cmd.Stderr = t.Output()
		if cmd.Run() != nil {
			t.Fatalf("cannot fetch the modules of %s", packages)
		}
	}
}

func TestCommands(t *testing.T) {
	if os.Getenv(insideVariable) == "" {
		labProgram(t)
		fetchModules(t)
	}
	onLab(t, "aws", func(l lab) {
		l.step("plan changes nothing", func(l lab) {
			l.awaitFit("node-reregister")
			earlier := len(l.writes())
			plan := l.nodelife("plan", "-o=wide").wait().is(0, "platform  AWS", "-lab")
			plan.is(0, "node-reregister: runs with --allow-disruption", "clones of MachineSet", "baremetal-worker: skipped")
			l.nodelife("cleanup", "--dry-run").wait().is(0, "nothing to clean up")
			if writes := l.writes()[earlier:]; len(writes) > 0 {
				l.Fatalf("the audit log shows %q", writes)
			}
			l.nodelife("run", "host-network-api").wait().is(0)
			if len(l.writes()) == earlier {
				l.Fatal("the audit log does not show a run's writes either")
			}
		})
		l.step("refused clusters", refusedClusters)
		l.step("kubeconfigs", kubeconfigs)
		l.step("entry points", entryPoints)
		l.step("a pod that never ran is not a regression", func(l lab) {
			run := l.nodelife("run", "host-network-api", "--image=lab.invalid/absent:1", "--timeout=service-network=30s")
			run.wait().is(11, "the probe pod never ran", "--image")
		})
		l.longStep("verifying a fix", verifying)
		l.step("keeping a failure for inspection", keepOnFailure)
	})
}

func refusedClusters(l lab) {
	status := func(object, patch string) string {
		return fmt.Sprintf("oc patch %s --subresource=status --type=json -p '[%s]'", object, patch)
	}
	topology := func(mode string) string {
		return status("infrastructure cluster", `{"op":"replace","path":"/status/controlPlaneTopology","value":"`+mode+`"}`)
	}
	workers := l.workers()
	master := l.sh("oc get nodes -l node-role.kubernetes.io/master -o jsonpath={.items[0].metadata.name}")
	taintOther := "oc adm taint node " + workers[1] + " "
	conditions := func(list string) string {
		return status("clusterversion version", `{"op":"replace","path":"/status/conditions","value":`+list+`}`)
	}
	const upgrading = `[{"type":"Progressing","status":"True","lastTransitionTime":"2020-01-01T00:00:00Z"}]`
	settled := l.sh("oc get clusterversion version -o jsonpath={.status.conditions}")
	writes := len(l.writes())
	for _, c := range []struct{ want, make, unmake, node string }{
		{"control plane is hosted", topology("External"), topology("HighlyAvailable"), ""},
		{"managed service", "oc create namespace openshift-backplane", "oc delete namespace openshift-backplane", ""},
		{"it is upgrading", conditions(upgrading), conditions(settled), ""},
		{"pool is paused", pausePool, resumePool, ""},
		{"is a control-plane node", "true", "true", master},
		{"did you mean", "true", "true", workers[0] + "x"},
		{"is the last worker", taintOther + "a=b:NoSchedule", taintOther + "a-", workers[0]},
	} {
		l.step(c.want, func(l lab) {
			l.awaitFit("node-reregister")
			l.sh("%s", c.make)
			defer l.sh("%s", c.unmake)
			l.disrupt("node-reregister", "--node="+c.node).wait().is(11, c.want)
			l.nodelife("plan", "-o=wide").wait().is(0, "host-network-api: runs")
		})
	}
	for _, write := range l.writes()[writes:] {
		if !strings.Contains(write, "/leases") {
			l.Errorf("a refused run made a change: %s", write)
		}
	}
}

func kubeconfigs(l lab) {
	encode := base64.StdEncoding.EncodeToString
	proxy := l.tunnel(0)
	credential, err := json.Marshal(map[string]any{
		"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
		"status": map[string]string{"clientCertificateData": string(l.config.CertData), "clientKeyData": string(l.config.KeyData)},
	})
	l.check(err)
	const context = "default/api-lab-example-com:6443/kube:admin"
	clusters := l.write("clusters", strings.ReplaceAll(fmt.Sprintf(`clusters:
- {name: lab, cluster: {server: %q, certificate-authority-data: %s, proxy-url: %q}}
contexts:
- {name: %q, context: {cluster: lab, user: plugin}}
- {name: expired, context: {cluster: lab, user: expired}}
- {name: reader, context: {cluster: lab, user: reader}}
current-context: expired
`, l.config.Host, encode(l.config.CAData), proxy.url, context), "\n", "\r\n"))
	l.sh("oc create clusterrole reader --verb=get,list,watch --resource='*.*'")
	l.sh("oc create clusterrolebinding reader --clusterrole=reader --user=reader")
	defer l.sh("oc delete clusterrole,clusterrolebinding reader")
	users := l.write("users", fmt.Sprintf(`users:
- {name: plugin, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: cat, args: [%q], interactiveMode: Never}}}
- {name: expired, user: {token: %sexpired}}
- {name: reader, user: {client-certificate-data: %s, client-key-data: %s, as: reader}}
`, l.write("credential", string(credential)), secretPrefix, encode(l.config.CertData), encode(l.config.KeyData)))
	list := "KUBECONFIG=/nonexistent:" + clusters + ":" + users

	l.nodelife("run").with(list).wait().is(11, "expired", "log in again")
	l.nodelife("plan", "machineset-scale", "--context=reader").with(list).wait().
		is(0, "lacks permissions", "create machinesets.machine.openshift.io in openshift-machine-api")

	// With no cloud credentials either. Logs and exec have no way round the proxy.
	l.awaitFit("machineset-scale")
	connections := proxy.connections.Load()
	end := l.disrupt("machineset-scale", "--context", context).with(list, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=").wait()
	end.is(0, "the provider's side is not checked", "passed, apart from what was not checked")
	if result := end.result(); len(result.Unchecked) != 1 || !slices.Equal(result.Scenarios[0].Unchecked, result.Unchecked) {
		l.Errorf("want the leak check listed as unchecked: %+v", result)
	}
	if made := proxy.connections.Load() - connections; made < 2 {
		l.Errorf("%d connections went through the proxy; exec takes one of its own", made)
	}
}

func entryPoints(l lab) {
	root, err := filepath.Abs(checkout)
	l.check(err)
	kubeconfig, tools := "-e2e.kubeconfig="+os.Getenv("KUBECONFIG"), l.TempDir()
	inCheckout := func(program string, args ...string) ended {
		p := l.command(program, args...).with("GOPROXY=off")
		p.cmd.Dir = root
		return p.wait()
	}
	only := func(end ended, id string) {
		l.Helper()
		if scenarios := end.result().Scenarios; len(scenarios) != 1 || scenarios[0].ID != id || scenarios[0].Result != "passed" {
			l.Errorf("want only %s to have run and passed: %+v", id, scenarios)
		}
	}
	inCheckout("go", "build", "-o", tools, ginkgoCommand).is(0)
	only(inCheckout(tools+"/ginkgo", "--focus=host-network-api", "./e2e", "--", kubeconfig).is(0), "host-network-api")

	inCheckout("go", "test", "-c", "-o", tools, "./e2e").is(0)
	l.command(tools+"/e2e.test", "-test.v").wait().is(0, "SKIP")
	inCheckout(tools+"/ginkgo", "--focus=host-network-api", "./e2e").is(1, "nothing was tested")
	l.command(tools+"/e2e.test", kubeconfig, "-ginkgo.focus=node-reregister").wait().is(1, "--allow-disruption")
	l.command(tools+"/e2e.test", kubeconfig, "-test.timeout=30s").wait().is(1, "-timeout=0")

	kubeconfigOfExample := "-example.kubeconfig=" + os.Getenv("KUBECONFIG")
	inCheckout("go", "test", "-count=1", "./framework/node", "-args", kubeconfigOfExample, "-ginkgo.fail-on-empty").is(0, "ok")

	// The protocol's caller merges both streams, as these processes do.
	for _, c := range [][2]string{{"host-network-api", "passed"}, {"node-reregister", "skipped"}} {
		name := l.sh("nodelife list -o names | grep ' %s:'", c[0])
		end := l.nodelife("run-test", "-n", name, "-o", "jsonl").wait()
		var result struct{ Name, Result string }
		if err := json.Unmarshal([]byte(end.output), &result); err != nil || result.Name != name || result.Result != c[1] {
			l.Errorf("run-test for %s printed %s", c[0], end.output)
		}
	}
}

func verifying(l lab) {
	run := func(l lab) ended {
		return l.nodelife("run", "--bug=https://bugzilla.redhat.com/show_bug.cgi?id=1881660", "--repeat=2").wait()
	}
	l.awaitFit("machineset-scale")
	l.fault("worker-service-route-drop")
	faulted := run(l)
	failure, workers := faulted.failedAt("service-network"), l.workers()
	if failure.Node != workers[0] || !strings.Contains(failure.Message, workers[1]) {
		l.Errorf("want %s named and %s listed: %+v", workers[0], workers[1], failure)
	}
	l.disrupt("machineset-scale").wait().is(11, "could not start from a working service network")
	l.sh("nodelife-lab fault clear worker-service-route-drop")
	healthy := run(l).is(0, "2 of 2 passed")
	again := l.nodelife("run", "--bug=1881660").wait().is(0)

	l.nodelife("verify", faulted.artifacts, healthy.artifacts).wait().is(0, "1881660", "service-network")
	l.nodelife("verify", healthy.artifacts, faulted.artifacts).wait().is(10)
	l.nodelife("verify", healthy.artifacts, again.artifacts).wait().is(10)
}

func keepOnFailure(l lab) {
	l.awaitFit("machineset-public-ip")
	before := l.snapshot()
	l.fault("machine-omits-public-dns")
	end := l.disrupt("machineset-public-ip", "--keep-on-failure").wait()
	end.is(10, "not in machine names", "resembles  bug 1796599", "nodelife cleanup")
	failure := end.failedAt("serving-csr")
	if !slices.ContainsFunc(failure.Evidence, func(file string) bool { return strings.HasSuffix(file, "machine-approver.log") }) {
		l.Errorf("the evidence is %q", failure.Evidence)
	}

	image := l.daemonImage()
	debug := func(node string) string {
		session := l.command("oc", "debug", "node/"+node, "--image", image, "--", "chroot", "/host", "systemctl", "is-enabled", "kubelet")
		return session.wait().output
	}
	if output := debug(failure.Node); !strings.Contains(output, "tls: internal error") {
		l.Errorf("oc debug on the broken node printed %s", output)
	}
	if output := debug(l.workers()[0]); !strings.Contains(output, "enabled\n") {
		l.Errorf("oc debug on a healthy node printed %s", output)
	}

	l.step("a live audit and its dump agree", func(l lab) { auditsAgree(l, failure.Node) })

	// To cleanup on another machine the holder is not known to be dead, so it waits for the lease to expire.
	l.apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: nodelife, namespace: default},
  spec: {holderIdentity: elsewhere}}`)
	l.nodelife("cleanup").wait().is(0, "held by elsewhere", "the cluster is clean")
	l.unchanged(before)
}
