package change_test

import (
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

func (w *world) clone() *machinev1.MachineSet {
	w.t.Helper()
	entry, err := w.run.Clone(w.t.Context(), scenario, "", nil)
	w.Expect(err).To(Succeed())
	return clustertest.Get(w.Server, clustertest.MachineSet(entry.MachineSet.Name, 0))
}

// join makes host i a member of a set, with its Machine, Node and client CSR.
func (w *world) join(set *machinev1.MachineSet, i int) *machinev1.Machine {
	machine, node := clustertest.Member(set, i), clustertest.Fresh(statetest.Node(i))
	node.Annotations[state.MachineAnnotation] = machine.Namespace + "/" + machine.Name
	w.Add(machine, node, request("csr-"+machine.Name, i))
	return machine
}

// unlinked is a Machine of a set whose host i has an instance, and no Node that the Machine knows of.
func unlinked(set *machinev1.MachineSet, i int) *machinev1.Machine {
	machine := clustertest.Member(set, i)
	machine.Status = statetest.Joining(i, 0).Status
	return machine
}

// stray is a Node that host i has just registered, and that no Machine is linked to.
func stray(i int) *corev1.Node {
	node := clustertest.Fresh(statetest.Node(i))
	delete(node.Annotations, state.MachineAnnotation)
	return node
}

// departed leaves host 7 in a clone's entry, with its Machine gone.
func (w *world) departed() *machinev1.MachineSet {
	w.t.Helper()
	set := w.clone()
	machine := unlinked(set, 7)
	w.Add(machine)
	w.Expect(w.run.Scale(w.t.Context(), w.Entries()[0], 0)).To(Succeed())
	w.Remove(machine)
	return set
}

func TestACloneGoesWithItsOwnHostsAndRequests(t *testing.T) {
	w := newWorld(t)
	set := w.clone()
	machine := w.join(set, 7)
	w.Add(request("another-hosts", 1, statetest.IP(1)), statetest.Request("an-earlier-namesakes", statetest.NodeName(7), 0))
	var noted []ledger.Entry
	w.Before("delete machinesets", func(clustertest.Request) { noted = w.Entries() })
	w.Expect(w.cleansUp()).To(Equal([]string{
		"delete machinesets " + set.Name, "delete machines " + machine.Name, "delete certificatesigningrequests csr-" + machine.Name,
	}))
	w.Expect(noted).To(HaveExactElements(HaveField("MachineSet.Hosts", HaveLen(1))), "nothing else ties a CSR to a Machine that has gone")
}

func TestAMachineMadeWhileItsSetIsDeletedGoesToo(t *testing.T) {
	w := newWorld(t)
	before, set := w.contents(), w.clone()
	first := w.join(set, 7)
	w.After("delete machines "+first.Name, func(clustertest.Request) { w.join(set, 8) })
	w.cleansUp()
	w.Expect(w.contents()).To(Equal(before))
}

func TestOurLifecycleHookIsReleasedAndAnothersIsObeyed(t *testing.T) {
	w := newWorld(t)
	machine := w.join(w.clone(), 7)
	ours, theirs := machinev1.LifecycleHook{Name: "hold", Owner: state.Domain}, machinev1.LifecycleHook{Name: "backup", Owner: "storage"}
	clustertest.Edit(w.Server, machine, func(m *machinev1.Machine) {
		m.Spec.LifecycleHooks.PreDrain = []machinev1.LifecycleHook{ours, theirs}
	})
	w.provider.Add(platform.Instance{ID: *machine.Spec.ProviderID, Name: machine.Name, State: platform.Running})
	w.Expect(w.cleanup(impatient)).To(MatchError(ContainSubstring(machine.Name)))
	w.Expect(w.Entries()).To(HaveLen(1))
	w.Expect(clustertest.Get(w.Server, machine).Spec.LifecycleHooks.PreDrain).To(ConsistOf(theirs))
	w.Expect(w.Changes()).NotTo(ContainElement(MatchRegexp("^(terminate|delete nodes)")))

	clustertest.Edit(w.Server, machine, func(m *machinev1.Machine) { m.Spec.LifecycleHooks.PreDrain = nil })
	w.cleansUp()
	w.Expect(clustertest.Get(w.Server, machine)).To(BeNil())
}

func TestLeakedInstancesAreSweptAndNoOthers(t *testing.T) {
	w := newWorld(t)
	set := w.clone()
	for _, name := range []string{set.Name + "-leak", set.Name + "x-longer", "nodelife-other-abc-theirs"} {
		w.provider.Add(platform.Instance{ID: name, Name: name, State: platform.Running})
	}
	for _, call := range []string{"list instances", "terminate instances"} {
		allow := w.Refuse(call)
		w.Expect(w.cleanup()).To(MatchError(ContainSubstring(clustertest.Refused)))
		w.Expect(w.Entries()).To(HaveLen(1))
		allow()
	}
	w.Expect(w.cleansUp()).To(Equal([]string{"terminate instances " + set.Name + "-leak"}))
}

func TestANodeThatWasNeverLinkedIsDeleted(t *testing.T) {
	w := newWorld(t)
	before := w.contents()
	set, namedAfterItsMachine := w.departed(), stray(8)
	namedAfterItsMachine.Name = set.Name + "-x1y2z"
	w.Add(stray(7), request("client", 7), request("serving", 7, statetest.IP(7)))
	w.Add(namedAfterItsMachine, clustertest.Fresh(statetest.Request("named", namedAfterItsMachine.Name, 0)))
	w.cleansUp()
	w.Expect(w.contents()).To(Equal(before))
}

func TestTheNextUserOfANameOrAddressIsLeft(t *testing.T) {
	workers := clustertest.MachineSet("workers", 0)
	for name, reuse := range map[string]func(*world){
		"another instance's Node": func(w *world) {
			node := stray(7)
			node.Spec.ProviderID = "aws:///zone-a/i-another"
			w.Add(node)
		},
		"a Node older than the clone": func(w *world) {
			node := stray(7)
			node.CreationTimestamp = statetest.Ago(0)
			w.Add(node)
		},
		"the same physical host in another set": func(w *world) { w.join(workers, 7) },
		"a Machine that has no Node yet":        func(w *world) { w.Add(unlinked(workers, 7)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			set := w.departed()
			reuse(w)
			w.Add(request("theirs", 7))
			w.Expect(w.cleansUp()).To(Equal([]string{"delete machinesets " + set.Name}))
		})
	}
}

func TestAClonesInstancesAreRegisteredWithNoLoadBalancer(t *testing.T) {
	w := newWorld(t)
	clustertest.Edit(w.Server, clustertest.MachineSet("workers", 0), func(set *machinev1.MachineSet) {
		set.Spec.Template.Spec.ProviderSpec.Value.Raw = []byte(
			`{"instanceType":"m6i.xlarge","loadBalancers":[{"name":"shop"}],"internalLoadBalancer":"shop","targetPools":["shop"]}`)
	})
	w.Expect(w.clone().Spec.Template.Spec.ProviderSpec.Value.Raw).To(MatchJSON(`{"instanceType":"m6i.xlarge"}`))
}
