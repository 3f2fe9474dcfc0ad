package audit_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

var worker, neighbour, newcomer = st.NodeName(1), st.NodeName(2), st.NodeName(9)

func summarise(items []audit.Item) []string {
	var lines []string
	for _, item := range items {
		line := fmt.Sprintf("%s %s", item.Stage, item.Node)
		if item.Pool != "" {
			line += " pool " + item.Pool
		}
		lines = append(lines, line)
	}
	return lines
}

func unsettle(c *state.Cluster, ago time.Duration) { st.Turn(c.Pools["worker"], ago, "Updating") }

func rollOut(c *state.Cluster, ago time.Duration) {
	c.Pools["worker"].Spec.Configuration.Name = "next"
	unsettle(c, ago)
}

func startUpdate(node *corev1.Node) {
	node.Annotations[state.DesiredConfig], node.Annotations[state.ConfigState] = "next", "Working"
}

func register(c *state.Cluster, ago time.Duration) *corev1.Node {
	node := c.Nodes[worker]
	node.CreationTimestamp = st.Ago(ago)
	st.SetReady(node, corev1.ConditionTrue, ago)
	return node
}

// keepAsking files a request every 15 minutes, as a waiting kubelet does.
func keepAsking(c *state.Cluster, node string, since time.Duration, sans ...string) {
	for age := since; age > 0; age -= 15 * time.Minute {
		st.Ask(c, node, age, sans...)
	}
}

// Each trouble is work in progress when it is a minute old, and exactly one finding after two hours.
func TestTroubleIsOneFindingOnceItsTimeIsUp(t *testing.T) {
	for name, test := range map[string]struct {
		begin func(c *state.Cluster, ago time.Duration)
		want  string
	}{
		"provisioning for ever": {func(c *state.Cluster, ago time.Duration) {
			store.Add(c, st.Joining(9, ago))
			c.Machines["machine-9"].Status = machinev1.MachineStatus{Phase: new(machinev1.PhaseProvisioning)}
		}, "instance machine-9"},
		"the instance is stopped": {func(c *state.Cluster, ago time.Duration) {
			c.Machines["machine-1"].Annotations["machine.openshift.io/instance-state"] = "stopped"
			st.SetReady(c.Nodes[worker], corev1.ConditionUnknown, ago)
			unsettle(c, ago)
		}, "instance " + worker},
		"the host never boots":       {func(c *state.Cluster, ago time.Duration) { store.Add(c, st.Joining(9, ago)) }, "boot machine-9"},
		"nobody approves a UPI host": {func(c *state.Cluster, ago time.Duration) { keepAsking(c, "upi", ago) }, "client-csr upi"},
		"a custom DHCP domain": {func(c *state.Cluster, ago time.Duration) {
			store.Add(c, st.Joining(9, ago+time.Minute))
			keepAsking(c, "node-9.corp.example", ago)
		}, "client-csr node-9.corp.example"},
		"issued, and no Node": {func(c *state.Cluster, ago time.Duration) {
			store.Add(c, st.Joining(9, ago+time.Hour))
			st.Issue(st.Ask(c, newcomer, ago))
		}, "registered " + newcomer},
		"a kubelet that asks on after its Node was deleted": {func(c *state.Cluster, ago time.Duration) {
			keepAsking(c, "upi", ago, "upi")
		}, "registered upi"},
		"never initialised": {func(c *state.Cluster, ago time.Duration) {
			node := register(c, ago)
			node.Spec = corev1.NodeSpec{Taints: []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized"}}}
			node.Annotations, c.Machines["machine-1"].Status.NodeRef = nil, nil
			st.SetReady(node, corev1.ConditionFalse, ago)
			unsettle(c, ago)
		}, "cloud-provider " + worker},
		"a link that never forms": {func(c *state.Cluster, ago time.Duration) {
			delete(register(c, ago).Annotations, state.MachineAnnotation)
			c.Machines["machine-1"].Status.NodeRef = nil
			keepAsking(c, worker, ago, worker)
		}, "machine-link " + worker},
		"a deleted Node does not return": {func(c *state.Cluster, ago time.Duration) {
			delete(c.Nodes, worker)
			c.Machines["machine-1"].Status.LastUpdated = new(st.Ago(ago))
		}, "machine-link " + worker},
		"a dead kubelet": {func(c *state.Cluster, ago time.Duration) {
			st.SetReady(c.Nodes[worker], corev1.ConditionUnknown, ago)
			unsettle(c, ago)
		}, "ready " + worker},
		"a cordon that never lifts": {func(c *state.Cluster, ago time.Duration) {
			st.Cordon(c.Nodes[worker], ago)
			unsettle(c, ago)
		}, "ready " + worker},
		"a serving CSR, filed again and again": {func(c *state.Cluster, ago time.Duration) {
			keepAsking(c, worker, ago, worker)
			st.Ask(c, worker, time.Second, worker)
		}, "serving-csr " + worker},
		"a re-registered Node has no config": {func(c *state.Cluster, ago time.Duration) {
			node := register(c, ago)
			node.Annotations[state.CurrentConfig], node.Annotations[state.ConfigState] = "", "Degraded"
			st.Turn(c.Pools["worker"], ago, "Updating", "Degraded", "NodeDegraded")
		}, "machine-config " + worker},
		"one node holds up a rollout": {func(c *state.Cluster, ago time.Duration) {
			rollOut(c, ago)
			startUpdate(c.Nodes[worker])
			st.Cordon(c.Nodes[worker], ago)
		}, "machine-config " + worker},
		"a rollout that nobody starts": {rollOut, "machine-config " + worker + " pool worker"},
		"a config that cannot be rendered": {func(c *state.Cluster, ago time.Duration) {
			st.Turn(c.Pools["worker"], ago, "Updated", "Degraded", "RenderDegraded")
		}, "machine-config  pool worker"},
		"a budget blocks a deletion": {func(c *state.Cluster, ago time.Duration) {
			machine := c.Machines["machine-1"]
			machine.DeletionTimestamp = new(st.Ago(ago))
			machine.Status.Conditions = []machinev1.Condition{{Type: "Drainable", Status: "True"}}
			st.Cordon(c.Nodes[worker], ago)
			unsettle(c, ago)
		}, "drain " + worker},
		"a Machine outlives its Node": {func(c *state.Cluster, ago time.Duration) {
			c.Machines["machine-1"].DeletionTimestamp = new(st.Ago(ago))
			delete(c.Nodes, worker)
		}, "removed " + worker},
		"a finalizer pins a Node": {func(c *state.Cluster, ago time.Duration) {
			delete(c.Machines, "machine-1")
			c.Nodes[worker].DeletionTimestamp, c.Nodes[worker].Finalizers = new(st.Ago(ago)), []string{"example.com/pin"}
			st.SetReady(c.Nodes[worker], corev1.ConditionUnknown, ago)
		}, "removed " + worker},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			young, old := st.Healthy(4), st.Healthy(4)
			test.begin(young, time.Minute)
			report := auditOf(young, audit.Options{})
			g.Expect(summarise(report.Findings)).To(BeEmpty())
			g.Expect(summarise(report.InProgress)).To(ContainElement(test.want))
			g.Expect(report.ExitCode()).To(Equal(0))

			test.begin(old, 2*time.Hour)
			report = auditOf(old, audit.Options{})
			g.Expect(summarise(report.Findings)).To(ConsistOf(test.want))
			g.Expect(report.ExitCode()).To(Equal(10))
		})
	}
}

func TestHealthyClustersHaveNoFindings(t *testing.T) {
	withoutMachines := func(c *state.Cluster, platform configv1.PlatformType) {
		c.Platform = platform
		clear(c.Machines)
		for _, node := range c.Nodes {
			node.Spec.ProviderID = ""
			delete(node.Annotations, state.MachineAnnotation)
		}
	}
	for name, change := range map[string]func(*state.Cluster){
		"UPI with the installer's Machines left over": func(c *state.Cluster) {
			withoutMachines(c, configv1.NonePlatformType)
			store.Add(c, st.Joining(9, st.Installed))
			c.Machines["machine-9"].Status = machinev1.MachineStatus{}
		},
		"hosted": func(c *state.Cluster) { withoutMachines(c, configv1.KubevirtPlatformType); clear(c.Pools) },
		"a single node": func(c *state.Cluster) {
			*c = *st.Healthy(1)
			c.Nodes[st.NodeName(0)].Labels[state.RolePrefix+"worker"] = ""
		},
		"OpenShift 4.1": func(c *state.Cluster) {
			for _, machine := range c.Machines {
				machine.Status.Phase, machine.Spec.ProviderID = nil, nil
			}
			c.Pools["worker"].Spec.Configuration.Name = ""
		},
		"a Windows node that takes its time": func(c *state.Cluster) {
			store.Add(c, st.Joining(9, 30*time.Minute))
			c.Machines["machine-9"].Labels = map[string]string{"machine.openshift.io/os-id": "Windows"}
		},
		"a paused pool": func(c *state.Cluster) { rollOut(c, 72*time.Hour); c.Pools["worker"].Spec.Paused = true },
		"hours into a rollout, a slow reboot": func(c *state.Cluster) {
			rollOut(c, 5*time.Hour)
			startUpdate(c.Nodes[worker])
			st.Cordon(c.Nodes[worker], 25*time.Minute)
			st.SetReady(c.Nodes[worker], corev1.ConditionUnknown, 15*time.Minute)
		},
		"hours into a rollout, a node's turn has just come": func(c *state.Cluster) {
			rollOut(c, 5*time.Hour)
			startUpdate(c.Nodes[worker])
			st.SetReady(c.Nodes[neighbour], corev1.ConditionTrue, time.Minute)
		},
		"just woken from hibernation": func(c *state.Cluster) {
			unsettle(c, 2*time.Minute)
			for name, node := range c.Nodes {
				st.SetReady(node, corev1.ConditionUnknown, 2*time.Minute)
				st.Ask(c, name, time.Minute)
			}
		},
		"a control-plane Machine awaits its replacement": func(c *state.Cluster) {
			machine := c.Machines["machine-0"]
			machine.DeletionTimestamp = new(st.Ago(30 * time.Minute))
			machine.Status.Conditions = []machinev1.Condition{{Type: "Drainable", Status: "False"}}
		},
		"a slow boot on bare metal": func(c *state.Cluster) {
			c.Platform = configv1.BareMetalPlatformType
			store.Add(c, st.Joining(9, 45*time.Minute))
		},
		"a pool read before a Node came": func(c *state.Cluster) { c.Pools["worker"].Status.MachineCount-- },
		"a renewal after yesterday's miss": func(c *state.Cluster) {
			st.Ask(c, worker, 20*time.Hour, worker)
			st.Ask(c, worker, time.Second, worker)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := st.Healthy(4)
			change(c)
			report := auditOf(c, audit.Options{})
			NewWithT(t).Expect(summarise(report.Findings)).To(BeEmpty())
			NewWithT(t).Expect(report.ExitCode()).To(Equal(0))
		})
	}
}

func TestWhatWasNotReadIsUnknown(t *testing.T) {
	for kind, test := range map[state.Kind]struct {
		drop  func(*state.Cluster)
		stage stage.Stage
		exit  int
	}{
		state.Nodes:    {func(c *state.Cluster) { clear(c.Nodes) }, stage.Ready, 11},
		state.Machines: {func(c *state.Cluster) { clear(c.Machines) }, stage.MachineLink, 0},
		state.CSRs:     {func(*state.Cluster) {}, stage.ServingCSR, 0},
		state.Pools:    {func(c *state.Cluster) { clear(c.Pools) }, stage.MachineConfig, 0},
	} {
		t.Run(string(kind), func(t *testing.T) {
			g, c := NewWithT(t), st.Healthy(3)
			test.drop(c)
			c.Gaps[kind] = state.Absent
			report := auditOf(c, audit.Options{})
			g.Expect(report.Findings).To(BeEmpty())
			g.Expect(report.Hosts).To(HaveEach(HaveField("Stages", HaveKeyWithValue(test.stage, audit.Unjudged))))
			g.Expect(report.Unknowns).To(ContainElement(And(HaveField("Stage", test.stage), HaveField("Nodes", HaveLen(3)))))
			g.Expect(report.ExitCode()).To(Equal(test.exit))
		})
	}
}

func TestAMachineWithoutANodeIsFoundEvenIfTheCSRsAreUnreadable(t *testing.T) {
	for age, want := range map[time.Duration][]string{15 * time.Minute: nil, 2 * time.Hour: {"registered machine-9"}} {
		c := st.Healthy(2)
		c.Gaps[state.CSRs] = state.Partial
		store.Add(c, st.Joining(9, age))
		NewWithT(t).Expect(summarise(auditOf(c, audit.Options{}).Findings)).To(Equal(want))
	}
}

func TestOptions(t *testing.T) {
	g, c := NewWithT(t), st.Healthy(3)
	st.Cordon(c.Nodes[worker], time.Minute)
	unsettle(c, time.Hour)
	options := audit.Options{Timeouts: wait.Timeouts{stage.Ready: time.Second, stage.MachineConfig: time.Second}}
	g.Expect(summarise(auditOf(c, options).Findings)).To(ConsistOf("ready " + worker))

	options.Ignore = func(host state.Host) bool { return host.Name == worker }
	report := auditOf(c, options)
	g.Expect(report.Findings).To(BeEmpty(), "an ignored host still accounts for its pool")
	g.Expect(report.Nodes).To(Equal(2))
}

// auditOf audits a state alone, whose Taken is the clock.
func auditOf(c *state.Cluster, options audit.Options) *audit.Report {
	return audit.Of(snapshot.New(c), options)
}

func BenchmarkJudge(b *testing.B) {
	for _, n := range []int{500, 5000} {
		c := st.Healthy(n)
		for i := range n {
			st.Issue(st.Ask(c, st.NodeName(i), time.Minute))
			st.Issue(st.Ask(c, st.NodeName(i), time.Minute, st.IP(i)))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				auditOf(c, audit.Options{})
			}
		})
	}
}
