package machineapi

import (
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

func TestShareSpreadsEveryWorker(t *testing.T) {
	for workers, want := range map[int][2]int{0: {0, 0}, 1: {1, 0}, 2: {1, 1}, 5: {3, 2}} {
		sets := SetsInZones(workers, "", []string{"a", "b"}, func(string) any { return nil })
		providertest.Equal(t, "shares", [2]int{sets[0].Replicas, sets[1].Replicas}, want)
	}
}

func TestAWorkerSetSelectsItsOwnMachinesAndNoHealthCheckDoes(t *testing.T) {
	c := providertest.Client(t)
	providertest.Must(t, Install(t.Context(), c, Layout{InfraID: "x", Workers: []WorkerSet{{Suffix: "worker-a"}, {Suffix: "worker-b"}}}))
	var sets machinev1.MachineSetList
	providertest.Must(t, c.List(t.Context(), &sets))
	selects := func(selector metav1.LabelSelector, set machinev1.MachineSet) bool {
		return labels.SelectorFromSet(selector.MatchLabels).Matches(labels.Set(set.Spec.Template.Labels))
	}
	a, b := sets.Items[0], sets.Items[1]
	providertest.Equal(t, "a selects a", selects(a.Spec.Selector, a), true)
	providertest.Equal(t, "a selects b", selects(a.Spec.Selector, b), false)
	providertest.Equal(t, "the termination handler selects a", selects(terminationHandler().Spec.Selector, a), false)
}
