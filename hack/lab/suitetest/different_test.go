package suitetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// egressPrefix starts each of the lab's egress IPs.
const egressPrefix = "198.51.100."

func TestHealthyAndDifferent(t *testing.T) {
	t.Parallel()
	t.Run("egress", func(t *testing.T) { onLongLab(t, "aws", egressIPsMove) })
	t.Run("image", func(t *testing.T) { onLongLab(t, "aws", imageMode) })
	t.Run("no provider IDs", func(t *testing.T) { onLongLab(t, "vsphere-upi", withoutProviderIDs) })
}

// untilPrints waits until a shell line prints some text, or no longer does.
func (l lab) untilPrints(present bool, text, line string) {
	l.Helper()
	l.until(func() error {
		if output := l.sh("%s", line); strings.Contains(output, text) != present {
			return fmt.Errorf("%s: %s", line, output)
		}
		return nil
	})
}

// ranAndPassed checks that a run's one scenario passed, which a skipped one has not.
func ranAndPassed(run *process) {
	run.lab.Helper()
	if end := run.wait().is(0); end.result().Scenarios[0].Result != "passed" {
		run.lab.Fatal(end.output)
	}
}

func egressIPsMove(l lab) {
	worker := l.workers()[0]
	nodeAddresses := "oc get node " + worker + " -o jsonpath='{.status.addresses}'"
	machineAddresses := machineAPI + "get machine " + l.machineOf(worker) + " -o jsonpath='{.status.addresses}'"

	// The Node learns of the address first, so the approver refuses the kubelet's request for it.
	l.fault("machine-resyncs-slowly")
	l.fault("egress-ips")
	l.untilPrints(true, egressPrefix, nodeAddresses)
	l.untilPrints(true, "Pending", "oc get csr")
	const timeout = 20 * time.Second // It also bounds the start of a probe's pod.
	time.Sleep(timeout)
	l.nodelife("run", "cluster-audit", fmt.Sprint("--timeout=serving-csr=", timeout)).wait().is(0, "secondary address")
	l.sh("nodelife-lab fault clear machine-resyncs-slowly")
	l.untilPrints(true, egressPrefix, machineAddresses)
	l.untilPrints(false, "Pending", "oc get csr")

	// The Machine learns first that it has left. The Node lags for longer than the stage's budget.
	const budget = 15 * time.Second
	l.fault("node-resyncs-slowly")
	run := l.disrupt("node-reboot", "--node", worker, fmt.Sprint("--timeout=serving-csr=", budget)).reach("came back with")
	l.untilPrints(false, egressPrefix, machineAddresses)
	time.Sleep(2 * budget)
	if addresses := l.sh("%s", nodeAddresses); !strings.Contains(addresses, egressPrefix) {
		l.Fatalf("the Node did not lag: %s", addresses)
	}
	l.sh("nodelife-lab fault clear node-resyncs-slowly")
	ranAndPassed(run)
}

func imageMode(l lab) {
	const poolSays = "oc get machineconfigpool worker -o jsonpath='{.status.conditions[*].message}'"
	l.fault("image-build-running")
	l.fault("image-mode")
	l.untilPrints(true, "OS image build", poolSays)
	l.disrupt("machineset-scale").wait().is(11, "building an image")
	l.nodelife("audit").wait().is(0, "image is being built")

	l.sh("nodelife-lab fault clear image-build-running")
	l.untilPrints(true, "waiting for nodes to apply OS image", poolSays)
	l.disrupt("machineset-scale").wait().is(11, "rolling out an image")
	l.until(func() error {
		l.nodelife("audit").wait().is(0)
		if says := l.sh(poolSays); !strings.Contains(says, "updated with") {
			return errors.New(says)
		}
		return nil
	})

	// Its witness pod would not survive a drain and reboot that came after the worker was handed over.
	ranAndPassed(l.disrupt("kubelet-restart"))

	l.nodelife("plan", "machine-config-rollout").wait().is(0, "skipped: the worker pool is in image mode")
	l.isDocumentedAs("aws --fault image-mode")

	l.awaitFit("machineset-scale")
	l.fault("mcc-withholds-image")
	failed := l.disrupt("machineset-scale", "--timeout=machine-config=20s").wait().failedAt("machine-config")
	if !strings.Contains(failed.Message, "image is not its pool's") {
		l.Error(failed.Message)
	}
}

// withoutProviderIDs leaves the Nodes as the assisted installer does. A providerID cannot be unset, so each Node is made anew.
func withoutProviderIDs(l lab) {
	nodes := l.kube.CoreV1().Nodes()
	list, err := nodes.List(l.Context(), metav1.ListOptions{})
	l.check(err)
	for i, node := range list.Items {
		l.check(nodes.Delete(l.Context(), node.Name, metav1.DeleteOptions{}))
		node.ResourceVersion, node.UID, node.Spec.ProviderID = "", "", ""
		_, err := nodes.Create(l.Context(), &node, metav1.CreateOptions{})
		l.check(err)
		if i == 0 { // While the others have theirs, the lack of one is a finding.
			time.Sleep(3 * time.Second)
			l.nodelife("audit", "--timeout=cloud-provider=1s").wait().is(10, "no providerID")
		}
	}
	time.Sleep(3 * time.Second)
	l.nodelife("run", "cluster-audit", "--timeout=cloud-provider=1s").wait().is(0, "not connected to vCenter")
	l.nodelife("plan", "-o=wide").wait().
		is(0, "node-reregister: skipped: no Node has a providerID", "vsphere-upi-worker: skipped: no Node has a providerID")
	ranAndPassed(l.disrupt("kubelet-restart", "--node", l.workers()[0]))
}
