package state_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

func TestAddressesAreDistinctCanonicalValues(t *testing.T) {
	g := NewWithT(t)
	addresses := []corev1.NodeAddress{
		{Type: corev1.NodeExternalIP, Address: "192.0.2.1"},
		{Type: corev1.NodeInternalIP, Address: "192.0.2.1"},
		{Type: corev1.NodeInternalIP, Address: ""},
		{Type: corev1.NodeInternalIP, Address: "::ffff:192.0.2.1"},
		{Type: corev1.NodeInternalIP, Address: "2001:DB8:0:0::1"},
		{Type: corev1.NodeInternalDNS, Address: "Worker.Example."},
		{Type: corev1.NodeHostName, Address: "worker.example"},
	}
	g.Expect(state.Addresses(addresses)).To(Equal([]string{"192.0.2.1", "2001:db8::1", "worker.example"}))
	g.Expect(state.Addresses(addresses, corev1.NodeHostName)).To(Equal([]string{"worker.example"}))
}

func TestBacks(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*machinev1.Machine, *corev1.Node)
		want   bool
	}{
		"provider ID in another case": {func(m *machinev1.Machine, n *corev1.Node) {
			m.Status.Addresses, n.Spec.ProviderID = nil, "AWS:///ZONE-A/I-1"
		}, true},
		"another instance, same address": {func(_ *machinev1.Machine, n *corev1.Node) { n.Spec.ProviderID += "0" }, false},
		"nodeRef to another": {func(m *machinev1.Machine, _ *corev1.Node) {
			m.Status.NodeRef = &corev1.ObjectReference{Name: "other"}
		}, false},
		"name with a trailing dot": {func(m *machinev1.Machine, n *corev1.Node) {
			n.Spec.ProviderID = ""
			m.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalDNS, Address: "NODE-1.example.internal."}}
		}, true},
		"address alone": {func(_ *machinev1.Machine, n *corev1.Node) { n.Spec.ProviderID, n.Name = "", "renamed" }, true},
		"empty addresses on both": {func(m *machinev1.Machine, n *corev1.Node) {
			m.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP}}
			n.Spec.ProviderID, n.Status.Addresses = "", m.Status.Addresses
		}, false},
	} {
		machine, node := st.Joining(1, time.Hour), st.Node(1)
		test.change(machine, node)
		NewWithT(t).Expect(state.Backs(machine, node)).To(Equal(test.want), name)
	}
}

func TestPoolOf(t *testing.T) {
	c := st.Healthy(2)
	store.Add(c, st.Pool("infra", 0))
	store.Add(c, st.Pool("gpu", 0))
	everything := st.Pool("empty-selector", 0)
	everything.Spec.NodeSelector = &metav1.LabelSelector{}
	store.Add(c, everything)
	for want, roles := range map[string][]string{
		"worker": {"worker"}, "infra": {"worker", "infra"}, "master": {"worker", "infra", "gpu", "master"},
		"none": {"edge"}, "pools gpu, infra all select it": {"infra", "gpu"},
	} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{}}}
		for _, role := range roles {
			node.Labels[state.RolePrefix+role] = ""
		}
		got := "none"
		if pool, err := c.PoolOf(node); err != nil {
			got = err.Error()
		} else if pool != nil {
			got = pool.Name
		}
		NewWithT(t).Expect(got).To(Equal(want))
	}
}

func TestParseCSR(t *testing.T) {
	type object = certificatesv1.CertificateSigningRequest
	decided := func(kinds ...certificatesv1.RequestConditionType) func(*object) {
		return func(o *object) {
			for _, kind := range kinds { // Old releases gave conditions no status.
				o.Status.Conditions = append(o.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{Type: kind})
			}
		}
	}
	sans := []string{"Worker.Example", "192.0.2.1"}
	for name, test := range map[string]struct {
		sans   []string
		change func(*object)
		want   string
	}{
		"client":                   {nil, decided(), "w false [] pending"},
		"serving":                  {sans, decided(), "w true [worker.example 192.0.2.1] pending"},
		"client without a signer":  {nil, func(o *object) { o.Spec.SignerName = "" }, "w false [] pending"},
		"serving without a signer": {sans, func(o *object) { o.Spec.SignerName = "" }, "w true [worker.example 192.0.2.1] pending"},
		"approved":                 {nil, decided(certificatesv1.CertificateApproved), "w false [] approved"},
		"approved, then failed": {
			nil, decided(certificatesv1.CertificateApproved, certificatesv1.CertificateFailed), "w false [] refused",
		},
		"issued":               {nil, func(o *object) { o.Status.Certificate = []byte("x") }, "w false [] issued"},
		"client renewal":       {nil, func(o *object) { o.Spec.Username = "system:node:w" }, ""},
		"the network plugin's": {nil, func(o *object) { o.Spec.SignerName = certificatesv1.KubeAPIServerClientSignerName }, ""},
		"serving for another":  {sans, func(o *object) { o.Spec.Username = "system:node:other" }, ""},
		"garbled":              {nil, func(o *object) { o.Spec.Request = []byte("redacted") }, ""},
	} {
		request := st.Request("csr", "w", time.Minute, test.sans...)
		test.change(request)
		got := ""
		if csr := store.ParseCSR(request); csr != nil {
			got = fmt.Sprintf("%s %t %v %s", csr.Node, csr.Serving, csr.SANs, csr.Status())
		}
		NewWithT(t).Expect(got).To(Equal(test.want), name)
	}
}

func TestWithinOneSecondTheIssuedRequestSortsLast(t *testing.T) {
	csrs := []*state.CSR{
		{Name: "a", Issued: true, Created: st.Now},
		{Name: "b", Created: st.Now},
		{Name: "c", Created: st.Now.Add(-time.Second)},
	}
	state.SortCSRs(csrs)
	NewWithT(t).Expect(csrs[0].Name + csrs[1].Name + csrs[2].Name).To(Equal("cba"))
}

func TestFindTellsAHostFromItsNamesake(t *testing.T) {
	g := NewWithT(t)
	c := st.Healthy(2)
	old := c.Nodes[st.NodeName(1)]
	st.Ask(c, old.Name, time.Hour)
	g.Expect(c.Find(state.Existing(old))).To(And(HaveField("Node", old), HaveField("Settled", true), HaveField("MachineName", "machine-1")))
	g.Expect(c.Find(state.Replacing(old)).Node).To(BeNil())
	g.Expect(c.Find(state.Joining(old.Name, st.Ago(time.Minute).Time))).
		To(And(HaveField("Node", BeNil()), HaveField("ClientCSRs", BeEmpty())))

	delete(c.Nodes, old.Name)
	c.DeletedNodes = append(c.DeletedNodes, old)
	g.Expect(c.Find(state.OfMachine("machine-1"))).To(And(HaveField("Node", BeNil()), HaveField("DeletedNode", old)))

	again := st.Node(1)
	again.UID, again.CreationTimestamp, again.Annotations = "new", st.Ago(0), nil
	store.Add(c, again)
	g.Expect(c.Find(state.Replacing(old))).
		To(And(HaveField("Node", again), HaveField("Settled", false), HaveField("MachineName", "machine-1")))
}

func TestHosts(t *testing.T) {
	const name, member = "node-1.example.internal", "node-1.example.internal machine-1 node"
	unlink := func(c *state.Cluster) {
		c.Machines["machine-1"].Status.NodeRef = nil
		delete(c.Nodes[name].Annotations, state.MachineAnnotation)
	}
	for title, test := range map[string]struct {
		change func(*state.Cluster)
		want   []string
	}{
		"a link that has not formed": {unlink, []string{member}},
		"a Failed Machine that had the address": {func(c *state.Cluster) {
			unlink(c)
			failed := st.Joining(1, time.Hour)
			failed.Name, failed.Status.Phase = "failed", new(machinev1.PhaseFailed)
			store.Add(c, failed)
		}, []string{"failed failed", member}},
		"an old Machine whose Node's name was reused": {func(c *state.Cluster) {
			old := st.Machine(1)
			old.Name = "old"
			store.Add(c, old)
		}, []string{member, "old old vanished"}},
		"an annotation that names the wrong Machine": {func(c *state.Cluster) {
			c.Nodes[name].Annotations[state.MachineAnnotation] = "x/gone"
		}, []string{member}},
		"a deleted Node": {func(c *state.Cluster) { delete(c.Nodes, name) }, []string{name + " machine-1 vanished"}},
		"a Machine's host under another domain": {func(c *state.Cluster) {
			store.Add(c, st.Joining(2, time.Hour))
			st.Ask(c, "node-2.corp.example", time.Minute)
		}, []string{member, "node-2.corp.example machine-2"}},
		"a Machine whose addresses are late": {func(c *state.Cluster) {
			store.Add(c, st.Joining(2, time.Hour))
			c.Machines["machine-2"].Status.Addresses = nil
			st.Ask(c, "machine-2", time.Minute)
		}, []string{"machine-2 machine-2", member}},
		"a host known by its requests": {func(c *state.Cluster) {
			st.Ask(c, "upi", time.Hour)
			st.Ask(c, "upi", time.Minute)
		}, []string{member, "upi "}},
		"what a scale-down leaves": {func(c *state.Cluster) {
			st.Ask(c, "gone", time.Hour)
			st.Issue(st.Ask(c, "gone", time.Minute))
		}, []string{member}},
		"a removed host's serving CSR": {func(c *state.Cluster) { st.Ask(c, "gone", time.Hour, "gone") }, []string{member}},
		"a denied stranger":            {func(c *state.Cluster) { st.Ask(c, "stranger", time.Hour).Refused = true }, []string{member}},
	} {
		c := st.Healthy(2)
		test.change(c)
		var got []string
		for _, host := range c.Hosts() {
			summary := host.Name + " " + host.MachineName
			if host.Node != nil {
				summary += " node"
			} else if host.Vanished {
				summary += " vanished"
			}
			if host.Name != st.NodeName(0) {
				got = append(got, summary)
			}
		}
		NewWithT(t).Expect(got).To(Equal(test.want), title)
	}
}
