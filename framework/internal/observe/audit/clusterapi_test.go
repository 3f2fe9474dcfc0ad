package audit_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/logline"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

func setField(value any, path ...string) func(*unstructured.Unstructured) {
	return func(object *unstructured.Unstructured) {
		utilruntime.Must(unstructured.SetNestedField(object.Object, value, path...))
	}
}

// byClusterAPI gives host 1 a Machine of Cluster API in one of its real states, in place of the Machine API's.
func byClusterAPI(key string, changes ...func(*unstructured.Unstructured)) edit {
	return func(s *snapshot.Snapshot) {
		old, node, machine := s.Cluster.Machines[st.MachineName(1)], s.Cluster.Nodes[worker], clustertest.ClusterAPI(key)
		machine.SetName(old.Name)
		machine.SetCreationTimestamp(old.CreationTimestamp)
		if machine.GetDeletionTimestamp() != nil {
			machine.SetDeletionTimestamp(new(st.Ago(long)))
			st.Cordon(node, long)
		}
		machine.SetLabels(map[string]string{state.RolePrefix + "worker": ""})
		var addresses []any
		for _, address := range old.Status.Addresses {
			addresses = append(addresses, map[string]any{"type": string(address.Type), "address": address.Address})
		}
		setField(addresses, "status", "addresses")(machine)
		setField(worker, "status", "nodeRef", "name")(machine)
		setField(node.Spec.ProviderID, "spec", "providerID")(machine)
		// The fixture's own times are of another day.
		unstructured.RemoveNestedField(machine.Object, "status", "lastUpdated")
		unstructured.RemoveNestedField(machine.Object, "status", "deletion")
		for _, change := range changes {
			change(machine)
		}
		s.Add(machine)
		delete(s.Cluster.Machines, old.Name)
		delete(node.Annotations, state.MachineAnnotation)
		node.Annotations = labels.Merge(node.Annotations, labels.Set{
			state.ClusterAPIMachineAnnotation: old.Name, "cluster.x-k8s.io/cluster-namespace": state.ClusterAPINamespace,
		})
	}
}

func TestClusterAPIsOwnMachinesAreJudgedLikeTheMachineAPIs(t *testing.T) {
	running := byClusterAPI("running")
	names := func(machine string) edit {
		return onWorker(func(n *corev1.Node) { n.Annotations[state.ClusterAPIMachineAnnotation] = machine })
	}
	wantsLabel := setField("a", "metadata", "labels", "team")
	paused, older := setField("", "metadata", "annotations", "cluster.x-k8s.io/paused"), setField("cluster.x-k8s.io/v1beta1", "apiVersion")
	mirror := func(s *snapshot.Snapshot) {
		old := st.Machine(1)
		old.Status.AuthoritativeAPI, old.Status.Phase = machinev1.MachineAuthorityClusterAPI, new(machinev1.PhaseProvisioning)
		s.Add(old)
	}
	set := func(replicas int64) edit {
		return func(s *snapshot.Snapshot) {
			set := clustertest.ClusterAPI("set")
			setField(replicas, "spec", "replicas")(set)
			set.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "oc", Time: new(st.Ago(long))}})
			s.Add(set)
		}
	}
	for _, test := range []struct {
		code             string
		fault, lookAlike edit
	}{
		{"node-not-linked", all(running, names("")), all(running, mirror)},
		{"machine-failed", byClusterAPI("terminated"), byClusterAPI("terminated", paused)},
		{"metadata-not-copied", byClusterAPI("running", wantsLabel), byClusterAPI("running", wantsLabel, older)},
		{"pods-have-not-left", byClusterAPI("draining"), running},
		{"machine-still-there", byClusterAPI("terminating"), running},
	} {
		t.Run(test.code, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(audited(test.fault).Findings).To(ConsistOf(And(
				HaveField("Code", test.code), HaveField("Component", "Cloud Compute / Cluster API Providers"))))
			g.Expect(audited(test.lookAlike).Findings).To(BeEmpty())
		})
	}
	g := NewWithT(t)
	nodeGone := all(running, func(s *snapshot.Snapshot) { delete(s.Cluster.Nodes, worker) })
	g.Expect(audited(nodeGone).Findings).To(ConsistOf(And(
		HaveField("Code", "machines-node-gone"), HaveField("Inspect", ContainSubstring("machines.cluster.x-k8s.io")))))
	g.Expect(audited(set(3)).Findings).To(ConsistOf(HaveField("Code", "machineset-lacks-machines")))
	g.Expect(audited(set(1))).To(And(HaveField("Findings", BeEmpty()), HaveField("InProgress", BeEmpty())))
}

func TestOnlyTheControllersOfAHostsOwnAPIExplainIt(t *testing.T) {
	const complaint = "the wibble has failed"
	neverJoins := func(s *snapshot.Snapshot) {
		delete(s.Cluster.Nodes, worker)
		for _, machines := range []map[string]*machinev1.Machine{s.Cluster.Machines, s.ClusterAPI.Machines} {
			if machine := machines[st.MachineName(1)]; machine != nil {
				machine.Status.NodeRef = nil
			}
		}
		clear(s.Cluster.CSRs)
		keepAsking(s.Cluster, worker, time.Hour)
	}
	quotesIt := ContainElement(HaveField("Clues", ContainElement(HaveField("Text", ContainSubstring(complaint)))))
	for _, controller := range []struct {
		namespace, pod string
		ofClusterAPI   bool
	}{
		{facts.ApproverNamespace, "machine-approver-5d8f-x2x", false},
		{facts.ApproverNamespace, "machine-approver-capi-5d8f-x2x", true},
		{state.MachineNamespace, "machine-api-controllers-5d8f-x2x", false},
		{state.ClusterAPINamespace, "capi-controller-manager-5d8f-x2x", true},
		{state.ClusterAPINamespace, "capa-controller-manager-5d8f-x2x", true},
	} {
		for about, text := range map[string]string{"the host": st.MachineName(1) + ": " + complaint, "no host": complaint} {
			t.Run(controller.pod+" about "+about, func(t *testing.T) {
				logger := snapshot.LoggersOf(controller.namespace, controller.pod)[0]
				says := func(s *snapshot.Snapshot) {
					lines := []logline.Line{{Source: logger.Source, At: st.Ago(short).Time, Text: text}}
					s.Logs = []snapshot.Log{{Logger: logger, Pod: controller.pod, Lines: lines}}
				}
				own, other := audited(all(neverJoins, says)), audited(all(byClusterAPI("running"), neverJoins, says))
				if controller.ofClusterAPI {
					own, other = other, own
				}
				g := NewWithT(t)
				g.Expect(own.Findings).To(quotesIt)
				g.Expect(other.Findings).To(And(Not(BeEmpty()), Not(quotesIt)))
			})
		}
	}
}
