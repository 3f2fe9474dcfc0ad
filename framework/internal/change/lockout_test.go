package change_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
)

func impatientWith(stages ...stage.Stage) func(*change.Client) {
	return func(client *change.Client) {
		for _, each := range stages {
			client.Timeouts[each] = briefly
		}
	}
}

// borrowAsARun borrows and cordons worker 1.
func (w *world) borrowAsARun() ledger.Entry {
	w.t.Helper()
	entry, err := w.run.Borrow(w.t.Context(), scenario, statetest.Node(1))
	w.Expect(err).To(Succeed())
	clustertest.Edit(w.Server, statetest.Node(1), func(node *corev1.Node) { statetest.CordonWith(node, "nodelife", 0) })
	return entry
}

// changesOnlyTheAutoscalersAnnotation expects cleanup to take the run's annotation off worker 1, if it has that, and to do nothing else.
func (w *world) changesOnlyTheAutoscalersAnnotation() {
	w.t.Helper()
	want := w.worker()
	if want == nil || want.Annotations[scaleDownDisabled] == "" {
		w.Expect(w.cleansUp()).To(BeEmpty())
		return
	}
	delete(want.Annotations, scaleDownDisabled)
	w.Expect(w.cleansUp()).To(ConsistOf("patch nodes " + want.Name))
	w.Expect(w.worker()).To(And(HaveField("Annotations", want.Annotations), HaveField("Labels", want.Labels), HaveField("Spec", want.Spec)))
}

func TestAReplacedWorkerNeedsNothingMore(t *testing.T) {
	for name, replace := range map[string]func(*world){
		"its Machine and Node have gone": func(w *world) { w.Remove(statetest.Machine(1), statetest.Node(1)) },
		"its Machine is being deleted":   func(w *world) { w.Delete(statetest.Machine(1)) },
		"its Machine has failed": func(w *world) {
			w.Remove(statetest.Node(1))
			clustertest.Edit(w.Server, statetest.Machine(1), func(m *machinev1.Machine) { m.Status.Phase = new(machinev1.PhaseFailed) })
		},
		"another host has its name": func(w *world) {
			w.Remove(statetest.Machine(1))
			w.register(func(node *corev1.Node) { node.Labels = nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.borrowAsARun()
			replace(w)
			w.changesOnlyTheAutoscalersAnnotation()
		})
	}
}

func TestAWorkerThatIsStillExpectedBackStaysInTheLedger(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.run.DeleteBorrowedNode(t.Context(), w.borrowAsARun())).To(Succeed())
	w.Expect(w.cleanup(impatientWith(stage.Registered))).To(MatchError(ContainSubstring("systemctl restart kubelet")))
	w.Expect(w.Entries()).To(HaveLen(1))
}

func TestTheFirstReleasesEntryForAReplacedWorkerCloses(t *testing.T) {
	w := newWorld(t)
	w.borrow()
	w.Remove(statetest.Node(1))
	w.Expect(w.cleanup(impatientWith(stage.Registered))).NotTo(Succeed(), "its Machine still names it")
	w.Remove(statetest.Machine(1))
	w.Expect(w.cleanup(impatientWith(stage.Registered))).To(Succeed())
}

func TestWhatOthersDidToABorrowedNodeStands(t *testing.T) {
	w := newWorld(t)
	clustertest.Edit(w.Server, statetest.Node(1), func(node *corev1.Node) { node.Labels["team"] = "shop" })
	w.borrowAsARun()
	clustertest.Edit(w.Server, statetest.Node(1), func(node *corev1.Node) {
		delete(node.Labels, "team")
		node.ManagedFields = nil
		statetest.CordonWith(node, "oc", 0)
	})
	w.changesOnlyTheAutoscalersAnnotation()
}

func TestARestartIsUndoneWithoutAPod(t *testing.T) {
	for name, c := range map[string]struct {
		kubeletOnly bool
		since       time.Duration
		happens     func(*corev1.Node)
	}{
		"the host has rebooted":          {happens: func(node *corev1.Node) { node.Status.NodeInfo.BootID = "boot-2" }},
		"only the kubelet would restart": {kubeletOnly: true, happens: func(*corev1.Node) {}},
		"a reboot would have come":       {since: 5 * time.Minute, happens: func(*corev1.Node) {}},
	} {
		t.Run(name, func(t *testing.T) {
			w, node := newWorld(t), statetest.Node(1)
			w.borrowAsARun()
			w.record(ledger.Entry{Run: w.run.Ledger.Mark(), At: time.Now().Add(-c.since), Restart: &ledger.Restart{
				Node: node.Name, UID: node.UID, Unit: "unit", Namespace: "gone", BootID: "boot-1", KubeletOnly: c.kubeletOnly,
			}})
			clustertest.Edit(w.Server, node, c.happens)
			w.Refuse("create pods")
			w.cleansUp()
			w.Expect(clustertest.Get(w.Server, node).Spec.Unschedulable).To(BeFalse())
		})
	}
}

func TestAWorkerStaysCordonedUntilARebootThatCannotBeStoppedHasCome(t *testing.T) {
	w, node := newWorld(t), statetest.Node(1)
	w.borrowAsARun()
	w.record(ledger.Entry{Restart: &ledger.Restart{Node: node.Name, UID: node.UID, Unit: "unit", Namespace: "gone", BootID: "boot-1"}})
	w.Refuse("create pods")
	var bootAtUncordon string
	w.Before("patch nodes", func(clustertest.Request) { bootAtUncordon = clustertest.Get(w.Server, node).Status.NodeInfo.BootID })
	reboot := time.AfterFunc(time.Second, func() {
		clustertest.Edit(w.Server, node, func(n *corev1.Node) { n.Status.NodeInfo.BootID = "boot-2" })
	})
	defer reboot.Stop()
	w.cleansUp()
	w.Expect(bootAtUncordon).To(Equal("boot-2"))
}

func TestAnAddedHostOutlivesAStrangersBudget(t *testing.T) {
	w := newWorld(t)
	node := w.joinByHand(w.provision(statetest.NodeName(7)))
	pod := clustertest.Pod("shop", "db", node.Name)
	pod.Labels = map[string]string{"app": "db"}
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "strict"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
	}
	w.Add(pod, budget)
	release := w.Protect(pod, budget.Name)
	w.Expect(w.cleanup(impatientWith(stage.Drain))).To(MatchError(ContainSubstring("pod shop/db is under PodDisruptionBudget shop/strict")))
	w.Expect(w.Changes()).NotTo(ContainElement(HavePrefix("destroy")))
	release()
	w.Expect(w.cleansUp()).To(ContainElement(HavePrefix("destroy")))
}

func TestAnAddedHostIsDestroyedOnlyOnceItsVolumesAreDetached(t *testing.T) {
	w := newWorld(t)
	node := w.joinByHand(w.provision(statetest.NodeName(7)))
	attach := func(volumes ...corev1.AttachedVolume) {
		clustertest.Edit(w.Server, node, func(n *corev1.Node) { n.Status.VolumesAttached = volumes })
	}
	attach(corev1.AttachedVolume{Name: "kubernetes.io/csi/csi.vsphere.vmware.com^1"})
	w.After("patch nodes", func(clustertest.Request) { time.AfterFunc(300*time.Millisecond, func() { attach() }) })
	attached := -1
	w.Before("destroy hosts", func(clustertest.Request) { attached = len(clustertest.Get(w.Server, node).Status.VolumesAttached) })
	w.cleansUp()
	w.Expect(attached).To(BeZero())
}

func TestASweepThatCouldNotBeMadeIsReported(t *testing.T) {
	w := newWorld(t)
	w.Expect(w.run.Clone(t.Context(), scenario, "", nil)).Error().To(Succeed())
	w.Refuse("get access")
	var unchecked []string
	w.Expect(w.cleanup(func(client *change.Client) {
		client.Timeouts[stage.Removed] = 2 * time.Second
		client.Unchecked = func(claim string) { unchecked = append(unchecked, claim) }
	})).To(Succeed())
	w.Expect(unchecked).To(ConsistOf(HavePrefix("removed: " + change.LeakClaim)))
}
