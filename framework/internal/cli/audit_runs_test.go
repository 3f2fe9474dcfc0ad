package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

const runMark = "k3x9q"

// midRun returns a cluster in which a run, at that time, has a clone with a Failed Machine, a cordoned worker and a paused health check.
func midRun(t *testing.T, at time.Time) (hosts []clustertest.Object, stored *corev1.ConfigMap) {
	failed := st.Joining(9, 0)
	failed.CreationTimestamp, failed.Labels = metav1.NewTime(at), map[string]string{state.MarkLabel: runMark}
	failed.Status.Phase = new(machinev1.PhaseFailed)
	hosts = []clustertest.Object{st.Pool("master", 1), st.Pool("worker", 2), failed}
	for i := range 3 {
		node := st.Node(i)
		node.Status.Conditions[0].LastHeartbeatTime.Reset()
		if i == 1 {
			st.CordonWith(node, "nodelife", st.Now.Sub(at)+time.Hour)
		}
		hosts = append(hosts, node, st.Machine(i))
	}
	data, err := json.Marshal(ledger.Document{Schema: 1, ClusterID: clustertest.ClusterID, Entries: []ledger.Entry{
		{ID: 1, Run: runMark, At: at, MachineSet: &ledger.MachineSet{Name: ledger.NameOf(runMark)}},
		{ID: 2, Run: runMark, At: at, Worker: &ledger.Worker{Name: st.NodeName(1)}},
		{ID: 3, Run: runMark, At: at, HealthCheck: &ledger.HealthCheck{Name: "workers"}},
	}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return hosts, &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: facts.LedgerName, CreationTimestamp: metav1.NewTime(at)},
		Data:       map[string]string{"ledger.json": string(data)},
	}
}

func leaseRenewedAt(at time.Time) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		TypeMeta:   metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: facts.LeaseName, CreationTimestamp: metav1.NewTime(at)},
		Spec:       coordinationv1.LeaseSpec{LeaseDurationSeconds: new(int32(60)), RenewTime: new(metav1.NewMicroTime(at))},
	}
}

func auditJSON(t *testing.T, source string) (report audit.Report, exit int) {
	output, exit := nodelife(t, t.TempDir(), "audit", "-o", "json", source)
	NewWithT(t).Expect(json.Unmarshal([]byte(output), &report)).To(Succeed(), output)
	return report, exit
}

func kubeconfigOf(t *testing.T, server *clustertest.Server) string {
	return kubeconfig(t, fmt.Sprintf(`{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": %q}}]}`, server.Config().Host))
}

var leftBehind = And(HaveField("Run", runMark), HaveField("Try", "nodelife cleanup"), HaveField("Details", ConsistOf(
	"MachineSet nodelife-"+runMark+" and its hosts", "borrowed worker "+st.NodeName(1), "paused MachineHealthCheck workers")))

func TestALiveRunsHostsAreNotBlamedAndADeadRunsChangesAre(t *testing.T) {
	g := NewWithT(t)
	hosts, stored := midRun(t, time.Now())
	server := clustertest.New(t, append(hosts, stored)...)
	c, err := cluster.Connect(t.Context(), server.Config())
	g.Expect(err).NotTo(HaveOccurred())
	lease, err := ledger.AcquireLease(t.Context(), c.Kube.CoordinationV1().Leases("default"), func(string) {}, func() {})
	g.Expect(err).NotTo(HaveOccurred())

	report, exit := auditJSON(t, kubeconfigOf(t, server))
	g.Expect(report.Findings).To(BeEmpty())
	g.Expect(report.InProgress).To(ContainElement(HaveField("Run", runMark)))
	g.Expect(exit).To(Equal(0))

	stranger := st.Joining(8, time.Minute)
	stranger.Status.Phase = new(machinev1.PhaseFailed)
	server.Add(stranger)
	report, _ = auditJSON(t, kubeconfigOf(t, server))
	g.Expect(report.Findings).To(ConsistOf(HaveField("Machine", stranger.Name)), "a live run excuses only its own hosts")
	server.Remove(stranger)

	g.Expect(lease.Release(t.Context())).To(Succeed())
	report, exit = auditJSON(t, kubeconfigOf(t, server))
	g.Expect(report.Findings).
		To(ContainElements(leftBehind, HaveField("Machine", st.MachineName(9))), "a failure that was kept is diagnosed")
	g.Expect(exit).To(Equal(10))

	server.Add(leaseRenewedAt(time.Now().Add(-2 * time.Minute)))
	table, exit := nodelife(t, t.TempDir(), "audit", kubeconfigOf(t, server))
	g.Expect(table).To(And(ContainSubstring("paused MachineHealthCheck workers"), ContainSubstring("try        nodelife cleanup")))
	g.Expect(exit).To(Equal(10))
}

func TestAnAuditThatMayNotReadTheLedgerSaysSo(t *testing.T) {
	for refused, says := range map[string]string{
		"list (configmaps|leases)": "ConfigMap default/nodelife-ledger",
		"list leases":              "Lease default/nodelife",
	} {
		g := NewWithT(t)
		hosts, stored := midRun(t, time.Now())
		server := clustertest.New(t, append(hosts, stored, leaseRenewedAt(time.Now()))...)
		server.Refuse(refused)
		report, exit := auditJSON(t, kubeconfigOf(t, server))
		g.Expect(report.Findings).To(BeEmpty(), refused)
		g.Expect(report.Unknowns).To(ContainElement(HaveField("Message", ContainSubstring(says+" could not be listed"))))
		g.Expect(exit).To(Equal(0))
	}
}

func TestADumpTellsOfRunsAsFarAsItCan(t *testing.T) {
	mayBeAlive := HaveField("Unknowns", ContainElement(HaveField("Message", ContainSubstring("if it has ended, run nodelife cleanup"))))
	dead := HaveField("Findings", ContainElement(leftBehind))
	byLabel := HaveField("Findings", ContainElement(And(HaveField("Run", runMark), HaveField("Details", ConsistOf("Machine machine-9")))))
	for name, test := range map[string]struct {
		age    time.Duration
		ledger bool
		// leases is nil if the dump has no file of them.
		leases []any
		exit   int
		want   OmegaMatcher
	}{
		"a live Lease": {
			time.Hour, true, []any{leaseRenewedAt(st.Now)}, 0, HaveField("InProgress", ContainElement(HaveField("Run", runMark))),
		},
		"an expired Lease":         {time.Hour, true, []any{leaseRenewedAt(st.Ago(5 * time.Minute).Time)}, 10, dead},
		"no Lease":                 {time.Hour, true, []any{}, 10, dead},
		"no file of Leases":        {time.Hour, true, nil, 0, mayBeAlive},
		"the same, days later":     {72 * time.Hour, true, nil, 10, dead},
		"labels alone":             {time.Hour, false, nil, 0, mayBeAlive},
		"labels alone, days later": {72 * time.Hour, false, nil, 10, byLabel},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			write := func(path string, data []byte) {
				g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700)).To(Succeed())
				g.Expect(os.WriteFile(filepath.Join(dir, path), data, 0o600)).To(Succeed())
			}
			writeList := func(path string, items any) {
				data, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
				g.Expect(err).NotTo(HaveOccurred())
				write(path, data)
			}
			hosts, stored := midRun(t, st.Ago(test.age).Time)
			write("timestamp", []byte(st.Now.String()))
			writeList("cluster-scoped-resources/core/nodes.yaml", hosts)
			if test.ledger {
				writeList("namespaces/default/core/configmaps.yaml", []any{stored})
			}
			if test.leases != nil {
				writeList("namespaces/default/coordination.k8s.io/leases.yaml", test.leases)
			}
			report, exit := auditJSON(t, "--from="+dir)
			g.Expect(report).To(test.want)
			g.Expect(exit).To(Equal(test.exit), "%+v", report.Findings)
		})
	}
}

func TestTheHostsOfAnAdoptedMachineSetAreNoLeftovers(t *testing.T) {
	objects := clustertest.Healthy(3)
	for _, object := range objects {
		if node, ok := object.(*corev1.Node); ok {
			node.Status.Conditions[0].LastHeartbeatTime.Reset()
		}
		if object.GetName() == st.NodeName(1) || object.GetName() == st.MachineName(1) {
			object.GetLabels()[state.MarkLabel] = runMark
		}
	}
	report, _ := auditJSON(t, kubeconfigOf(t, clustertest.New(t, objects...)))
	NewWithT(t).Expect(report).To(And(HaveField("Nodes", 3), HaveField("Findings", BeEmpty())))
}
