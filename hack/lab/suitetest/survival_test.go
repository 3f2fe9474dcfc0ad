package suitetest

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// joined is printed once a new worker is there to be left behind.
const joined = "ok   ready"

func TestKilledRuns(t *testing.T) {
	onLab(t, "aws", func(l lab) {
		l.makeLivedIn()
		k := l.killer()

		l.step("a deleted Node comes back with no cleanup at all", func(l lab) {
			l.awaitFit("node-reregister")
			worker, before := l.workers()[0], l.snapshot()
			old := l.sh("oc get node %s -o jsonpath={.metadata.uid}", worker)
			if _, killed := k.run(l.disrupt("node-reregister", "--node", worker), func(_ int, write string) bool {
				return write == "DELETE /api/v1/nodes/"+worker
			}); !killed {
				l.Fatal("the Node was never deleted")
			}
			l.until(func() error {
				node, err := l.kube.CoreV1().Nodes().Get(l.Context(), worker, metav1.GetOptions{})
				if err == nil && (string(node.UID) == old || !strings.Contains(describeNode(*node), "ready=true")) {
					err = errors.New(describeNode(*node))
				}
				return err
			})

			l.disrupt("machineset-scale").wait().is(11, "an earlier run left changes", "borrowed worker "+worker, "nodelife cleanup")
			l.nodelife("run").wait().is(0, "only harmless scenarios can run", "whether "+worker+" is healthy")
			l.nodelife("cleanup", "--dry-run").wait().is(0, "would undo: paused MachineHealthCheck workers")
			l.nodelife("cleanup").wait().is(0, "the cluster is clean")
			l.unchanged(before)
			l.nodelife("cleanup").wait().is(0, "nothing to clean up")
		})

		l.step("a sample of kill points", func(l lab) { l.sample(k, "machineset-scale", 2, 6) })

		l.longStep("look-alikes survive cleanup", func(l lab) {
			l.awaitFit("machineset-scale")
			// The run dies with its MachineSet in the ledger and not yet made; a stranger then takes the name.
			k.run(l.disrupt("machineset-scale"), func(_ int, write string) bool { return strings.HasPrefix(write, "PUT") })
			name := l.sh(`oc -n default get configmap nodelife-ledger -o jsonpath='{.data.*}' | grep -o 'nodelife-[a-z0-9]*-[a-z0-9]*'`)
			source := l.sh("oc -n openshift-machine-api get machinesets -o jsonpath={.items[0].metadata.name}")
			l.apply(renamedCopy(l.sh(machineAPI+"get machineset %s -o yaml", source), source, name))
			// The next step must not meet its Machine on the way out.
			l.Cleanup(func() { l.sh(machineAPI+"delete machineset %s --cascade=foreground --timeout=5m", name) })
			l.apply("{apiVersion: v1, kind: Namespace, metadata: {name: nodelife-zzzzz, labels: {nodelife.github.io/run: zzzzz}}}")
			l.sh("oc -n openshift-machine-api wait machineset/%s --for=jsonpath={.status.readyReplicas}=1 --timeout=2m", name)
			instances := l.sh("nodelife-lab inventory")

			l.nodelife("cleanup").wait().is(0)
			l.sh("oc get namespace nodelife-zzzzz; oc -n openshift-machine-api get machineset %s", name)
			if after := l.sh("nodelife-lab inventory"); after != instances || !strings.Contains(after, name) {
				l.Fatalf("the cloud had:\n%s\nand has:\n%s", instances, after)
			}
		})
	})
}

func TestSignals(t *testing.T) {
	onLab(t, "aws", func(l lab) {
		// Under nohup the suite would inherit an ignored SIGHUP, and honour that. A caught one is not inherited.
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		l.Cleanup(func() { signal.Stop(hangups) })

		before := l.snapshot()
		interrupted := func(l lab, end ended) {
			l.Helper()
			result := end.is(130).result()
			if result.Verdict != "interrupted" || result.Scenarios[0].Result != "interrupted" || len(result.Leftovers) > 0 {
				l.Errorf("result.json has %+v", result)
			}
			l.unchanged(before)
		}
		for name, signals := range map[string][]os.Signal{
			"SIGINT":       {syscall.SIGINT},
			"SIGTERM":      {syscall.SIGTERM},
			"SIGHUP":       {syscall.SIGHUP},
			"Prow's abort": {syscall.SIGINT, syscall.SIGTERM},
		} {
			if !long() && len(signals) == 1 {
				continue // Prow's abort stands for them all.
			}
			l.step(name, func(l lab) {
				l.awaitFit("machineset-scale")
				interrupted(l, l.disrupt("machineset-scale", "--settle=5m").reach("ok   instance").signal(signals...).wait())
			})
		}

		l.longStep("a closed pipe", func(l lab) {
			l.awaitFit("machineset-scale")
			run := l.disrupt("machineset-scale", "--settle=5m")
			run.cmd.Stdout = nil
			pipe, err := run.cmd.StdoutPipe()
			l.check(err)
			run.start()
			for lines := bufio.NewScanner(pipe); lines.Scan() && !strings.Contains(lines.Text(), "ok   instance"); {
				continue
			}
			l.check(pipe.Close())
			interrupted(l, run.wait())
		})

		l.step("a later Ctrl-C abandons cleanup", func(l lab) {
			l.awaitFit("machineset-scale")
			run := l.disrupt("machineset-scale", "--settle=5m").reach(joined)
			machine := l.sh("oc -n openshift-machine-api get machines -l nodelife.github.io/run -o name")
			hooks := func(value string) {
				l.sh(machineAPI+`patch %s --type=merge -p '{"spec":{"lifecycleHooks":{"preTerminate":%s}}}'`, machine, value)
			}
			hooks(`[{"name":"hold","owner":"someone"}]`)
			run.signal(syscall.SIGINT).reach("cleaning up: MachineSet")
			if soFar := (ended{lab: l, artifacts: run.artifacts}).result(); soFar.Verdict != "interrupted" || len(soFar.Leftovers) == 0 {
				l.Errorf("during cleanup, result.json has %+v", soFar)
			}
			l.nodelife("cleanup").wait().is(11, "another nodelife is using this cluster", fmt.Sprint("pid ", run.cmd.Process.Pid))
			time.Sleep(2 * time.Second)
			end := run.signal(syscall.SIGINT).wait().is(130, "to remove it all, run: nodelife cleanup")
			if left := end.result().Leftovers; len(left) != 2 {
				l.Errorf("leftovers are %q", left)
			}

			l.nodelife("cleanup", "--timeout=removed=8s").wait().is(12, "left in the cluster", "MachineSet nodelife-")
			hooks("null")
			l.nodelife("cleanup").wait().is(0)
			l.unchanged(before)
		})
	})
}
