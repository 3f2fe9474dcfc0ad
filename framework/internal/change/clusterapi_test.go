package change_test

import (
	"context"
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// newClusterAPIWorld has a set of Cluster API beside the Machine API's, and a run that is to clone it.
func newClusterAPIWorld(t *testing.T, more ...clustertest.Object) *world {
	t.Helper()
	w, set := newWorld(t), clustertest.ClusterAPI("set")
	w.Add(append(more, set, clustertest.ClusterAPI("template"))...)
	for _, key := range []string{"running", "health-check", "out-of-quota-at-provider"} {
		w.Serve(clustertest.ClusterAPI(key).GroupVersionKind())
	}
	w.run = w.Client(w.provider)
	w.run.Source.MachineSet = set.GetName()
	return w
}

func (w *world) stored(key, name string) *unstructured.Unstructured {
	like := clustertest.ClusterAPI(key)
	like.SetName(name)
	found, _ := w.run.Cluster.ResourceOf(w.t.Context(), like)
	if w.run.Cluster.Get(w.t.Context(), found, like) != nil {
		return nil
	}
	return like
}

func (w *world) ledgerSchema() int {
	var doc ledger.Document
	w.Expect(json.Unmarshal([]byte(clustertest.Get(w.Server, clustertest.LedgerMap()).Data["ledger.json"]), &doc)).To(Succeed())
	return doc.Schema
}

func TestTheMachineAPIsSetIsPreferred(t *testing.T) {
	w := newClusterAPIWorld(t)
	w.run.Source.MachineSet = ""
	w.Expect(w.run.SourceMachineSet(t.Context())).To(HaveField("Namespace", state.MachineNamespace))
}

func TestACloneInClusterAPIHasItsOwnTemplateAndGoesWithIt(t *testing.T) {
	w := newClusterAPIWorld(t)
	w.run.Source.Patch.JSON = `{"instanceType":"m7i.large"}`
	entry, err := w.run.Clone(t.Context(), scenario, "", nil)
	w.Expect(err).To(Succeed())
	name := entry.MachineSet.Name
	w.Expect(w.ledgerSchema()).To(Equal(3), "a release of schema 2 would look for it in the Machine API, and close the entry")

	w.Expect(json.Marshal(w.stored("template", name))).To(And(ContainSubstring(`"m7i.large"`), ContainSubstring(`"UnencryptedUserData"`)))
	set := w.stored("set", name)
	w.Expect(json.Marshal(set.Object["spec"])).To(And(
		ContainSubstring(`"kind":"AWSMachineTemplate","name":"`+name+`"`), ContainSubstring(`"dataSecretName":"worker-user-data"`),
		ContainSubstring(`"replicas":0`), ContainSubstring(`"key":"nodelife.github.io/run","propagation":"Always"`),
		Not(ContainSubstring(w.run.Source.MachineSet))))

	// The real controller makes the Cluster the set's owner, and adds to its selector.
	w.TrackFields()
	w.Add(clustertest.Untyped(set.GetAPIVersion(), "Cluster", set.GetNamespace(), "lab-jdqzb"))
	clustertest.Edit(w.As("manager"), set, func(set *unstructured.Unstructured) {
		set.SetOwnerReferences(clustertest.ClusterAPI("set").GetOwnerReferences())
		err := unstructured.SetNestedField(set.Object, "lab", "spec", "selector", "matchLabels", "cluster.x-k8s.io/cluster-name")
		w.Expect(err).To(Succeed())
	})
	w.Expect(w.cleansUp()).To(ContainElements("delete machinesets "+name, "delete awsmachinetemplates "+name))
	w.Expect([]*unstructured.Unstructured{w.stored("set", name), w.stored("template", name)}).To(HaveEach(BeNil()))
}

func TestATemplateStaysForACopyOfTheClone(t *testing.T) {
	w := newClusterAPIWorld(t)
	entry, err := w.run.Clone(t.Context(), scenario, "", nil)
	w.Expect(err).To(Succeed())
	name := entry.MachineSet.Name
	theirs := clustertest.ClusterAPI("set")
	theirs.SetName("theirs")
	w.Expect(unstructured.SetNestedField(theirs.Object, name, "spec", "template", "spec", "infrastructureRef", "name")).To(Succeed())
	w.Add(theirs)
	w.Expect(w.cleansUp()).To(And(ContainElement("delete machinesets "+name), Not(ContainElement("delete awsmachinetemplates "+name))))
	w.Expect(w.stored("template", name).GetLabels()).NotTo(HaveKey(state.MarkLabel))
}

func TestATemplateIsNotEditedAsAProviderSpec(t *testing.T) {
	w := newClusterAPIWorld(t)
	edit := func(_ context.Context, spec []byte) ([]byte, error) { return spec, nil }
	w.Expect(w.run.Clone(t.Context(), scenario, "", edit)).Error().To(MatchError(change.ErrNoProviderSpec))
	w.Expect(w.Entries()).To(BeEmpty())
}

func TestAMirrorThatOutlivesItsCloneIsRemoved(t *testing.T) {
	w := newClusterAPIWorld(t)
	w.run.Source.MachineSet = ""
	name := w.clone().Name
	mirror, template := clustertest.ClusterAPI("set"), clustertest.ClusterAPI("template")
	mirror.SetName(name)
	mirror.SetFinalizers(nil)
	template.SetName(name + "-27e8a272")
	err := unstructured.SetNestedField(mirror.Object, template.GetName(), "spec", "template", "spec", "infrastructureRef", "name")
	w.Expect(err).To(Succeed())
	w.Add(mirror, template)
	w.cleansUp()
	w.Expect([]*unstructured.Unstructured{w.stored("set", name), w.stored("template", template.GetName())}).To(HaveEach(BeNil()))
}

func TestTheHealthChecksOfBothSidesArePausedAndResumed(t *testing.T) {
	machine, healthCheck := clustertest.ClusterAPI("running"), clustertest.ClusterAPI("health-check")
	machine.SetName(statetest.MachineName(1))
	healthCheck.SetName("workers")
	unstructured.RemoveNestedField(healthCheck.Object, "spec", "selector", "matchExpressions")
	w := newClusterAPIWorld(t, machine, healthCheck, clustertest.HealthCheck("workers"))
	paused := func() []int {
		old := clustertest.Get(w.Server, clustertest.HealthCheck("workers"))
		return []int{len(w.stored("health-check", "workers").GetAnnotations()), len(old.Annotations)}
	}
	view, err := w.run.Cluster.Machines(state.ClusterAPINamespace).Get(t.Context(), machine.GetName(), metav1.GetOptions{})
	w.Expect(err).To(Succeed())
	w.Expect(w.run.PauseHealthChecks(t.Context(), scenario, view)).To(Succeed())
	w.Expect(paused()).To(Equal([]int{1, 1}))
	w.Expect(w.ledgerSchema()).To(Equal(3))
	w.cleansUp()
	w.Expect(paused()).To(Equal([]int{0, 0}))
}

func TestTheTimelineFollowsTheAuthoritativeSideUntilBothHaveGone(t *testing.T) {
	old, twin := statetest.Machine(1), clustertest.ClusterAPI("running")
	twin.SetName(old.Name)
	twin.SetFinalizers(nil)
	w := newClusterAPIWorld(t, twin)
	shows := func(namespace string) {
		t.Helper()
		w.Eventually(func() string {
			if machine := w.run.Timeline.Find(state.OfMachine(old.Name)).Machine; machine != nil {
				return machine.Namespace
			}
			return ""
		}, "10s").Should(Equal(namespace))
	}
	shows(state.MachineNamespace)
	clustertest.Edit(w.Server, old, func(old *machinev1.Machine) { old.Status.AuthoritativeAPI = machinev1.MachineAuthorityClusterAPI })
	shows(state.ClusterAPINamespace)
	created := w.run.Timeline.Find(state.OfMachine(old.Name)).Machine.CreationTimestamp
	w.Expect(created.Time).To(BeTemporally("==", old.CreationTimestamp.Time), "its Node is older than its mirror")
	w.Remove(twin)
	shows(state.MachineNamespace)
	w.Remove(old)
	shows("")
}

func TestALackOfQuotaIsReadFromTheProvidersObject(t *testing.T) {
	machine := clustertest.ClusterAPI("out-of-quota")
	w := newClusterAPIWorld(t, machine, clustertest.ClusterAPI("out-of-quota-at-provider"))
	w.run.Timeline.Read(func(c *state.Cluster) {
		verdict := check.Judge(stage.Instance, c.Find(state.OfMachine(machine.GetName())))
		w.Expect(verdict).To(And(HaveField("Code", "out-of-capacity"), HaveField("Inconclusive", true)))
	})
}

func TestAMachineIsNotDeletedOnItsWayBetweenTheAPIs(t *testing.T) {
	w := newClusterAPIWorld(t)
	w.run.Source.MachineSet = ""
	set, mirror := w.clone(), clustertest.ClusterAPI("set")
	mirror.SetName(set.Name)
	mirror.SetFinalizers(nil)
	machine := clustertest.Member(set, 7)
	machine.Spec.AuthoritativeAPI = machinev1.MachineAuthorityClusterAPI
	machine.Status.AuthoritativeAPI = machinev1.MachineAuthorityMigrating
	w.Add(mirror, machine)
	w.Expect(w.cleanup(func(c *change.Client) { c.Timeouts[stage.Removed] = briefly })).To(MatchError(ContainSubstring("still Migrating")))
	w.Expect(w.Changes()).To(BeEmpty())

	clustertest.Edit(w.Server, machine, func(m *machinev1.Machine) { m.Status.AuthoritativeAPI = m.Spec.AuthoritativeAPI })
	changes := w.cleansUp()
	w.Expect(changes[0]).To(Equal("delete machines "+machine.Name), "Cluster API needs the set in order to delete its Machine")
	w.Expect(changes).To(ContainElement("delete machinesets " + set.Name))
}

func TestAPausedMachineWithoutAMirrorIsStillThere(t *testing.T) {
	machine := clustertest.ClusterAPI("running")
	machine.SetAnnotations(map[string]string{"cluster.x-k8s.io/paused": ""})
	w := newClusterAPIWorld(t, machine)
	w.Expect(w.run.Timeline.Find(state.OfMachine(machine.GetName())).Machine).NotTo(BeNil())
}
