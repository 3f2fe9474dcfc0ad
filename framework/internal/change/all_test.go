package change_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func machineConfig(name string) *unstructured.Unstructured {
	return clustertest.Untyped("machineconfiguration.openshift.io/v1", "MachineConfig", "", name)
}

func (w *world) create(object *unstructured.Unstructured) {
	w.t.Helper()
	w.Expect(w.run.Create(w.t.Context(), scenario, object)).To(Succeed())
}

func (w *world) namespace() {
	w.t.Helper()
	w.Expect(w.run.Pods(w.t.Context())).Error().To(Succeed())
	w.Add(clustertest.Pod(w.run.Ledger.Name(), "probe", statetest.NodeName(1)))
}

// kinds makes one change of each kind, with all that follows from it.
var kinds = map[string]func(*world){
	"namespace":    (*world).namespace,
	"object":       func(w *world) { w.create(machineConfig("99-test")) },
	"clone":        func(w *world) { w.join(w.clone(), 7) },
	"added VM":     func(w *world) { w.joinByHand(w.provision(w.run.Ledger.Name() + "-vm")) },
	"spare host":   func(w *world) { w.joinByHand(w.provision(statetest.NodeName(7))) },
	"worker":       func(w *world) { w.borrow(); w.register(func(*corev1.Node) {}) },
	"health check": func(w *world) { w.pause(w.run.Ledger.Name()) },
}

// The first cleanup does all its work and cannot close the entry, as if it were killed just then.
func TestUndoingTwiceLeavesTheClusterAsItWas(t *testing.T) {
	for name, change := range kinds {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			before := w.contents()
			change(w)
			allow := w.Refuse("delete configmaps")
			w.Expect(w.cleanup()).To(MatchError(ContainSubstring(clustertest.Refused)))
			w.Expect(w.Changes()).NotTo(BeEmpty())
			w.Expect(w.Entries()).To(HaveLen(1))
			allow()
			w.Expect(w.cleansUp()).NotTo(ContainElement(HavePrefix("delete")))
			w.Expect(w.contents()).To(Equal(before))
		})
	}
}

func TestRequestsThatAreRepeatedDoNotFailAnUndo(t *testing.T) {
	for name, change := range kinds {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			before := w.contents()
			change(w)
			w.Repeat("delete|deletecollection|patch|destroy|terminate")
			w.cleansUp()
			w.Expect(w.contents()).To(Equal(before))
		})
	}
}

func TestAnEntryStaysOpenWhileItsUndoIsRefused(t *testing.T) {
	for name, change := range kinds {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			change(w)
			allow := w.Refuse("delete (namespaces|machineconfigs|machinesets)|destroy|(update|patch) (nodes node-1.*|machinehealthchecks)")
			w.Expect(w.cleanup()).To(MatchError(ContainSubstring(clustertest.Refused)))
			w.Expect(w.Entries()).To(HaveLen(1))
			allow()
			w.cleansUp()
		})
	}
}

func TestAChangeThatWasNeverMadeIsClosed(t *testing.T) {
	w := newWorld(t)
	w.record(ledger.Entry{Namespace: &ledger.Namespace{Name: w.run.Ledger.Name()}})
	w.record(ledger.Entry{MachineSet: &ledger.MachineSet{Name: w.run.Ledger.Name() + "-abc"}})
	w.record(ledger.Entry{Object: &ledger.Object{Version: "v1", Resource: "secrets", Namespace: "a", Name: "b"}})
	w.record(ledger.Entry{HealthCheck: &ledger.HealthCheck{Name: "gone"}})
	w.record(ledger.Entry{Act: &ledger.Act{What: "something"}})
	w.Expect(w.cleansUp()).To(BeEmpty())
}

func TestNewestGoesFirstButPoolsHealthChecksAndTheNamespaceWait(t *testing.T) {
	w := newWorld(t)
	set := w.clone()
	w.create(clustertest.Untyped("v1", "Secret", "a", "newer"))
	w.create(machineConfig("99-test"))
	w.create(clustertest.Untyped("machineconfiguration.openshift.io/v1", "MachineConfigPool", "", "pool"))
	w.pause(w.run.Ledger.Name())
	w.namespace()
	w.Expect(w.cleansUp()).To(Equal([]string{
		"delete secrets newer", "delete machinesets " + set.Name,
		"delete machineconfigpools pool", "delete machineconfigs 99-test",
		"patch machinehealthchecks check",
		"deletecollection pods", "delete namespaces " + w.run.Ledger.Name(),
	}))
}

func TestOneFailingEntryDoesNotStopTheRest(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "b", "c"} {
		w.create(machineConfig(name))
	}
	w.Refuse("delete machineconfigs b")
	w.Expect(w.cleanup()).To(MatchError(ContainSubstring("machineconfigs b")))
	w.Expect(w.Names("machineconfigs")).To(Equal([]string{"b"}))
	w.Expect(w.Entries()).To(HaveExactElements(HaveField("Object.Name", "b")))
}

func TestAnEntryOfAnUnknownKindStaysOpen(t *testing.T) {
	w := newWorld(t)
	w.record(ledger.Entry{})
	w.Expect(w.cleanup()).To(MatchError(ContainSubstring("use a newer nodelife")))
	w.Expect(w.Entries()).To(HaveLen(1))
}

func TestAnInterruptedCleanupLeavesTheRestOpen(t *testing.T) {
	w := newWorld(t)
	w.create(machineConfig("a"))
	w.create(machineConfig("b"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.Expect(w.run.UndoAll(ctx, w.run.Ledger.Entries(), func(entry ledger.Entry) {
		if entry.Object.Name == "a" {
			cancel()
		}
	})).To(MatchError(context.Canceled))
	w.Expect(w.Names("machineconfigs")).To(Equal([]string{"a"}))
	w.Expect(w.Entries()).To(HaveExactElements(HaveField("Object.Name", "a")))
}

func TestANamesakeWithoutOurMarkIsLeft(t *testing.T) {
	for name, labels := range map[string]map[string]string{"no mark": nil, "another run's mark": {state.MarkLabel: "other"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, theirs := range []clustertest.Object{
				&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, machineConfig("x"), clustertest.MachineSet("x", 1),
			} {
				theirs.SetLabels(labels)
				w.Add(theirs)
			}
			w.Add(clustertest.Pod("x", "web", statetest.NodeName(1)), clustertest.Member(clustertest.MachineSet("x", 1), 7))
			w.record(ledger.Entry{Namespace: &ledger.Namespace{Name: "x"}})
			w.record(ledger.Entry{MachineSet: &ledger.MachineSet{Name: "x"}})
			w.Expect(w.run.Create(t.Context(), scenario, machineConfig("x"))).NotTo(Succeed())
			w.Expect(w.Entries()).To(HaveLen(3))
			w.Expect(w.cleansUp()).To(BeEmpty())
		})
	}
}

func TestANamesakeThatAppearsJustBeforeTheDeletionIsLeft(t *testing.T) {
	w := newWorld(t)
	w.create(machineConfig("x"))
	w.Before("delete machineconfigs", func(clustertest.Request) {
		w.Remove(machineConfig("x"))
		w.Add(machineConfig("x"))
	})
	w.cleansUp()
	w.Expect(w.Names("machineconfigs")).To(Equal([]string{"x"}))
}

func TestOnlyTheRunsOwnPodsGoWithItsNamespace(t *testing.T) {
	w := newWorld(t)
	w.namespace()
	w.Add(clustertest.Pod("shop", "web", statetest.NodeName(1)))
	w.cleansUp()
	w.Expect(w.Names("pods")).To(Equal([]string{"web"}))
}

func TestANamespaceThatSomebodyHasDeletedIsEmptiedAndThenTouched(t *testing.T) {
	w := newWorld(t)
	w.namespace()
	held := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.run.Ledger.Name()}}
	clustertest.Edit(w.Server, held, func(namespace *corev1.Namespace) { namespace.Finalizers = []string{"example.com/pods"} })
	w.Delete(held)
	// The real controller looks at it again only when it changes.
	w.After("patch namespaces", func(clustertest.Request) { w.Remove(held) })
	w.Expect(w.cleansUp()).To(Equal([]string{"deletecollection pods", "patch namespaces " + held.Name}))
}

func TestAnObjectThatAFinalizerHoldsStaysOpen(t *testing.T) {
	w, held := newWorld(t), machineConfig("x")
	held.SetFinalizers([]string{"example.com/hold"})
	w.create(held)
	w.Expect(w.cleanup(impatient)).NotTo(Succeed())
	w.Expect(w.Entries()).To(HaveLen(1))
	w.Expect(clustertest.Get(w.Server, held).GetFinalizers()).To(HaveLen(1))

	w.After("watch machineconfigs", func(clustertest.Request) { w.Remove(held) })
	w.cleansUp()
	w.Expect(w.Names("machineconfigs")).To(BeEmpty())
}

func impatient(client *change.Client) { client.Timeouts[stage.Removed] = briefly }
