package audit_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

// An edit changes a healthy cluster of four hosts.
type edit func(*snapshot.Snapshot)

const long, short = 3 * time.Hour, time.Minute

func all(edits ...edit) edit {
	return func(s *snapshot.Snapshot) {
		for _, each := range edits {
			each(s)
		}
	}
}

func onWorker(change func(*corev1.Node)) edit {
	return func(s *snapshot.Snapshot) { change(s.Cluster.Nodes[worker]) }
}

func onMachine(change func(*machinev1.Machine)) edit {
	return func(s *snapshot.Snapshot) { change(s.Cluster.Machines[st.MachineName(1)]) }
}

func onPlatform(platform configv1.PlatformType) edit {
	return func(s *snapshot.Snapshot) { s.Cluster.Platform = platform }
}

func condition(kind corev1.NodeConditionType, status corev1.ConditionStatus, ago time.Duration) edit {
	return onWorker(func(n *corev1.Node) {
		n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: kind, Status: status, LastTransitionTime: st.Ago(ago)})
	})
}

func taint(key string, ago time.Duration) edit {
	return onWorker(func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Value: fmt.Sprint(st.Ago(ago).Unix()), TimeAdded: new(st.Ago(ago))})
	})
}

func heartbeat(ago time.Duration) edit {
	return onWorker(func(n *corev1.Node) { n.Status.Conditions[0].LastHeartbeatTime = st.Ago(ago) })
}

func kubelets(workers string) edit {
	return func(s *snapshot.Snapshot) {
		s.Cluster.Nodes[st.NodeName(0)].Status.NodeInfo.KubeletVersion = "v1.33.5+0a1b2c3"
		s.Cluster.Nodes[worker].Status.NodeInfo.KubeletVersion = workers
	}
}

func address(i int, ip string, replace bool) edit {
	return func(s *snapshot.Snapshot) {
		node := s.Cluster.Nodes[st.NodeName(i)]
		machine := s.Cluster.Machines[st.MachineName(i)]
		added := corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ip}
		if replace {
			node.Status.Addresses[0] = added
			return
		}
		node.Status.Addresses, machine.Status.Addresses = append(node.Status.Addresses, added), append(machine.Status.Addresses, added)
	}
}

func serviceNetwork(networks ...string) edit {
	return func(s *snapshot.Snapshot) {
		s.Add(&configv1.Network{Status: configv1.NetworkStatus{ServiceNetwork: networks}})
	}
}

func ovnAsks(issued bool, ages ...time.Duration) edit {
	return func(s *snapshot.Snapshot) {
		subject := pkix.Name{CommonName: "system:ovn-node:" + worker}
		key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
		der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: subject}, key)
		if err != nil {
			panic(err)
		}
		for _, age := range ages {
			request := st.Request(fmt.Sprint("csr-", age), worker, age)
			request.Spec.Request = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
			request.Spec.SignerName, request.Spec.Username = certificatesv1.KubeAPIServerClientSignerName, store.NodeUserPrefix+worker
			if issued {
				request.Status.Certificate = []byte("a certificate")
			}
			s.Add(request)
		}
	}
}

func pendingRequests(n int) edit {
	return func(s *snapshot.Snapshot) {
		for i := range n {
			st.Ask(s.Cluster, fmt.Sprint("burst-", i%11), 5*time.Minute)
		}
	}
}

func operator(name string, kind configv1.ClusterStatusConditionType, status configv1.ConditionStatus, ago time.Duration) edit {
	return func(s *snapshot.Snapshot) {
		s.Add(&configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: configv1.ClusterOperatorStatus{
			Conditions: []configv1.ClusterOperatorStatusCondition{{Type: kind, Status: status, LastTransitionTime: st.Ago(ago)}},
		}})
	}
}

// applying starts a version that long ago, after that many others.
func applying(ago time.Duration, earlier int) edit {
	return func(s *snapshot.Snapshot) {
		history := make([]configv1.UpdateHistory, 1+earlier)
		history[0] = configv1.UpdateHistory{State: configv1.PartialUpdate, StartedTime: st.Ago(ago)}
		s.Add(&configv1.ClusterVersion{Status: configv1.ClusterVersionStatus{History: history}})
	}
}

func scaledUp(ago time.Duration) edit {
	return func(s *snapshot.Snapshot) {
		set := clustertest.MachineSet("gpu", 0)
		set.Spec.Replicas, set.ManagedFields = new(int32(2)), []metav1.ManagedFieldsEntry{{Manager: "oc", Time: new(st.Ago(ago))}}
		s.Add(set)
	}
}

func clusterAPIMachine(name string, age time.Duration, node string) edit {
	return func(s *snapshot.Snapshot) {
		machine := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"phase": "Provisioned"}}}
		if node != "" {
			machine.Object["status"] = map[string]any{"phase": "Running", "nodeRef": map[string]any{"name": node}}
		}
		machine.SetGroupVersionKind(snapshot.ClusterAPIMachines.GroupVersionKind)
		machine.SetName(name)
		machine.SetNamespace(state.ClusterAPINamespace)
		machine.SetCreationTimestamp(st.Ago(age))
		s.Add(machine)
	}
}

func deleted(ago time.Duration, conditions ...machinev1.ConditionType) edit {
	return all(onWorker(func(n *corev1.Node) { st.Cordon(n, ago) }), onMachine(func(m *machinev1.Machine) {
		m.DeletionTimestamp = new(st.Ago(ago))
		for _, kind := range conditions {
			m.Status.Conditions = append(m.Status.Conditions, machinev1.Condition{Type: kind, Status: corev1.ConditionTrue})
		}
	}))
}

func podEndsIn(left time.Duration) edit {
	return func(s *snapshot.Snapshot) {
		pod := clustertest.Pod("openshift-ingress", "router", worker)
		pod.DeletionTimestamp = new(st.Ago(-left))
		s.Add(pod)
	}
}

func updating(ago time.Duration, asked, applied string) edit {
	return func(s *snapshot.Snapshot) {
		node := s.Cluster.Nodes[worker]
		rollOut(s.Cluster, ago)
		startUpdate(node)
		st.Cordon(node, ago)
		node.Annotations[state.DesiredDrain], node.Annotations[facts.LastAppliedDrain] = asked, applied
	}
}

func audited(change edit) *audit.Report {
	s := snapshot.New(st.Healthy(4))
	change(s)
	return audit.Of(s, audit.Options{})
}

func TestEachFaultIsNamedAndItsLookAlikeIsNot(t *testing.T) {
	silent := func(ago time.Duration) edit {
		return onWorker(func(n *corev1.Node) { st.SetReady(n, corev1.ConditionUnknown, ago) })
	}
	asksToJoin := func(since time.Duration) edit {
		return func(s *snapshot.Snapshot) { keepAsking(s.Cluster, worker, since) }
	}
	wantsLabel := onMachine(func(m *machinev1.Machine) { m.Spec.Labels = map[string]string{"team": "a"} })
	volume := onWorker(func(n *corev1.Node) { n.Status.VolumesAttached = []corev1.AttachedVolume{{Name: "a-disk"}} })
	othersHaveIPv6 := all(address(2, "2001:db8::2", false), address(3, "2001:db8::3", false))
	noMachineAPI := onWorker(func(n *corev1.Node) { delete(n.Annotations, state.MachineAnnotation) })
	degraded := onWorker(func(n *corev1.Node) {
		n.Annotations[state.ConfigState], n.Annotations[state.CurrentConfig] = "Degraded", ""
	})
	unlinked := all(noMachineAPI, onMachine(func(m *machinev1.Machine) {
		m.Status.NodeRef, m.Spec.ProviderID, m.Status.Addresses = nil, nil, m.Status.Addresses[1:]
	}))
	for _, test := range []struct {
		// want is the finding's stage and node, and a part of its cause.
		want             string
		fault, lookAlike edit
	}{
		{"ready 1: disk pressure", condition(corev1.NodeDiskPressure, "True", long), condition(corev1.NodeDiskPressure, "True", short)},
		{
			"ready 1: memory pressure",
			condition(corev1.NodeMemoryPressure, "True", long),
			condition(corev1.NodeMemoryPressure, "False", long),
		},
		{
			"ready 1: network is unavailable",
			condition(corev1.NodeNetworkUnavailable, "True", long),
			condition(corev1.NodeNetworkUnavailable, "False", long),
		},
		{
			"ready 1: autoscaler",
			taint(facts.AutoscalerRemovalTaint, long),
			all(taint(facts.AutoscalerRemovalTaint, 15*time.Minute), taint(facts.AutoscalerCandidateTaint, long)),
		},
		{"ready 1: remediation", taint(corev1.TaintNodeOutOfService, long), taint("medik8s.io/drain", long)},
		{"ready 1: remediation", taint("medik8s.io/remediation", long), taint("medik8s.io/remediation", short)},
		{"ready 1: clock is ahead", heartbeat(-long), heartbeat(-short)},
		{"ready 1: stale heartbeat", heartbeat(long), heartbeat(7 * time.Minute)},
		{"ready 1: certificate has expired", all(heartbeat(40*24*time.Hour), asksToJoin(long)), asksToJoin(long)},
		{"ready 1: certificate has expired", all(silent(long), asksToJoin(long)), all(silent(short), asksToJoin(short))},
		{
			"ready 1: reboot of a config update",
			all(updating(long, "drain-next", "drain-next"), silent(long)),
			all(updating(short, "drain-next", "drain-next"), silent(short)),
		},
		{"ready 1: has not uncordoned", updating(long, "uncordon-next", "drain-next"), updating(short, "uncordon-next", "drain-next")},
		{
			"machine-config 1: drain for a config update",
			updating(long, "drain-next", ""),
			all(updating(50*time.Minute, "drain-next", ""), podEndsIn(10*time.Minute)),
		},
		{"machine-config 1: too old", kubelets("v1.29.1"), kubelets("v1.30.9")},
		{"machine-config 1: Degraded", all(degraded, applying(time.Hour, 0)), all(degraded, applying(20*time.Minute, 0))},
		{
			"client-csr 1: network component",
			ovnAsks(false, 35*time.Minute, 20*time.Minute, 5*time.Minute),
			ovnAsks(false, long, long-15*time.Minute),
		},
		{
			"client-csr 1: network component",
			ovnAsks(false, 20*time.Minute, 5*time.Minute),
			all(ovnAsks(false, 20*time.Minute), ovnAsks(true, 5*time.Minute)),
		},
		{"client-csr : too many pending", pendingRequests(105), pendingRequests(104)},
		{
			"identity 1: no IPv6",
			all(othersHaveIPv6, serviceNetwork("172.30.0.0/16", "fd02::/112")),
			serviceNetwork("172.30.0.0/16", "fd02::/112"),
		},
		{"identity 1: no IPv6", othersHaveIPv6, all(othersHaveIPv6, serviceNetwork("172.30.0.0/16"))},
		{
			"identity 1: same address",
			all(onPlatform(configv1.BareMetalPlatformType), address(1, st.IP(2), true)),
			all(address(1, "fe80::1", false), address(2, "fe80::1", false)),
		},
		{"machine-link 1: labels or taints", wantsLabel, all(wantsLabel, onWorker(func(n *corev1.Node) { n.Labels["team"] = "xxx" }))},
		{"machine-link 1: InternalIP", unlinked, all(unlinked, onWorker(func(n *corev1.Node) { n.CreationTimestamp = st.Ago(short) }))},
		{"instance : fewer Machines", scaledUp(long), scaledUp(short)},
		{
			"instance : machine-api operator is not Available",
			operator("machine-api", "Available", "False", long),
			operator("console", "Available", "False", long),
		},
		{
			"client-csr : machine-approver operator",
			operator("machine-approver", "Degraded", "True", long),
			operator("machine-approver", "Degraded", "True", short),
		},
		{
			"machine-config : operator is Degraded",
			operator("machine-config", "Degraded", "True", long),
			all(operator("machine-config", "Degraded", "True", long), applying(long, 1)),
		},
		{
			"boot capi: never asked",
			clusterAPIMachine("capi", long, ""),
			clusterAPIMachine(st.MachineName(2), long, ""),
		},
		{
			"drain 1: has not finished",
			all(deleted(long, "Drainable"), podEndsIn(-time.Hour)),
			all(deleted(30*time.Minute, "Drainable"), podEndsIn(30*time.Minute)),
		},
		{
			"removed 1: volume",
			all(deleted(long, "Drained"), volume, onPlatform(configv1.VSpherePlatformType)),
			all(deleted(short, "Drained"), volume),
		},
	} {
		t.Run(test.want, func(t *testing.T) {
			g := NewWithT(t)
			where, cause, _ := strings.Cut(strings.Replace(test.want, " 1:", " "+worker+":", 1), ": ")
			findings := audited(test.fault).Findings
			g.Expect(summarise(findings)).To(ConsistOf(where))
			g.Expect(findings[0].Cause).To(And(ContainSubstring(cause), Not(ContainSubstring("node-"))))
			g.Expect(audited(test.lookAlike).Findings).To(BeEmpty())
		})
	}
}

func TestAnOperatorThatIsDegradedForANodeIsNoSecondFinding(t *testing.T) {
	report := audited(all(operator("machine-config", "Degraded", "True", long), condition(corev1.NodeDiskPressure, "True", long)))
	NewWithT(t).Expect(summarise(report.Findings)).To(ConsistOf("ready " + worker))
	NewWithT(t).Expect(report.InProgress).To(ConsistOf(HaveField("Operator", "machine-config")))
}

func TestALikelyCauseRestsOnRecentEvidenceAboutThatHost(t *testing.T) {
	requeued := func(machine string, ago time.Duration) edit {
		return func(s *snapshot.Snapshot) {
			s.Add(&corev1.Event{
				InvolvedObject: corev1.ObjectReference{Kind: "Machine", Name: machine}, Reason: "DrainRequeued", LastTimestamp: st.Ago(ago),
				Message: `Node drain requeued: error when evicting pods/"db-0" -n "shop": ` +
					`Cannot evict pod as it would violate the pod's disruption budget.`,
			})
		}
	}
	g, stuck := NewWithT(t), deleted(long, "Drainable")
	g.Expect(audited(all(stuck, requeued("machine-1", short))).Findings).To(ConsistOf(
		And(
			HaveField("Code", "drain-unfinished"),
			HaveField("LikelyCode", "budget-blocks-drain"),
			HaveField("LikelyCause", "a disruption budget blocks the drain"),
			HaveField("RestsOn", ContainSubstring("db-0")),
			HaveField("Try", Not(BeEmpty())),
		)))
	g.Expect(audited(all(stuck, requeued("machine-1", long), requeued("machine-2", short))).Findings).
		To(ConsistOf(HaveField("LikelyCause", "")))
}
