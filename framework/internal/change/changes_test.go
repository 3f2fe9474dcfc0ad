package change_test

import (
	"context"
	"net/netip"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func open(t *testing.T, more ...clustertest.Object) (*WithT, *clustertest.Server, *change.Client) {
	t.Helper()
	server := clustertest.New(t, append(clustertest.Healthy(3), more...)...)
	server.PlayNamespaces()
	return NewWithT(t), server, server.Client(server.Provider())
}

// pause holds off the health checks that cover worker 1.
func pause(ctx context.Context, client *change.Client) error {
	return client.PauseHealthChecks(ctx, scenario, client.Timeline.Find(state.Named(statetest.NodeName(1))).Machine)
}

func provision(ctx context.Context, client *change.Client) (ledger.Entry, error) {
	return client.Provision(ctx, scenario, client.Adapter.(platform.Provisioner), platform.Plan{
		ID:        "spare",
		NodeName:  statetest.NodeName(7),
		Mark:      client.Ledger.Mark(),
		Addresses: []netip.Addr{netip.MustParseAddr(statetest.IP(7))},
	})
}

// changes holds each way in which a client changes a cluster, with the request that does so.
var changes = map[string]struct {
	request string
	make    func(context.Context, *change.Client) error
}{
	"namespace": {"create namespaces", func(ctx context.Context, client *change.Client) error {
		_, err := client.Pods(ctx)
		return err
	}},
	"clone": {"create machinesets", func(ctx context.Context, client *change.Client) error {
		_, err := client.Clone(ctx, scenario, "", nil)
		return err
	}},
	"host": {"provision hosts", func(ctx context.Context, client *change.Client) error {
		_, err := provision(ctx, client)
		return err
	}},
	"object": {"create machineconfigs", func(ctx context.Context, client *change.Client) error {
		return client.Create(ctx, scenario, machineConfig("99-test"))
	}},
	"pause": {"patch machinehealthchecks", pause},
	"act": {"patch nodes", func(ctx context.Context, client *change.Client) error {
		return client.Act(ctx, scenario, "cordoned "+statetest.NodeName(1), func() error {
			return change.Cordon(ctx, client.Cluster.Kube, statetest.NodeName(1))
		})
	}},
}

func TestEachChangeIsInTheLedgerBeforeItIsMade(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			g, server, client := open(t, clustertest.HealthCheck("check"))
			var target string
			var stored []ledger.Entry
			server.Before(change.request, func(r clustertest.Request) { target, stored = r.Name, server.Entries() })
			g.Expect(change.make(t.Context(), client)).To(Succeed())
			g.Expect(server.Changes()).To(Equal([]string{change.request + " " + target}))
			g.Expect(stored).
				To(HaveExactElements(And(HaveField("Run", client.Ledger.Mark()), HaveField("String()", ContainSubstring(target)))))
		})
	}
}

func TestNoChangeIsMadeIfTheLedgerCannotBeWritten(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			g, server, client := open(t, clustertest.HealthCheck("check"))
			server.Refuse(clustertest.LedgerWrite)
			g.Expect(change.make(t.Context(), client)).To(MatchError(ContainSubstring(clustertest.Refused)))
			g.Expect(server.Writes()).To(BeEmpty())
		})
	}
}

// A change that seems to have failed may have landed.
func TestAFailedChangeIsReportedAndStaysInTheLedger(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			g, server, client := open(t, clustertest.HealthCheck("check"))
			server.Refuse(change.request)
			g.Expect(change.make(t.Context(), client)).To(MatchError(ContainSubstring(clustertest.Refused)))
			g.Expect(server.Entries()).To(HaveLen(1))
		})
	}
}

func TestARepeatedRequestFindsItsOwnWork(t *testing.T) {
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			g, server, client := open(t, clustertest.HealthCheck("check"))
			server.Repeat(change.request)
			g.Expect(change.make(t.Context(), client)).To(Succeed())
			g.Expect(server.Entries()).To(HaveLen(1))
		})
	}
}

func TestTheNamespaceIsMadeOnceAndMarked(t *testing.T) {
	g, server, client := open(t)
	g.Expect(server.Writes()).To(BeEmpty(), "opening changes nothing")
	var callers sync.WaitGroup
	errs := make([]error, 3)
	for i := range errs {
		callers.Go(func() { _, errs[i] = client.Pods(t.Context()) })
	}
	callers.Wait()
	g.Expect(errs).To(HaveEach(Succeed()))
	g.Expect(server.Entries()).To(HaveLen(1))
	made := clustertest.Get(server, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: client.Ledger.Name()}})
	g.Expect(made.Labels).To(HaveKeyWithValue(state.MarkLabel, client.Ledger.Mark()))
}

func TestACreatedObjectIsMarkedAndKeepsItsLabels(t *testing.T) {
	g, server, client := open(t)
	object := machineConfig("99-test")
	object.SetLabels(map[string]string{"role": "x"})
	g.Expect(client.Create(t.Context(), scenario, object)).To(Succeed())
	g.Expect(clustertest.Get(server, object).GetLabels()).To(Equal(map[string]string{"role": "x", state.MarkLabel: client.Ledger.Mark()}))
}

func TestSomebodyElsesObjectOfThatNameIsNotUsed(t *testing.T) {
	for _, labels := range []map[string]string{nil, {state.MarkLabel: "other"}} {
		theirs := machineConfig("99-test")
		theirs.SetLabels(labels)
		g, server, client := open(t, theirs)
		g.Expect(client.Create(t.Context(), scenario, machineConfig("99-test"))).To(MatchError(ContainSubstring("already exists")))
		g.Expect(server.Changes()).To(BeEmpty())
	}
}

func TestACloneStartsEmptyAndItsHostsAreNotedBeforeItShrinks(t *testing.T) {
	g, server, client := open(t)
	entry, err := client.Clone(t.Context(), scenario, "", func(context.Context, []byte) ([]byte, error) {
		return []byte(`{"edited":true}`), nil
	})
	g.Expect(err).To(Succeed())
	clone := clustertest.Get(server, clustertest.MachineSet(entry.MachineSet.Name, 0))
	g.Expect(clone.Labels).To(HaveKeyWithValue(state.MarkLabel, client.Ledger.Mark()))
	g.Expect(clone.Spec.Replicas).To(HaveValue(BeZero()))
	g.Expect(clone.Spec.Template.Spec.ProviderSpec.Value.Raw).To(MatchJSON(`{"edited":true}`))
	g.Expect(client.Scale(t.Context(), entry, 1)).To(Succeed())
	machine := clustertest.Member(clone, 7)
	server.Add(machine)
	server.ClearWrites()

	g.Expect(client.Scale(t.Context(), entry, 0)).To(Succeed())
	g.Expect(server.Writes()).To(HaveExactElements(MatchRegexp(clustertest.LedgerWrite), "patch machinesets "+clone.Name))
	g.Expect(server.Entries()[0].MachineSet.Hosts).To(HaveExactElements(
		And(HaveField("ProviderID", *machine.Spec.ProviderID), HaveField("Names", ContainElement(statetest.NodeName(7))))))
}

func TestACloneIsNotScaledIfItsHostsCannotBeNoted(t *testing.T) {
	g, server, client := open(t)
	entry, err := client.Clone(t.Context(), scenario, "", nil)
	g.Expect(err).To(Succeed())
	g.Expect(client.Scale(t.Context(), entry, 1)).To(Succeed())
	clone := clustertest.Get(server, clustertest.MachineSet(entry.MachineSet.Name, 0))
	server.Add(clustertest.Member(clone, 7))
	server.Refuse(clustertest.LedgerWrite)
	g.Expect(client.Scale(t.Context(), entry, 0)).To(MatchError(ContainSubstring(clustertest.Refused)))
	g.Expect(clustertest.Get(server, clone).Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
}

func TestOnlyOurLifecycleHooksAreReleased(t *testing.T) {
	g, server, client := open(t)
	machine := statetest.Machine(1)
	ours := machinev1.LifecycleHook{Name: "hold", Owner: state.Domain}
	theirs, late := machinev1.LifecycleHook{Name: "backup", Owner: "storage"}, machinev1.LifecycleHook{Name: "late", Owner: "storage"}
	clustertest.Edit(server, machine, func(m *machinev1.Machine) {
		m.Spec.LifecycleHooks.PreDrain = []machinev1.LifecycleHook{ours, theirs}
		m.Spec.LifecycleHooks.PreTerminate = []machinev1.LifecycleHook{ours}
	})
	addLate := sync.OnceFunc(func() {
		clustertest.Edit(server, machine, func(m *machinev1.Machine) {
			m.Spec.LifecycleHooks.PreTerminate = append(m.Spec.LifecycleHooks.PreTerminate, late)
		})
	})
	server.Before("(patch|update) machines", func(clustertest.Request) { addLate() })
	for range 2 {
		g.Expect(client.ReleaseHooks(t.Context(), machine)).To(Succeed())
		g.Expect(clustertest.Get(server, machine).Spec.LifecycleHooks).To(Equal(machinev1.LifecycleHooks{
			PreDrain: []machinev1.LifecycleHook{theirs}, PreTerminate: []machinev1.LifecycleHook{late},
		}))
	}
	g.Expect(client.ReleaseHooks(t.Context(), statetest.Machine(9))).To(Succeed())
	g.Expect(server.Writes()).To(HaveLen(1))
}

func TestOnlyActiveHealthChecksThatCoverTheMachineArePaused(t *testing.T) {
	covering, unrelated := clustertest.HealthCheck("covering"), clustertest.HealthCheck("unrelated")
	paused := clustertest.HealthCheck("paused")
	paused.Annotations = map[string]string{facts.HealthCheckPaused: ""}
	unrelated.Spec.Selector.MatchLabels[state.MachineSetLabel] = "infra"
	g, server, client := open(t, covering, paused, unrelated)
	g.Expect(pause(t.Context(), client)).To(Succeed())
	g.Expect(server.Changes()).To(Equal([]string{"patch machinehealthchecks covering"}))
	g.Expect(clustertest.Get(server, covering).Annotations).To(HaveKeyWithValue(facts.HealthCheckPaused, client.Ledger.Name()))
	g.Expect(server.Entries()).To(HaveExactElements(HaveField("HealthCheck.Name", "covering")))
}

func TestAHostGetsTheIgnitionStubAndTheLedgerDoesNot(t *testing.T) {
	g, server, client := open(t)
	booted := make(chan []byte, 1)
	server.After("provision hosts", func(r clustertest.Request) { booted <- r.Body })
	g.Expect(provision(t.Context(), client)).Error().To(Succeed())
	g.Expect(booted).To(Receive(MatchJSON(clustertest.Ignition)))
	g.Expect(clustertest.Get(server, clustertest.LedgerMap()).Data).NotTo(ContainElement(ContainSubstring("ignition")))
}

func TestOnlyTheAddedHostsOwnRequestIsApproved(t *testing.T) {
	g, server, client := open(t)
	entry, err := provision(t.Context(), client)
	g.Expect(err).To(Succeed())
	serving := func(name string, host, address int) *certificatesv1.CertificateSigningRequest {
		request := statetest.Request(name, statetest.NodeName(host), 0, statetest.IP(address))
		request.Spec.Groups = []string{"system:nodes", "system:authenticated"}
		request.Spec.Usages = append(request.Spec.Usages, certificatesv1.UsageDigitalSignature)
		return request
	}
	// The host's own is last in every order, so the others have been looked at when it is approved.
	server.Add(serving("a-earlier", 7, 7), clustertest.Fresh(serving("b-other-host", 8, 8)),
		clustertest.Fresh(serving("c-other-address", 7, 1)), clustertest.Fresh(serving("d-own", 7, 7)))
	ctx, cancel := context.WithTimeout(t.Context(), client.Timeouts[stage.Registered])
	defer cancel()
	g.Expect(client.Approve(ctx, entry, func(*state.CSR) { cancel() })).To(MatchError(context.Canceled))
	g.Expect(server.Changes()[1:]).To(Equal([]string{"update certificatesigningrequests/approval d-own"}))
}
