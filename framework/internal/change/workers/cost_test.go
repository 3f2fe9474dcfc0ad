package workers_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
)

func podOn(i int, grace int64) *corev1.Pod {
	pod := clustertest.Pod("shop", "on-"+statetest.MachineName(i), statetest.NodeName(i))
	pod.Spec.TerminationGracePeriodSeconds = &grace
	return pod
}

func volumeOn(key string, values ...string) *corev1.PersistentVolume {
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values},
	}}
	return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "volume"}, Spec: corev1.PersistentVolumeSpec{
		ClaimRef:     &corev1.ObjectReference{Namespace: "shop", Name: "data"},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}},
	}}
}

func TestWhichWorkerIsBorrowed(t *testing.T) {
	type objects = []clustertest.Object
	pin := func(node *corev1.Node) { node.Finalizers = []string{"topolvm.io/node"} }
	for name, c := range map[string]struct {
		objects     objects
		first       func(*corev1.Node)
		named       string
		deletesNode bool

		want int
		says string
	}{
		"all else being equal, the first": {want: 1, says: "no volume bound to it and no pod to move"},
		"the shorter grace period":        {objects: objects{podOn(1, 3600), podOn(2, 30)}, want: 2, says: "up to 30s"},
		"a volume outweighs a grace period": {
			objects: objects{volumeOn("topology.topolvm.io/node", "one"), podOn(2, 3600)}, want: 2,
			first: func(node *corev1.Node) { node.Labels["topology.topolvm.io/node"] = "one" },
		},
		"a volume that both can reach costs nothing": {objects: objects{volumeOn(corev1.LabelOSStable, "linux")}, want: 1},
		"a finalizer rules out a deletion":           {first: pin, deletesNode: true, want: 2},
		"but not a reboot":                           {first: pin, want: 1},
		"nor does --node overrule it": {
			first: pin, deletesNode: true, named: statetest.NodeName(1), says: "finalizer topolvm.io/node",
		},
		"--node overrules the cost": {
			objects: objects{podOn(1, 3600)}, named: statetest.NodeName(1), want: 1, says: "up to 1h0m0s",
		},
		"one under disk pressure is left": {want: 2, first: func(node *corev1.Node) {
			pressure := corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}
			node.Status.Conditions = append(node.Status.Conditions, pressure)
		}},
		"so is a full one": {objects: objects{podOn(1, 1), podOn(2, 30)}, want: 2, first: func(node *corev1.Node) {
			node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			g, server := NewWithT(t), clustertest.New(t, append(clustertest.Healthy(3), c.objects...)...)
			if c.first != nil {
				clustertest.Edit(server, statetest.Node(1), c.first)
			}
			loan, err := workers.Borrowable(t.Context(), server.Client(nil), c.named, c.deletesNode)
			if c.want == 0 {
				g.Expect(err).To(MatchError(ContainSubstring(c.says)))
				return
			}
			g.Expect(loan, err).To(And(HaveField("Node.Name", statetest.NodeName(c.want)), HaveField("Why", ContainSubstring(c.says))))
		})
	}
}

func TestAWorkerWithSomethingToLoseIsNeverBorrowed(t *testing.T) {
	volume := func(source corev1.VolumeSource) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}} }
	}
	emptyDir := volume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	job := func(p *corev1.Pod) { p.OwnerReferences[0].Kind = "Job" }
	daemon := func(p *corev1.Pod) { p.OwnerReferences[0].Kind = "DaemonSet" }
	noOwner := func(p *corev1.Pod) { p.OwnerReferences = nil }
	noController := func(p *corev1.Pod) { p.OwnerReferences[0].Controller = nil }
	openShifts := func(p *corev1.Pod) { p.Namespace = "openshift-monitoring" }
	runsOnce := func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }
	finished := func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }
	unsafe := func(p *corev1.Pod) {
		p.Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
	}
	type edits = []func(*corev1.Pod)
	for name, c := range map[string]struct {
		edits       edits
		deletesNode bool
		says        string
	}{
		"an emptyDir": {edits: edits{emptyDir}, says: "emptyDir data"},
		"an ephemeral volume": {
			edits: edits{volume(corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}})},
			says:  "ephemeral",
		},
		"a Job":                       {edits: edits{job}, says: "running Job"},
		"a task":                      {edits: edits{runsOnce}, says: "runs once"},
		"no owner":                    {edits: edits{noOwner}, says: "no controller"},
		"an owner but no controller":  {edits: edits{noController}, says: "no controller"},
		"not safe to evict":           {edits: edits{unsafe}, says: "safe-to-evict"},
		"a debug pod":                 {edits: edits{openShifts, noOwner}, says: "no controller"},
		"a daemon's data, and a Node": {edits: edits{daemon, emptyDir}, deletesNode: true, says: "emptyDir data"},

		"a daemon's data, and a drain": {edits: edits{daemon, emptyDir}},
		"a finished Job":               {edits: edits{job, finished}},
		"OpenShift's emptyDir":         {edits: edits{openShifts, emptyDir, unsafe}},
		"OpenShift's Job":              {edits: edits{openShifts, job}},
		"OpenShift's catalog":          {edits: edits{openShifts, noController}},
	} {
		t.Run(name, func(t *testing.T) {
			pod := podOn(1, 1)
			for _, edit := range c.edits {
				edit(pod)
			}
			g, client := NewWithT(t), clustertest.New(t, append(clustertest.Healthy(3), pod, podOn(2, 3600))...).Client(nil)
			chosen, err := workers.Borrowable(t.Context(), client, "", c.deletesNode)
			g.Expect(err).To(Succeed())
			_, err = workers.Borrowable(t.Context(), client, statetest.NodeName(1), c.deletesNode)
			if c.says == "" {
				g.Expect(chosen.Node.Name, err).To(Equal(statetest.NodeName(1)))
				return
			}
			g.Expect(chosen.Node.Name).To(Equal(statetest.NodeName(2)))
			g.Expect(err).To(MatchError(And(ContainSubstring(pod.Namespace+"/"+pod.Name), ContainSubstring(c.says))))
		})
	}
}
