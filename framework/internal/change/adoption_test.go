package change_test

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

func wrote(program string, path ...string) func(*unstructured.Unstructured) {
	return func(object *unstructured.Unstructured) { statetest.Wrote(object, program, path...) }
}

// cleansUpAround expects cleanup to close every entry, and returns what it said that it had left.
func (w *world) cleansUpAround() (said []string) {
	w.t.Helper()
	w.Expect(w.cleanup(func(client *change.Client) { client.LeftAlone = func(what string) { said = append(said, what) } })).To(Succeed())
	w.Expect(w.Entries()).To(BeEmpty())
	return said
}

func TestWhatAmountsToAdoption(t *testing.T) {
	ownedBy := func(uid string) func(*unstructured.Unstructured) {
		return func(object *unstructured.Unstructured) {
			object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node, UID: types.UID(uid)}})
		}
	}
	for name, c := range map[string]struct {
		edit func(*unstructured.Unstructured)
		says string
	}{
		"an edit of the spec":    {wrote("kubectl-edit", "f:spec", "f:scaleDown", "f:enabled"), "with kubectl-edit"},
		"data by any other tool": {wrote("helm", "f:data", "f:key"), "with helm"},
		"an apply that changes nothing": {
			wrote("argocd-controller", "f:metadata", "f:annotations", "f:"+corev1.LastAppliedConfigAnnotation), "with argocd-controller",
		},
		"an owner": {ownedBy(string(statetest.Node(1).UID)), "belongs to Node " + node},
		"somebody's Machine on a host": {func(object *unstructured.Unstructured) {
			object.Object["spec"] = map[string]any{"consumerRef": map[string]any{"name": "workers-abcde"}}
		}, "serves workers-abcde"},

		"an owner that has gone": {ownedBy("an-earlier-one"), ""},
		"a label":                {wrote("velero", "f:metadata", "f:labels", "f:backup"), ""},
		"a pause":                {wrote("kubectl-patch", "f:spec", "f:paused"), ""},
		"a status":               {wrote("some-operator", "f:status", "f:ready"), ""},
		"the product":            {wrote("machine-config-controller", "f:spec", "f:configuration"), ""},
		"its own operator":       {wrote("baremetal-operator", "f:spec", "f:architecture"), ""},
		"the suite":              {wrote(string(state.Suite), "f:spec", "f:scaleDown"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			w, object := newWorld(t), machineConfig("default")
			w.create(object)
			clustertest.Edit(w.Server, object, c.edit)
			said := w.cleansUpAround()
			if c.says == "" {
				w.Expect(said).To(BeEmpty())
				w.Expect(w.Names("machineconfigs")).To(BeEmpty())
				return
			}
			w.Expect(said).To(ConsistOf(And(ContainSubstring("machineconfigs default"), ContainSubstring(c.says))))
			w.Expect(clustertest.Get(w.Server, object).GetLabels()).NotTo(HaveKey(state.MarkLabel))
		})
	}
}

func TestAnObjectThatIsAdoptedJustBeforeItsDeletionStays(t *testing.T) {
	w, object := newWorld(t), machineConfig("default")
	w.create(object)
	once := sync.OnceFunc(func() { clustertest.Edit(w.Server, object, wrote("kubectl-edit", "f:spec", "f:fips")) })
	w.Before("delete machineconfigs", func(clustertest.Request) { once() })
	w.Expect(w.cleansUpAround()).To(HaveLen(1))
	w.Expect(w.Names("machineconfigs")).To(ConsistOf("default"))
}

func TestAnAdoptedCloneKeepsItsWorkersAndAScaledOneDoesNot(t *testing.T) {
	for field, stays := range map[string]bool{"f:template": true, "f:replicas": false} {
		w := newWorld(t)
		set := w.clone()
		machine := w.join(set, 7)
		clustertest.Edit(w.Server, set, func(set *machinev1.MachineSet) { statetest.Wrote(set, "kubectl-edit", "f:spec", field) })
		w.cleansUpAround()
		w.Expect(clustertest.Get(w.Server, set) != nil).To(Equal(stays), field)
		w.Expect(clustertest.Get(w.Server, machine) != nil).To(Equal(stays), field)
	}
}

func TestAPoolAndItsConfigStayWhileSomebodysNodeIsInIt(t *testing.T) {
	w := newWorld(t)
	name := w.run.Ledger.Name() + "-abc"
	w.create(machineConfig(name))
	w.create(clustertest.Untyped("machineconfiguration.openshift.io/v1", "MachineConfigPool", "", name))
	clustertest.Edit(w.Server, statetest.Node(1), func(node *corev1.Node) { node.Labels[state.RolePrefix+name] = "" })
	w.Expect(w.cleanup()).To(MatchError(ContainSubstring(node + " is in the run's pool")))
	w.Expect(w.Changes()).To(BeEmpty())

	clustertest.Edit(w.Server, statetest.Node(1), func(node *corev1.Node) { delete(node.Labels, state.RolePrefix+name) })
	w.Expect(w.cleansUp()).To(HaveLen(2))
}

func TestTheNamespaceStaysWhileItHoldsSomebodysClaim(t *testing.T) {
	w := newWorld(t)
	w.namespace()
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: w.run.Ledger.Name(), Name: "results"}}
	statetest.Wrote(claim, "kubectl-create", "f:spec", "f:accessModes")
	w.Add(claim)
	w.Expect(w.cleanup()).To(MatchError(ContainSubstring("persistentvolumeclaims/results")))
	w.Expect(w.Changes()).To(BeEmpty())

	w.Remove(claim)
	w.cleansUp()
}
