package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// With no Node to look at, the autoscaler goes by the capacity that the provider writes on the MachineSet, and by its template.
var autoscaleFromZero = scenario.Scenario{
	ID:        "autoscale-from-zero",
	Claim:     "a pending pod has the autoscaler add a worker to an empty MachineSet, and the worker goes after the pod",
	Owner:     scenario.CloudCompute,
	Impact:    scenario.AddsNode,
	OnRequest: true,
	FailsAt:   append(check.HealthyStages(), stage.Removed),
	Workers:   scenario.AddsOne(scenario.NewMachine),
	Needs: []scenario.Need{scenario.MachineAPI("the scenario's MachineAutoscaler is for a set of the Machine API"), {
		Name:      "autoscaler",
		Effect:    "creates a MachineAutoscaler for the clone, and a ClusterAutoscaler if the cluster has none",
		Platforms: []string{"aws", "azure", "vsphere"},
		// No provider can tell the size of a physical host that it has not picked yet.
		Capable: func(c *scenario.Cluster) bool { return !c.Traits().Physical },
		Permissions: []scenario.Permission{
			{Verbs: "create,delete", Resource: "clusterautoscalers.autoscaling.openshift.io"},
			{Verbs: "create,delete", Resource: "machineautoscalers.autoscaling.openshift.io", Namespace: state.MachineNamespace},
		},
		Check: func(ctx context.Context, c *scenario.Cluster) error {
			_, err := usableAutoscaler(ctx, c)
			return err
		},
	}},
	Takes: 30 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("putting an empty clone of a MachineSet under the autoscaler")
		set := env.CloneMachineSet(ctx)
		object := set.Object(ctx)
		env.Patch(ctx, object, func() { object.Spec.Template.Spec.Labels[autoscaledLabel] = set.Name() })
		set.LeaveToAutoscaler()
		settings, err := usableAutoscaler(ctx, env.Cluster)
		env.Must("use the cluster's autoscaler", err)
		if !settings.theirs {
			createForAutoscaling(ctx, env, ownClusterAutoscaler())
		}
		createForAutoscaling(ctx, env, machineAutoscalerOf(set.Name()))

		env.By("creating a pod that fits only the clone's workers, and following its worker until it is healthy")
		pod := env.NewPod(ctx, "pending", "trap 'exit 0' TERM; sleep 86400 & wait")
		pod.Spec.NodeSelector = map[string]string{autoscaledLabel: set.Name()}
		for _, taint := range object.Spec.Template.Spec.Taints {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists})
		}
		env.Create(ctx, pod)
		env.Triggered("pod %s is pending, and MachineSet %s may grow from zero", pod.Name, set.Name())
		Expect(env.Await(ctx, state.Named(set.Name()), scaledUp(set.Name(), pod, settings))).To(Succeed())
		worker, err := set.Replacement(ctx)
		Expect(err).To(Succeed())
		Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())
		Expect(worker.Await(ctx, hasItsPod(pod))).To(Succeed())
		if why := settings.whyNoScaleDown(); why != "" {
			env.Unchecked(stage.Removed, "whether the autoscaler removes the worker again", why)
			return
		}

		env.By("deleting the pod, and following the worker until it has gone")
		worker.ExpectRemoval(ctx)
		env.Delete(ctx, pod)
		due := env.Now().Add(settings.scaleDownTakes())
		Expect(worker.Await(ctx, patientUntil(due, scaledDown(worker.Machine().Name, settings)))).To(Succeed())
		Expect(worker.AwaitRemoved(ctx)).To(Succeed())
	},
}

const autoscaledLabel = state.Domain + "/autoscaled"

func createForAutoscaling(ctx context.Context, env *scenario.Env, object state.Object) {
	env.Create(ctx, object)
	env.AssumeUnchanged(object, stage.Instance, stage.Removed)
}

// growth is how far a MachineSet has got towards its first worker.
type growth struct {
	Replicas             int64
	HasCapacity, PodGone bool
}

func scaledUp(set string, pod *corev1.Pod, settings autoscalerSettings) check.Check {
	read := func(ctx context.Context, access check.Access, host state.Host) (growth, error) {
		sets := access.Dynamic.Resource(machinev1.GroupVersion.WithResource("machinesets")).Namespace(state.MachineNamespace)
		object, err := sets.Get(ctx, set, metav1.GetOptions{})
		if err != nil {
			return growth{}, fmt.Errorf("reading MachineSet %s: %w", set, err)
		}
		replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
		annotations := object.GetAnnotations()
		hasCapacity := cmp.Or(annotations["machine.openshift.io/vCPU"], annotations["capacity.cluster-autoscaler.kubernetes.io/cpu"]) != ""
		now, err := podNow(pod)(ctx, access, host)
		return growth{replicas, hasCapacity, now == nil}, err
	}
	return check.Polled(stage.Instance, "growth", read, func(_ state.Host, seen growth) check.Verdict {
		switch {
		case seen.Replicas > 0:
			return silent
		case seen.PodGone:
			return podRemovedByOthers.CouldNotTest(check.Terminal, "pod "+pod.Name)
		case !seen.HasCapacity:
			return check.NewFault("capacity-not-reported",
				"the provider has not told the autoscaler the capacity of the MachineSet's workers").
				Unmet(check.Waiting, "MachineSet "+set+" lacks the annotation machine.openshift.io/vCPU")
		case len(settings.ResourceLimits) > 0:
			return check.NewFault("autoscaler-may-be-at-limit",
				"the autoscaler has added no worker, and may have reached its resourceLimits").
				CouldNotTest(check.Waiting, "MachineSet "+set)
		}
		return check.NewFault("autoscaler-added-no-worker", "the autoscaler has not added a worker for a pending pod").
			Unmet(check.Waiting, "MachineSet "+set, "pod "+pod.Name)
	})
}

func hasItsPod(pending *corev1.Pod) check.Check {
	return check.Polled(stage.Workload, "pending", podNow(pending), func(_ state.Host, pod *corev1.Pod) check.Verdict {
		switch {
		case pod == nil:
			return podRemovedByOthers.CouldNotTest(check.Terminal, "pod "+pending.Name)
		case pod.Status.Phase != corev1.PodRunning:
			return check.NewFault("pending-pod-not-running", "the pod that the worker was added for is not running").
				Unmet(check.Waiting, fmt.Sprintf("pod %s is %s", pod.Name, pod.Status.Phase))
		}
		return check.Met()
	})
}

func scaledDown(machine string, settings autoscalerSettings) check.Check {
	return check.Check{Stage: stage.Removed, Judge: func(host state.Host) check.Verdict {
		switch {
		case isLeaving(host.Cluster.Machines[machine]):
			return silent
		case settings.theirs:
			return check.NewFault("autoscaler-may-be-cooling-down",
				"the cluster's own autoscaler has kept the empty worker, as it may after scaling any other MachineSet").
				CouldNotTest(check.Waiting)
		}
		return check.NewFault("autoscaler-kept-idle-worker", "the autoscaler has not removed a worker that nothing needs").
			Unmet(check.Waiting, "Machine "+machine)
	}}
}
