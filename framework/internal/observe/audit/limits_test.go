package audit_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

const days = 72 * time.Hour

func justTurned(i int, status corev1.ConditionStatus) edit {
	return func(s *snapshot.Snapshot) { st.SetReady(s.Cluster.Nodes[st.NodeName(i)], status, short) }
}

func rollingOut(ago time.Duration) edit {
	return func(s *snapshot.Snapshot) { rollOut(s.Cluster, ago) }
}

// updated gives node i the pool's next config, with a reboot that long ago.
func updated(i int, ago time.Duration) edit {
	return func(s *snapshot.Snapshot) {
		node := s.Cluster.Nodes[st.NodeName(i)]
		node.Annotations[state.CurrentConfig], node.Annotations[state.DesiredConfig] = "next", "next"
		st.SetReady(node, corev1.ConditionTrue, ago)
	}
}

func justJoined(s *snapshot.Snapshot) {
	node := s.Cluster.Nodes[st.NodeName(3)]
	node.CreationTimestamp = st.Ago(short)
	st.SetReady(node, corev1.ConditionFalse, short)
}

// wroteAt records that a program set a field of an object's spec that long ago.
func wroteAt(object metav1.Object, program string, ago time.Duration, path ...string) {
	st.Wrote(object, program, path...)
	fields := object.GetManagedFields()
	fields[len(fields)-1].Time = new(st.Ago(ago))
}

func operatorWith(conditions ...configv1.ClusterOperatorStatusCondition) edit {
	return func(s *snapshot.Snapshot) {
		s.Add(&configv1.ClusterOperator{
			ObjectMeta: metav1.ObjectMeta{Name: "machine-config"}, Status: configv1.ClusterOperatorStatus{Conditions: conditions},
		})
	}
}

func turned(
	kind configv1.ClusterStatusConditionType, to configv1.ConditionStatus, ago time.Duration,
) configv1.ClusterOperatorStatusCondition {
	return configv1.ClusterOperatorStatusCondition{Type: kind, Status: to, LastTransitionTime: st.Ago(ago)}
}

// Each of these has a timestamp that is a minute old. It is no finding if it began five minutes ago, and one if it began three days ago.
func TestAFreshTimestampHidesNoOldTrouble(t *testing.T) {
	ready, down := justTurned(1, corev1.ConditionTrue), justTurned(1, corev1.ConditionUnknown)
	pool := "machine-config " + worker + " pool worker"
	for name, test := range map[string]struct {
		began func(ago time.Duration) edit
		want  string
	}{
		"a reboot loop in an update, seen while up": {func(ago time.Duration) edit {
			return all(updating(ago, "drain-next", "drain-next"), ready)
		}, "machine-config " + worker},
		"a reboot loop in an update, seen while down": {func(ago time.Duration) edit {
			return all(updating(ago, "drain-next", "drain-next"), down)
		}, "ready " + worker},
		"an uncordon that never comes": {func(ago time.Duration) edit {
			return all(updating(ago, "uncordon-next", "drain-next"), ready)
		}, "ready " + worker},
		"an update without a drain, beside a flapping node": {func(ago time.Duration) edit {
			return all(rollingOut(ago), onWorker(startUpdate), justTurned(2, corev1.ConditionTrue))
		}, "machine-config " + worker},
		"an update that keeps starting again": {func(ago time.Duration) edit {
			return all(updating(short, "drain-next", ""), rollingOut(ago))
		}, "machine-config " + neighbour + " pool worker"},
		"a config that keeps changing": {func(ago time.Duration) edit {
			return all(updating(short, "drain-next", ""), rollingOut(ago), updated(2, short), updated(3, 2*short))
		}, "machine-config  pool worker"},
		"a stalled pool with a flapping node": {func(ago time.Duration) edit { return all(rollingOut(ago), ready) }, pool},
		"a stalled pool whose one updated node flaps": {func(ago time.Duration) edit {
			return all(rollingOut(ago), updated(2, short))
		}, pool},
		"a stalled pool that nodes keep joining": {func(ago time.Duration) edit { return all(rollingOut(ago), justJoined) }, pool},
		"a rollout that the controller never notices": {func(ago time.Duration) edit {
			return func(s *snapshot.Snapshot) {
				pool := st.Pool("worker", 3)
				pool.Spec.Configuration.Name = "next"
				wroteAt(pool, "machine-config-controller", ago, "f:spec", "f:configuration")
				wroteAt(pool, "argocd-controller", short, "f:metadata", "f:annotations")
				s.Add(pool)
			}
		}, pool},
		"a pool that is degraded for one reason after another": {func(ago time.Duration) edit {
			return func(s *snapshot.Snapshot) {
				st.Turn(s.Cluster.Pools["worker"], ago, "RenderDegraded", "Degraded", "Updated")
				s.Cluster.Pools["worker"].Status.Conditions[0].LastTransitionTime = st.Ago(short)
			}
		}, "machine-config  pool worker"},
		"a flapping node that was never configured": {func(ago time.Duration) edit {
			return all(onWorker(func(n *corev1.Node) {
				n.CreationTimestamp = st.Ago(ago)
				delete(n.Annotations, state.CurrentConfig)
			}), ready)
		}, "machine-config " + worker},
		"a Node that keeps registering, and is never initialised": {func(ago time.Duration) edit {
			return all(onMachine(func(m *machinev1.Machine) { *m = *st.Joining(1, ago) }), ready, onWorker(func(n *corev1.Node) {
				n.CreationTimestamp, n.Spec.Taints = st.Ago(short), []corev1.Taint{{Key: facts.UninitializedTaint}}
			}))
		}, "cloud-provider " + worker},
		"requests that are approved and never signed": {func(ago time.Duration) edit {
			return func(s *snapshot.Snapshot) {
				keepAsking(s.Cluster, worker, min(ago, 23*time.Hour), worker)
				st.Ask(s.Cluster, worker, short, worker)
				for _, request := range s.Cluster.CSRs {
					request.Approved, request.Decided = true, request.Created
				}
			}
		}, "serving-csr " + worker},
		"a pending request beside a backlog that has just formed": {func(ago time.Duration) edit {
			return func(s *snapshot.Snapshot) {
				keepAsking(s.Cluster, "upi", min(ago, 23*time.Hour))
				for range 105 {
					st.Ask(s.Cluster, "burst", short)
				}
			}
		}, "client-csr upi"},
		"a drain on a node where pods come and go": {func(ago time.Duration) edit {
			return all(deleted(ago, "Drainable"), podEndsIn(short))
		}, "drain " + worker},
		"an update's drain on such a node": {func(ago time.Duration) edit {
			return all(updating(ago, "drain-next", ""), podEndsIn(short))
		}, "machine-config " + worker},
		"a deletion whose hook comes and goes": {func(ago time.Duration) edit {
			return all(deleted(ago, "Drainable"), onMachine(func(m *machinev1.Machine) {
				m.Status.Conditions[0].LastTransitionTime = st.Ago(short)
			}))
		}, "drain " + worker},
		"a remediation that keeps rebooting": {func(ago time.Duration) edit {
			return all(taint(corev1.TaintNodeOutOfService, ago), ready)
		}, "ready " + worker},
		"old disk pressure behind fresh memory pressure": {func(ago time.Duration) edit {
			return all(condition(corev1.NodeMemoryPressure, "True", short), condition(corev1.NodeDiskPressure, "True", ago))
		}, "ready " + worker},
		"labels that never arrive from a Machine whose status changes": {func(ago time.Duration) edit {
			return func(s *snapshot.Snapshot) {
				machine := st.Machine(1)
				machine.Spec.Labels, machine.Status.LastUpdated = map[string]string{"team": "a"}, new(st.Ago(short))
				wroteAt(machine, "oc", ago, "f:spec", "f:metadata", "f:labels")
				s.Add(machine)
			}
		}, "machine-link " + worker},
		"a short MachineSet whose one Machine keeps being replaced": {func(ago time.Duration) edit {
			return func(s *snapshot.Snapshot) {
				scaledUp(ago)(s)
				machine := st.Joining(9, short)
				machine.Labels = clustertest.MachineSet("gpu", 0).Spec.Template.Labels
				s.Add(machine)
			}
		}, "instance "},
		"an operator that is Degraded in an upgrade": {func(ago time.Duration) edit {
			return all(applying(ago, 1), operatorWith(turned("Degraded", "True", ago)))
		}, "machine-config "},
		"an operator whose Degraded flaps in an upgrade": {func(ago time.Duration) edit {
			return all(applying(ago, 1), operatorWith(turned("Degraded", "True", short), turned("Progressing", "True", ago)))
		}, "machine-config "},
		"a Degraded operator whose Available flaps": {func(ago time.Duration) edit {
			return operatorWith(turned("Degraded", "True", ago), turned("Available", "False", short))
		}, "machine-config "},
		"an install that never ends": {func(ago time.Duration) edit {
			return all(applying(ago, 0), operatorWith(turned("Available", "False", ago)))
		}, "machine-config "},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			young := audited(test.began(5 * time.Minute))
			g.Expect(summarise(young.Findings)).To(BeEmpty())
			g.Expect(young.InProgress).NotTo(BeEmpty())
			g.Expect(summarise(audited(test.began(days)).Findings)).To(ConsistOf(test.want))
		})
	}
}

func TestAFindingSaysWhichLimitWasPassed(t *testing.T) {
	findings := audited(all(updating(days, "drain-next", "drain-next"), justTurned(1, corev1.ConditionTrue))).Findings
	NewWithT(t).Expect(findings).To(ConsistOf(And(
		HaveField("Details", ContainElement("the node was cordoned 3d ago, and the outer limit is 3h")),
		HaveField("Since", st.Ago(days).Time),
	)))
}

// largeRollout is a pool of 500 in which done nodes have had their turns, the last of them that long ago.
func largeRollout(done int, each, last time.Duration) *snapshot.Snapshot {
	s := snapshot.New(st.Healthy(501))
	rollOut(s.Cluster, time.Duration(done)*each+last)
	for i := range done {
		updated(500-i, last+time.Duration(i)*each)(s)
	}
	return s
}

func TestARolloutMayTakeDaysWhileItMoves(t *testing.T) {
	stalled := []string{"machine-config " + worker + " pool worker"}
	drained := onWorker(func(n *corev1.Node) { st.Cordon(n, 80*time.Minute) })
	rebooting := all(onWorker(startUpdate), drained, justTurned(1, corev1.ConditionUnknown))
	for name, test := range map[string]struct {
		each, last time.Duration
		now        edit
		want       []string
	}{
		"between two nodes":            {15 * time.Minute, short, all(), nil},
		"a node has just been told":    {45 * time.Minute, short, onWorker(startUpdate), nil},
		"a reboot after a long drain":  {45 * time.Minute, 80 * time.Minute, rebooting, nil},
		"it stopped a day ago":         {15 * time.Minute, 24 * time.Hour, justTurned(2, corev1.ConditionTrue), stalled},
		"it stopped, and nodes arrive": {15 * time.Minute, 24 * time.Hour, justJoined, stalled},
	} {
		t.Run(name, func(t *testing.T) {
			s := largeRollout(400, test.each, test.last)
			test.now(s)
			NewWithT(t).Expect(summarise(audit.Of(s, audit.Options{}).Findings)).To(Equal(test.want))
		})
	}
}

func TestARolloutThatRebootsNothingGetsTimeForTheNodesThatAreDone(t *testing.T) {
	for age, want := range map[time.Duration][]string{4 * time.Hour: nil, days: {"machine-config " + worker}} {
		s := largeRollout(400, 0, st.Installed-time.Hour)
		all(rollingOut(age), onWorker(startUpdate))(s)
		NewWithT(t).Expect(summarise(audit.Of(s, audit.Options{}).Findings)).To(Equal(want), "after %s", age)
	}
}

func TestWhatMayRightlyTakeLongIsNoFinding(t *testing.T) {
	keptCordoned := func(s *snapshot.Snapshot) {
		node := st.Node(1)
		st.CordonWith(node, "oc", days)
		s.Add(node)
	}
	for name, change := range map[string]edit{
		"an administrator's cordon holds up a rollout": all(rollingOut(days), keptCordoned),
		"an administrator reboots a cordoned node":     all(keptCordoned, justTurned(1, corev1.ConditionUnknown)),
		"a rollout begins beside an old cordon": all(keptCordoned, func(s *snapshot.Snapshot) {
			pool := st.Pool("worker", 3)
			pool.Spec.MaxUnavailable = new(intstr.FromInt32(2))
			wroteAt(pool, "machine-config-controller", short, "f:spec", "f:configuration")
			s.Add(pool)
			rollOut(s.Cluster, days)
			startUpdate(s.Cluster.Nodes[neighbour])
			st.Cordon(s.Cluster.Nodes[neighbour], short)
		}),
		"a pod takes its eight hours to end": all(deleted(7*time.Hour, "Drainable"), func(s *snapshot.Snapshot) {
			pod := clustertest.Pod("ci", "runner", worker)
			pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(st.Ago(-time.Hour)), new(int64(8*3600))
			s.Add(pod)
		}),
		"an operator stumbles days into the workers' upgrade": all(applying(days, 1), operatorWith(turned("Degraded", "True", time.Hour))),
	} {
		NewWithT(t).Expect(summarise(audited(change).Findings)).To(BeEmpty(), name)
	}
}
