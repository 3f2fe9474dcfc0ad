package dump

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
)

func TestADumpSaysWhyClusterAPIsMachineHasNoInstance(t *testing.T) {
	const (
		own         = root + "namespaces/openshift-cluster-api/"
		awsMachines = "infrastructure.cluster.x-k8s.io/awsmachines/a.yaml"
	)
	machine, atProvider := clustertest.ClusterAPI("out-of-quota"), clustertest.ClusterAPI("out-of-quota-at-provider")
	guests := atProvider.DeepCopy()
	guests.SetNamespace("clusters-guest")
	for name, test := range map[string]struct {
		dump files
		says string
	}{
		"must-gather": {
			mustGather(2).with(files{own + "cluster.x-k8s.io/machines/a.yaml": asYAML(machine), own + awsMachines: asYAML(atProvider)}),
			"VcpuLimitExceeded",
		},
		"oc get":             {gatherExtra().with(files{"capi.json": asJSON(listOf(machine, atProvider))}), "VcpuLimitExceeded"},
		"a guest's namesake": {gatherExtra().with(files{"capi.json": asJSON(listOf(machine, guests))}), "0 of 2 completed"},
	} {
		t.Run(name, func(t *testing.T) {
			read := must(Read(t.Context(), test.dump.directory(t))).ByAuthority()
			NewWithT(t).Expect(read.Cluster.Machines).To(
				HaveKeyWithValue(machine.GetName(), HaveField("Status.ErrorMessage", HaveValue(ContainSubstring(test.says)))))
		})
	}
}

func TestAMustGatherGivesClusterAPIsEventsAndLogs(t *testing.T) {
	const own = root + "namespaces/openshift-cluster-api/"
	event := &corev1.Event{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"}, ObjectMeta: metav1.ObjectMeta{Name: "a"},
		InvolvedObject: corev1.ObjectReference{Kind: "Machine", Name: "worker-a"}, Type: corev1.EventTypeWarning, Reason: "FailedDrainNode",
	}
	read := must(Read(t.Context(), mustGather(2).with(files{
		own + "core/events.yaml": asYAML(listOf(event)),
		own + "pods/capa-controller-manager-5d8f-x2x/manager/manager/logs/current.log": "2025-03-04T12:00:00Z unable to create instance\n",
	}).directory(t)))
	g := NewWithT(t)
	g.Expect(read.Events).To(HaveKeyWithValue("worker-a", ConsistOf(HaveField("Text", HavePrefix("FailedDrainNode")))))
	g.Expect(read.Logs).To(ConsistOf(HaveField("Lines", ConsistOf(HaveField("Text", "unable to create instance")))))
}
