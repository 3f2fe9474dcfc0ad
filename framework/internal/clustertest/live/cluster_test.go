package live_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/state"
)

// Tests of who did what trust the managed fields, and would pass for the wrong reason without them.
func TestEachFieldNamesItsLastWriter(t *testing.T) {
	g, cluster, worker := NewWithT(t), live.Start(t, live.Options{}), live.NodeName(1)
	writerOf := func(path ...string) string { return string(state.WriterOf(cluster.Node(worker), path...)) }
	annotator := func(key string) string { return writerOf("f:metadata", "f:annotations", "f:"+key) }
	g.Expect(writerOf("f:spec", "f:providerID")).To(Equal(live.CloudController))
	g.Expect(writerOf("f:status", "f:nodeInfo", "f:bootID")).To(Equal(live.Kubelet))
	g.Expect(annotator(state.MachineAnnotation)).To(Equal(live.NodelinkController))

	cluster.Rollout(live.Person, "worker")
	cluster.AwaitRest()
	g.Expect(annotator(state.DesiredConfig)).To(Equal(live.MachineConfigController))
	g.Expect(annotator(state.CurrentConfig)).To(Equal(live.MachineConfigDaemon))

	cluster.Taint(live.Person, worker, corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule})
	g.Expect(writerOf("f:spec", "f:taints")).To(Equal(live.Person))
	cluster.Cordon(live.Person, worker)
	cluster.AwaitRest()
	g.Expect(writerOf("f:spec", "f:unschedulable")).To(Equal(live.Person))
	// The taints are one field, so the controller that mirrors the cordon takes them all over.
	g.Expect(writerOf("f:spec", "f:taints")).To(Equal(live.KubeControllerManager))

	cluster.Uncordon(live.Person, worker)
	cluster.Cordon("", worker)
	g.Expect(writerOf("f:spec", "f:unschedulable")).To(BeEmpty())

	label := []byte(`{"metadata":{"labels":{"a":"b"}}}`)
	nodes := cluster.Connect().Kube.CoreV1().Nodes()
	g.Expect(nodes.Patch(t.Context(), worker, types.MergePatchType, label, metav1.PatchOptions{})).Error().To(Succeed())
	g.Expect(writerOf("f:metadata", "f:labels", "f:a")).To(BeEquivalentTo(state.Suite))
}
