package scenarios

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The size of the burst is --max-extra-workers, up to ten.
var machineSetBurst = scenario.Scenario{
	ID:        "machineset-burst",
	Claim:     "several workers join at once and leave at once, and no operator degrades",
	Owner:     scenario.CloudCompute,
	Impact:    scenario.AddsNode,
	OnRequest: true,
	FailsAt:   append(check.HealthyStages(), stage.Drain, stage.Removed),
	Workers:   scenario.Workers{From: scenario.NewMachine, AtOnce: 2, UpTo: 10},
	Takes:     18 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("scaling a clone of a MachineSet up by several at once")
		before, err := nodeOperators(ctx, env.Dynamic())
		env.Must("read the ClusterOperators", err)
		set := env.CloneMachineSet(ctx)
		workers, err := set.ScaleUpBy(ctx, env.MaxWorkers())
		Expect(err).To(Succeed())
		for _, worker := range workers {
			Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())
			Expect(worker.AwaitApprovals(ctx)).To(Succeed())
		}
		Expect(env.Await(ctx, state.Named(set.Name()), neverDegraded(stage.Ready, "joined", before))).To(Succeed())

		env.By("scaling it to zero at once")
		Expect(set.RemoveAll(ctx)).To(Succeed())
		env.Triggered("%d workers of MachineSet %s joined together and left together", len(workers), set.Name())
		Expect(env.Settle(ctx, state.Named(set.Name()), neverDegraded(stage.Removed, "left", before))).To(Succeed())
	},
}

// operatorsOfNodes take part in a node's join, or run a pod on every node. What befalls any other is not the burst's doing.
var operatorsOfNodes = []string{
	"cloud-controller-manager", "cluster-autoscaler", "dns", "machine-api", "machine-approver", "machine-config", "network", "node-tuning", "storage",
}

// degradedConditions holds the Degraded condition of operators, by their names.
type degradedConditions map[string]configv1.ClusterOperatorStatusCondition

func nodeOperators(ctx context.Context, client dynamic.Interface) (degradedConditions, error) {
	var operators configv1.ClusterOperatorList
	list, err := client.Resource(configv1.GroupVersion.WithResource("clusteroperators")).List(ctx, metav1.ListOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &operators)
	}
	conditions := degradedConditions{}
	for _, operator := range operators.Items {
		for _, condition := range operator.Status.Conditions {
			if condition.Type == configv1.OperatorDegraded && slices.Contains(operatorsOfNodes, operator.Name) {
				conditions[operator.Name] = condition
			}
		}
	}
	return conditions, err
}

// neverDegraded holds if no operator that was well before has been Degraded since, however briefly.
func neverDegraded(at stage.Stage, did string, before degradedConditions) check.Check {
	read := func(ctx context.Context, access check.Access, _ state.Host) (degradedConditions, error) {
		return nodeOperators(ctx, access.Dynamic)
	}
	return check.Polled(at, "operators", read, func(_ state.Host, now degradedConditions) check.Verdict {
		var details []string
		for _, name := range slices.Sorted(maps.Keys(now)) {
			switch was, is := before[name], now[name]; {
			case was.Status != configv1.ConditionFalse:
			case is.Status == configv1.ConditionTrue:
				details = append(details, fmt.Sprintf("%s is Degraded: %s: %s", name, is.Reason, is.Message))
			case !is.LastTransitionTime.Equal(&was.LastTransitionTime):
				details = append(details, fmt.Sprintf("%s was Degraded until %s", name, is.LastTransitionTime.UTC().Format(time.RFC3339)))
			}
		}
		if len(details) > 0 {
			return check.Unmet(check.Terminal, "an operator became Degraded while several workers "+did, details...)
		}
		return silent
	})
}
