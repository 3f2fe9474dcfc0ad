package audit_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const egressIP = "10.0.9.9"

// Each state is healthy for longer than a stage's ten minutes, and a finding if it never ends.
func TestSlowWorkIsAFindingOnlyIfItNeverEnds(t *testing.T) {
	for name, test := range map[string]struct {
		begin   func(c *state.Cluster, ago time.Duration)
		healthy time.Duration
		want    string
	}{
		"an image build": {func(c *state.Cluster, ago time.Duration) {
			st.Updating(c.Pools["worker"], ago, st.Building)
		}, 45 * time.Minute, "machine-config  pool worker"},
		"a build has ended, and no node has been chosen": {func(c *state.Cluster, ago time.Duration) {
			st.UpdatingTo(c.Pools["worker"], ago, st.NextImage)
		}, 45 * time.Minute, "machine-config " + worker + " pool worker"},
		"a build has ended, and the first node has been told": {func(c *state.Cluster, ago time.Duration) {
			st.UpdatingTo(c.Pools["worker"], ago, st.NextImage)
			c.Nodes[worker].Annotations[facts.DesiredImage] = st.NextImage
		}, 45 * time.Minute, "machine-config " + worker},
		"a new node awaits the image": {func(c *state.Cluster, ago time.Duration) {
			st.JoinOnBaseImage(c, c.Nodes[worker], ago)
		}, 15 * time.Minute, "machine-config " + worker + " pool worker"},
		"a node is drained for an image": {func(c *state.Cluster, ago time.Duration) {
			st.UpdatingTo(c.Pools["worker"], 5*time.Hour, st.NextImage)
			st.DrainForImage(c.Nodes[worker], st.NextImage, ago)
		}, 25 * time.Minute, "machine-config " + worker},
		"a node reboots into an image": {func(c *state.Cluster, ago time.Duration) {
			st.UpdatingTo(c.Pools["worker"], 5*time.Hour, st.NextImage)
			st.DrainForImage(c.Nodes[worker], st.NextImage, ago)
			st.SetReady(c.Nodes[worker], corev1.ConditionUnknown, ago)
		}, 25 * time.Minute, "ready " + worker},
		"a node has gained an egress IP": {func(c *state.Cluster, ago time.Duration) {
			st.GainEgressIP(c.Nodes[worker], egressIP)
			keepAsking(c, worker, ago, st.IP(1), egressIP)
		}, 15 * time.Minute, "serving-csr " + worker},
		"a node has come back with another address": {func(c *state.Cluster, ago time.Duration) {
			c.Nodes[worker].Status.Addresses[0].Address = "10.9.9.9"
			st.SetReady(c.Nodes[worker], corev1.ConditionTrue, ago)
		}, 9 * time.Minute, "serving-csr " + worker},
	} {
		t.Run(name, func(t *testing.T) {
			for ago, want := range map[time.Duration][]string{test.healthy: nil, 2 * time.Hour: {test.want}} {
				c := st.Healthy(4)
				st.Layer(c)
				test.begin(c, ago)
				report := auditOf(c, audit.Options{})
				NewWithT(t).Expect(summarise(report.Findings)).To(Equal(want), "after %s", ago)
				if want == nil {
					NewWithT(t).Expect(report.Caveats()).NotTo(BeEmpty())
				}
			}
		})
	}
}

func TestAnEgressIPIsNoFindingWhateverTheBudget(t *testing.T) {
	for name, pending := range map[string]bool{"it has come": true, "it has left, and only the Machine knows": false} {
		t.Run(name, func(t *testing.T) {
			g, c := NewWithT(t), st.Healthy(3)
			st.GainEgressIP(c.Nodes[worker], egressIP)
			if pending {
				st.Ask(c, worker, 9*time.Minute, st.IP(1), egressIP)
			}
			report := auditOf(c, audit.Options{Timeouts: wait.Timeouts{stage.ServingCSR: time.Second}})
			g.Expect(report.ExitCode()).To(Equal(0))
			g.Expect(report.Caveats()).To(ConsistOf(ContainSubstring("serving-csr of " + worker)))
		})
	}
}

func TestVSphereWithoutProviderIDsIsSaidOnce(t *testing.T) {
	g, c := NewWithT(t), st.Healthy(3)
	st.Disconnect(c)
	report := auditOf(c, audit.Options{})
	g.Expect(report.ExitCode()).To(Equal(0))
	g.Expect(report.Hosts).To(HaveEach(HaveField("Stages", HaveKeyWithValue(stage.CloudProvider, audit.NotApplicable))))
	g.Expect(report.Caveats()).To(ConsistOf(ContainSubstring("not connected to vCenter")))

	c.Nodes[worker].Spec.Taints = []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized"}}
	g.Expect(summarise(auditOf(c, audit.Options{}).Findings)).To(ConsistOf("cloud-provider " + worker))

	c.Nodes[worker].Spec = corev1.NodeSpec{ProviderID: "vsphere://1"}
	report = auditOf(c, audit.Options{})
	g.Expect(summarise(report.Findings)).To(ConsistOf("cloud-provider "+st.NodeName(0), "cloud-provider "+neighbour))
	g.Expect(report.Caveats()).To(BeEmpty())
}

func BenchmarkJudgeWithoutProviderIDs(b *testing.B) {
	for _, n := range []int{500, 5000} {
		c := st.Healthy(n)
		st.Disconnect(c)
		st.Layer(c)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				auditOf(c, audit.Options{})
			}
		})
	}
}
