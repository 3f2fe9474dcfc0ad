package premise_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/facts"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

func deleted(machine *machinev1.Machine) *machinev1.Machine {
	machine.DeletionTimestamp = new(st.Ago(time.Minute))
	return machine
}

func set(replicas int32, generation int64, scaledBy string) *machinev1.MachineSet {
	set := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: "set", UID: "u", Generation: generation}}
	set.Spec.Replicas, set.Status.Replicas = &replicas, replicas
	st.Wrote(set, scaledBy, "f:spec", "f:replicas")
	return set
}

// Each excuse stands beside a twin that differs only in its evidence, and that must stay the product's.
func TestEachExcuseNeedsItsEvidence(t *testing.T) {
	rescaled := func(set *machinev1.MachineSet) *premise.Act {
		act, _ := premise.Rescaled("set", set, 1)
		return act
	}
	hooked := func(owner string) *machinev1.Machine {
		machine := deleted(st.Machine(1))
		machine.Spec.LifecycleHooks.PreDrain = []machinev1.LifecycleHook{{Name: "MigrateData", Owner: owner}}
		return machine
	}
	hookedBy := func(writer string) *machinev1.Machine {
		machine := hooked("a colleague")
		st.Wrote(machine, writer, "f:spec", "f:lifecycleHooks", "f:preDrain", `k:{"name":"MigrateData"}`)
		return machine
	}
	skippedBy := func(writer string) *machinev1.Machine {
		machine := deleted(st.Machine(1))
		machine.Annotations = map[string]string{facts.SkipDrain: ""}
		st.Wrote(machine, writer, "f:metadata", "f:annotations", "f:"+facts.SkipDrain)
		return machine
	}
	pinnedBy := func(writer string) *corev1.Node {
		node := st.Node(1)
		node.DeletionTimestamp, node.Finalizers = new(st.Ago(time.Minute)), []string{"example.com/storage"}
		st.Wrote(node, writer, "f:metadata", "f:finalizers", `v:"example.com/storage"`)
		return node
	}
	for says, c := range map[string]struct{ excused, twin *premise.Act }{
		"scaled to 0 with oc": {rescaled(set(0, 3, "oc")), rescaled(set(1, 2, "nodelife"))},
		"MachineSet set":      {rescaled(nil), rescaled(set(1, 2, ""))},
		"exclude-node-draining": {
			premise.DrainHeld(skippedBy("kubectl-annotate")),
			premise.DrainHeld(skippedBy("machine-controller-manager")),
		},
		"of a colleague":      {premise.DrainHeld(hookedBy("oc")), premise.DrainHeld(hookedBy("machineset-controller"))},
		"of storage-operator": {premise.DrainHeld(hooked("storage-operator")), premise.DrainHeld(hooked(state.Domain))},
		"hook MigrateData": {
			premise.RemovalHeld(state.Host{Machine: hooked("them")}),
			premise.RemovalHeld(state.Host{Machine: deleted(st.Machine(1))}),
		},
		"added with vgmanager": {
			premise.RemovalHeld(state.Host{Node: pinnedBy("vgmanager")}),
			premise.RemovalHeld(state.Host{Node: pinnedBy("nodelink-controller")}),
		},
	} {
		t.Run(says, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(c.excused).To(HaveField("Detail", ContainSubstring(says)))
			g.Expect(c.twin).To(BeNil())
		})
	}
}
