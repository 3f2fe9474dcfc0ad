package health

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/internal/facts"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// oddity changes a healthy cluster, or its first worker.
type oddity = func(*state.Cluster, *corev1.Node)

type admission struct {
	name     string
	oddities []oddity
	// says is part of the refusal, or "" for none. A skip starts with "skip: ".
	says string
}

func having(oddities ...oddity) []oddity { return oddities }

func expectRefusal(t *testing.T, err error, says string) {
	t.Helper()
	says, wantSkip := strings.CutPrefix(says, "skip: ")
	_, skip := errors.AsType[*platform.NotApplicableError](err)
	if (err == nil) != (says == "") || skip != wantSkip || (err != nil && !strings.Contains(err.Error(), says)) {
		t.Errorf("got %v, want %q and skip %t", err, says, wantSkip)
	}
}

func runAdmissions(t *testing.T, check func(*state.Cluster) error, cases []admission) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			c := st.Healthy(4)
			c.Taken = time.Time{} // A timeline is kept current.
			for _, apply := range test.oddities {
				apply(c, c.Nodes[st.NodeName(1)])
			}
			expectRefusal(t, check(c), test.says)
		})
	}
}

func inImageMode(c *state.Cluster, _ *corev1.Node) { st.Layer(c) }
func onBaseImage(c *state.Cluster, n *corev1.Node) { st.JoinOnBaseImage(c, n, 5*time.Minute) }
func withCordon(_ *state.Cluster, n *corev1.Node)  { st.Cordon(n, time.Hour) }
func goneSilent(_ *state.Cluster, n *corev1.Node) {
	st.SetReady(n, corev1.ConditionUnknown, time.Minute)
}
func beingDeleted(c *state.Cluster, _ *corev1.Node) {
	c.Machines["machine-1"].DeletionTimestamp = new(st.Ago(0))
}
func madeByTheSuite(c *state.Cluster, _ *corev1.Node) {
	c.Machines["machine-1"].Labels = map[string]string{state.MarkLabel: "run"}
}

func registered(ago time.Duration) oddity {
	return func(_ *state.Cluster, n *corev1.Node) {
		n.CreationTimestamp = st.Ago(ago)
		st.SetReady(n, corev1.ConditionFalse, ago)
	}
}

func TestOrdinaryLifeIsSteady(t *testing.T) {
	scaledDown := func(_ *state.Cluster, n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule}}
	}
	relapsed := func(_ *state.Cluster, n *corev1.Node) { st.SetReady(n, corev1.ConditionFalse, time.Minute) }
	unconfigured := func(_ *state.Cluster, n *corev1.Node) { clear(n.Annotations) }
	building := func(c *state.Cluster, _ *corev1.Node) { st.Updating(c.Pools["worker"], time.Minute, st.Building) }
	wants := func(image string) oddity {
		return func(c *state.Cluster, _ *corev1.Node) { st.UpdatingTo(c.Pools["worker"], time.Minute, image) }
	}
	young := registered(5 * time.Minute)
	runAdmissions(t, Steady, []admission{
		{"its Machine is being deleted", having(goneSilent, beingDeleted), ""},
		{"the autoscaler removes it", having(goneSilent, scaledDown), ""},
		{"it is joining", having(young), ""},
		{"it is young and unconfigured", having(young, relapsed, unconfigured), ""},
		{"an old node is down", having(goneSilent), "not Ready"},
		{"it never joined", having(registered(time.Hour), unconfigured), "not Ready"},
		{"it joined and then broke", having(young, relapsed), "not Ready"},
		{"it joined and then died", having(young, goneSilent), "not Ready"},
		{"image mode", having(inImageMode), ""},
		{"image mode and a cordon", having(inImageMode, withCordon, wants(st.Image)), ""},
		{"a node joins in image mode", having(inImageMode, onBaseImage, young), ""},
		{"the suite's worker awaits the image", having(inImageMode, onBaseImage, madeByTheSuite), ""},
		{"a bystander would reboot for the image", having(inImageMode, onBaseImage), "rolling out an image"},
		{"a build", having(inImageMode, building), "building an image"},
		{"between two reboots of a rollout", having(inImageMode, wants(st.NextImage)), "rolling out an image"},
		{"leaving image mode", having(inImageMode, wants("")), "rolling out an image"},
	})
}

// From OpenShift 4.23 a layered pool does not name its image while any of its nodes is behind or unavailable.
func TestAPoolThatDoesNotNameItsImage(t *testing.T) {
	applying := func(c *state.Cluster, _ *corev1.Node) { st.Updating(c.Pools["worker"], time.Minute, st.Applying) }
	updated := func(count int32) oddity {
		return func(c *state.Cluster, _ *corev1.Node) { c.Pools["worker"].Status.UpdatedMachineCount = count }
	}
	onNextImage := func(_ *state.Cluster, n *corev1.Node) {
		n.Annotations[facts.CurrentImage], n.Annotations[facts.DesiredImage] = st.NextImage, st.NextImage
	}
	runAdmissions(t, Steady, []admission{
		{"a cordon", having(inImageMode, withCordon, applying), ""},
		{"a node joins", having(inImageMode, onBaseImage, registered(5*time.Minute), applying), ""},
		{"a bystander would reboot for the image", having(inImageMode, onBaseImage, applying), "rolling out an image"},
		{"before the first reboot of a rollout", having(inImageMode, applying, updated(0)), "rolling out an image"},
		{"between two reboots", having(inImageMode, applying, onNextImage, updated(1)), "rolling out an image"},
	})
	runAdmissions(t, RoomForNewWorker, []admission{{"a cordon takes the room", having(inImageMode, withCordon, applying), "has no room"}})
}

func TestAnUnsettledPoolNamesTheNode(t *testing.T) {
	unsettled := func(c *state.Cluster, _ *corev1.Node) { st.UpdatingTo(c.Pools["worker"], time.Hour, "") }
	reports := func(kind corev1.NodeConditionType) oddity {
		return func(_ *state.Cluster, n *corev1.Node) {
			n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionTrue})
		}
	}
	name := st.NodeName(1)
	runAdmissions(t, PoolSettled, []admission{
		{"cordoned", having(unsettled, withCordon), name + " is cordoned"},
		{"disk pressure", having(unsettled, reports(corev1.NodeDiskPressure)), name + " is under disk pressure"},
		{"no network", having(unsettled, reports(corev1.NodeNetworkUnavailable)), name + " reports that its network"},
		{"down", having(unsettled, goneSilent), name + " is not Ready"},
		{"no image", having(inImageMode, onBaseImage), name + " lacks the pool's image"},
	})
}

func TestScenariosThatCannotBeSound(t *testing.T) {
	roomForTwo := func(c *state.Cluster, _ *corev1.Node) {
		c.Pools["worker"].Spec.MaxUnavailable = new(intstr.FromString("50%"))
	}
	runAdmissions(t, RoomForNewWorker, []admission{
		{"a cordon in a plain pool", having(withCordon), ""},
		{"a layered pool at rest", having(inImageMode), ""},
		{"a cordon in a layered pool", having(inImageMode, withCordon), st.NodeName(1) + " is cordoned"},
		{"the same with room to spare", having(inImageMode, withCordon, roomForTwo), ""},
		{"the cordoned node is leaving", having(inImageMode, withCordon, beingDeleted), ""},
	})
	runAdmissions(t, CanRegister, []admission{
		{"vSphere", having(func(c *state.Cluster, n *corev1.Node) { c.Platform, n.Spec.ProviderID = "VSphere", "" }), ""},
		{"vSphere without providerIDs", having(func(c *state.Cluster, _ *corev1.Node) { st.Disconnect(c) }), "skip: vCenter"},
		{"no cloud", having(func(c *state.Cluster, _ *corev1.Node) { st.Disconnect(c); c.Platform = "None" }), ""},
	})
}

func TestClustersThatAreNotFit(t *testing.T) {
	if err := Steady(st.Healthy(3)); err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*state.Cluster){
		"paused":      func(c *state.Cluster) { c.Pools["worker"].Spec.Paused = true },
		"degraded":    func(c *state.Cluster) { c.Pools["worker"].Status.DegradedMachineCount = 1 },
		"rolling out": func(c *state.Cluster) { c.Pools["worker"].Spec.Configuration.Name = "next" },
		"not Ready":   func(c *state.Cluster) { c.Nodes[st.NodeName(1)].Status.Conditions = nil },
	} {
		c := st.Healthy(3)
		change(c)
		err := Steady(c)
		if _, skip := errors.AsType[*platform.NotApplicableError](err); skip || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q and no skip, got %v", want, err)
		}
	}
}
