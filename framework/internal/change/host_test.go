package change_test

import (
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/platform"
)

// provision boots host 7 under that name. It is a VM if the name holds the run's mark, and otherwise a physical spare.
func (w *world) provision(name string) ledger.Entry {
	w.t.Helper()
	entry, err := w.run.Provision(w.t.Context(), scenario, w.provider, platform.Plan{
		ID: "host-7", NodeName: name, Mark: w.run.Ledger.Mark(), Addresses: []netip.Addr{netip.MustParseAddr(statetest.IP(7))},
	})
	w.Expect(err).To(Succeed())
	return entry
}

// joinByHand registers a provisioned host, and has the run note its Node.
func (w *world) joinByHand(entry ledger.Entry) *corev1.Node {
	w.t.Helper()
	node := stray(7)
	node.Name = entry.Host.Plan.NodeName
	w.Add(node, clustertest.Fresh(statetest.Request("own", node.Name, 0, statetest.IP(7))))
	w.CatchUp(w.run)
	w.Expect(w.run.NoteHost(w.t.Context(), entry.ID)).Error().To(Succeed())
	return node
}

// A kubelet that still ran would register again.
func TestAnAddedHostIsDrainedAndDestroyedBeforeItsNodeGoes(t *testing.T) {
	w := newWorld(t)
	node := w.joinByHand(w.provision(statetest.NodeName(7)))
	w.Add(clustertest.Pod("shop", "web", node.Name), request("another-hosts", 8), request("another-address", 7, statetest.IP(1)),
		statetest.Request("an-earlier-namesakes", node.Name, 0))
	w.Expect(w.cleansUp()).To(Equal([]string{
		"patch nodes " + node.Name, "create pods/eviction web", "destroy hosts " + node.Name,
		"delete nodes " + node.Name, "delete certificatesigningrequests own",
	}))
}

func TestANodeThatRegistersAtTheLastMomentIsDeleted(t *testing.T) {
	w := newWorld(t)
	before := w.contents()
	w.provision(statetest.NodeName(7))
	w.Before("destroy hosts", func(clustertest.Request) { w.Add(stray(7), request("own", 7)) })
	w.cleansUp()
	w.Expect(w.contents()).To(Equal(before))
}

func TestASpareThatHasBecomeAMemberIsLeft(t *testing.T) {
	w := newWorld(t)
	w.Remove(w.joinByHand(w.provision(statetest.NodeName(7))))
	w.Add(stray(7))
	w.Expect(w.cleansUp()).To(BeEmpty())
}

func TestAHostWhoseNodeIsOlderThanItsEntryIsLeft(t *testing.T) {
	w := newWorld(t)
	w.provision(statetest.NodeName(1))
	w.Expect(w.cleansUp()).To(BeEmpty())
}

func TestOurVMIsDestroyedEvenIfItHasRegisteredAgain(t *testing.T) {
	w := newWorld(t)
	before := w.contents()
	node := w.joinByHand(w.provision(w.run.Ledger.Name() + "-vm"))
	w.Remove(node)
	w.Add(clustertest.Fresh(node))
	w.cleansUp()
	w.Expect(w.contents()).To(Equal(before))
}

func TestAHostStaysOpenWithoutAnAdapterToDestroyIt(t *testing.T) {
	w := newWorld(t)
	w.joinByHand(w.provision(statetest.NodeName(7)))
	w.Expect(w.cleanup(func(client *change.Client) { client.Adapter = nil })).To(MatchError(ContainSubstring("cannot destroy hosts")))
	w.Expect(w.Changes()).To(BeEmpty())
	w.Expect(w.Entries()).To(HaveLen(1))
}
