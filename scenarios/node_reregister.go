package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// A re-created Node has no machine-config annotations; the daemon must rebuild them from disk.
var nodeReregister = scenario.Scenario{
	ID:      "node-reregister",
	Claim:   "a deleted worker rejoins with the machine config it had",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	Tags:    []string{scenario.Core},
	FailsAt: []stage.Stage{stage.Registered, stage.MachineConfig},
	BugSignatures: map[string][]result.Signature{
		"1702626": {{Stage: stage.MachineConfig, Code: "current-config-not-restored", LikelyCode: "no-fallback-to-disk-config"}},
		"1885921": {
			{Stage: stage.MachineConfig, Code: "daemon-degraded", LikelyCode: "desired-config-not-set"},
			{Stage: stage.MachineConfig, Code: "current-config-not-restored", LikelyCode: "desired-config-not-set"},
		},
	},
	Workers:     scenario.SharesOne(scenario.SpareWorker),
	Alone:       scenario.WorkerPool,
	Needs:       []scenario.Need{scenario.SettledPool},
	DeletesNode: true,
	Takes:       18 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("borrowing a settled worker")
		// This is a new Machine if the cluster has a MachineSet, and otherwise one of its own workers, drained.
		// Either way the worker is healthy, and the cluster's health checks for it are paused.
		worker := env.TakeWorker(ctx)
		old := worker.Node()

		env.By("arming a kubelet restart on it")
		// A kubelet registers only when it starts, and nothing can reach a host whose Node is gone.
		worker.RestartKubeletOnceNodeIsGone(ctx)

		env.By("deleting its Node object, and waiting for its pods to be collected and the kubelet to restart")
		worker.DeleteNode(ctx)
		Expect(worker.Await(ctx, check.Of(stage.Instance, stage.Registered)...)).To(Succeed())
		returned := worker.Node()
		env.Triggered("Node %s had UID %s and came back with UID %s", old.Name, old.UID, returned.UID)
		replaceSurvivingDaemon(ctx, env, returned)

		env.By("following the new Node until it is healthy")
		Expect(worker.Settle(ctx, check.Of(
			stage.Instance, stage.Boot, stage.ClientCSR, stage.Registered, // the host runs, and has a Node with a new UID
			stage.CloudProvider,  // the Node is initialised, and has its providerID on a cloud
			stage.MachineLink,    // the Node and its Machine, if it has one, name each other
			stage.Ready,          // the Node is Ready and schedulable
			stage.ServingCSR,     // logs and exec work
			stage.MachineConfig,  // currentConfig and desiredConfig are the pool's, and the state is Done: the bugs show here
			stage.KubeletService, // kubelet.service is enabled and active
			stage.Workload,       // the scheduler places a pod on the node, and the pod runs
			stage.ServiceNetwork, // the host reaches the kubernetes Service
			stage.DNS,            // a pod reaches that Service by name
			stage.Identity,       // the Node has the name and the address that it had
		)...)).To(Succeed())

		env.By("waiting for its pool and the machine-config operator to settle")
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
		if worker.Node().Status.NodeInfo.BootID != old.Status.NodeInfo.BootID {
			env.Observe("the node rebooted on its way back")
		}
		// The suite then removes or restores the worker, and checks that every other node kept the invariants.
	},
}

// replaceSurvivingDaemon deletes a machine-config daemon's pod that is older than the Node,
// since only a new daemon rebuilds the annotations.
func replaceSurvivingDaemon(ctx context.Context, env *scenario.Env, node *corev1.Node) {
	daemons, err := env.Kube().CoreV1().Pods(state.MCONamespace).List(ctx, metav1.ListOptions{
		LabelSelector: "k8s-app=" + state.DaemonName, FieldSelector: "spec.nodeName=" + node.Name,
	})
	env.Must("check that the machine-config daemon was replaced", err)
	for _, daemon := range daemons.Items {
		if daemon.CreationTimestamp.Before(&node.CreationTimestamp) {
			env.Observe("repair: daemon pod %s outlived the Node, so the suite deleted it", daemon.Name)
			env.Delete(ctx, &daemon)
			return
		}
	}
	env.Observe("the old machine-config daemon's pod was collected with the Node")
}
