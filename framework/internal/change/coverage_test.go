package change_test

import (
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
)

func TestAHealthCheckIsPausedOnlyIfTheCloneCannotStayOutOfIt(t *testing.T) {
	const role, kind = "machine.openshift.io/cluster-api-machine-role", "machine.openshift.io/cluster-api-machine-type"
	ofCluster := map[string]string{machinev1.MachineClusterIDLabel: "infra"}
	notMaster := []metav1.LabelSelectorRequirement{{Key: role, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"master"}}}
	for name, c := range map[string]struct {
		selector metav1.LabelSelector
		paused   bool
	}{
		"by role":             {selector: metav1.LabelSelector{MatchLabels: map[string]string{role: "worker"}}},
		"by role and type":    {selector: metav1.LabelSelector{MatchLabels: map[string]string{role: "worker", kind: "worker"}}},
		"by an owner's label": {selector: metav1.LabelSelector{MatchLabels: map[string]string{"example.com/heal": "yes"}}},
		"by cluster":          {selector: metav1.LabelSelector{MatchLabels: ofCluster}, paused: true},
		"all but masters":     {selector: metav1.LabelSelector{MatchExpressions: notMaster}, paused: true},
	} {
		t.Run(name, func(t *testing.T) {
			w, source, check := newWorld(t), clustertest.MachineSet("workers", 0), clustertest.HealthCheck("check")
			check.Spec.Selector = c.selector
			w.Add(check)
			clustertest.Edit(w.Server, source, func(set *machinev1.MachineSet) {
				labels := set.Spec.Template.Labels
				labels[role], labels[kind] = "worker", "worker"
				labels["example.com/heal"] = "yes"
				labels[machinev1.MachineClusterIDLabel] = "infra"
			})
			planned, err := w.run.PausesForClone(t.Context(), clustertest.Get(w.Server, source))
			w.Expect(err).To(Succeed())
			machine := w.join(w.clone(), 7)
			w.ClearWrites()
			w.Expect(w.run.PauseHealthChecks(t.Context(), scenario, machine)).To(Succeed())
			if c.paused {
				w.Expect(planned).To(ConsistOf("MachineHealthCheck check"))
				w.Expect(w.Changes()).To(ConsistOf("patch machinehealthchecks check"))
			} else {
				w.Expect(planned).To(BeEmpty())
				w.Expect(w.Changes()).To(BeEmpty())
			}
		})
	}
}

func TestThePausesForABorrowedWorkerAreKnownBeforehand(t *testing.T) {
	g, server, client := open(t,
		clustertest.HealthCheck("machines"), nodeHealthCheck("nodes", "worker"), nodeHealthCheck("masters", "master"))
	g.Expect(client.PausesForBorrowed(t.Context(), statetest.Node(1))).To(ConsistOf("MachineHealthCheck machines", "NodeHealthCheck nodes"))
	g.Expect(server.Writes()).To(BeEmpty())
}
