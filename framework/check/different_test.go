package check_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const egressIP = "10.0.9.9"

func layered(h *state.Host) { st.Layer(h.Cluster) }
func onBaseImage(ago time.Duration) change {
	return func(h *state.Host) { st.Layer(h.Cluster); st.JoinOnBaseImage(h.Cluster, h.Node, ago) }
}
func drainedForImage(h *state.Host) { st.DrainForImage(h.Node, st.Image, time.Minute) }
func rebooting(h *state.Host)       { st.SetReady(h.Node, corev1.ConditionUnknown, time.Minute) }
func poolIsFull(h *state.Host)      { h.Cluster.Pools["worker"].Status.UnavailableMachineCount = 1 }
func poolSays(message string) change {
	return func(h *state.Host) { st.Updating(h.Cluster.Pools["worker"], time.Minute, message) }
}
func poolWants(image string) change {
	return func(h *state.Host) { st.UpdatingTo(h.Cluster.Pools["worker"], time.Minute, image) }
}
func hasEgressIP(h *state.Host) { st.GainEgressIP(h.Node, egressIP) }
func machineResynced(h *state.Host) {
	h.Machine.Status.Addresses = h.Node.Status.Addresses
}
func askedForEgress(age time.Duration) change { return asked("pending", age, st.IP(1), egressIP) }
func joined(ago time.Duration) change {
	return func(h *state.Host) {
		h.Node.CreationTimestamp = st.Ago(ago)
		st.SetReady(h.Node, corev1.ConditionTrue, ago)
	}
}

func TestANodeNeedsItsPoolsImage(t *testing.T) {
	young := onBaseImage(time.Minute)
	runStage(t, stage.MachineConfig, []stageCase{
		{"it has the image", given(layered), check.Holds, ""},
		{"it has the image, and a neighbour has not", given(layered, poolWants(st.Image)), check.Holds, ""},
		{"it has the old image during a build", given(layered, poolSays(st.Building)), check.Holds, ""},
		{"a pool that does not say", given(layered, poolSays("Pool update paused due to degraded condition")), check.Holds, ""},
		{"a plain pool that is updating", given(poolWants("")), check.Holds, ""},
		{"Done on the base image", given(young), check.Waiting, "image is not its pool's"},
		{"the same before the pool has seen it", given(layered, annotated(facts.CurrentImage, ""), annotated(facts.DesiredImage, "")),
			check.Waiting, st.Image},
		{"the same when the pool does not name the image", given(young, poolSays(st.Applying)), check.Waiting, "image is not its pool's"},
		{"the same during a build", given(young, poolSays(st.Building)), check.Waiting, "being built"},
		{"told, and the daemon has not begun", given(young, annotated(facts.DesiredImage, st.Image)), check.Waiting, "desired image"},
		{"draining for it", given(young, drainedForImage), check.Waiting, "desired image"},
		{"the pool has a newer one", given(layered, poolWants(st.NextImage)), check.Waiting, st.NextImage},
		{"the pool has left image mode", given(layered, poolWants("")), check.Waiting, "image is not its pool's"},
	})
	runStage(t, stage.Ready, []stageCase{
		{"drained for the image", given(young, drainedForImage), check.Holds, ""},
		{
			"never uncordoned after it", given(young, drainedForImage, annotated(state.DesiredDrain, "uncordon-x")), check.Waiting,
			"cordoned",
		},
		{"cordoned with its image", given(layered, cordoned), check.Waiting, "cordoned"},
	})
}

func TestAddressesThatMove(t *testing.T) {
	ip := st.IP(1)
	runStage(t, stage.ServingCSR, []stageCase{
		{"both list an egress IP", given(hasEgressIP, machineResynced), check.Holds, ""},
		{"just gained", given(hasEgressIP, askedForEgress(10*time.Minute)), check.Unknown, "secondary address"},
		{
			"the approver is backing off", given(hasEgressIP, machineResynced, askedForEgress(14*time.Minute)), check.Unknown,
			"secondary address",
		},
		{"gained just after the join",
			given(joined(time.Minute), asked("issued", time.Minute, ip), hasEgressIP, askedForEgress(time.Second)),
			check.Unknown, "secondary address"},
		{"never listed", given(hasEgressIP, askedForEgress(17*time.Minute), askedForEgress(2*time.Minute)), check.Blocked, egressIP},
		{
			"listed, and never approved", given(hasEgressIP, machineResynced, askedForEgress(17*time.Minute)), check.Waiting,
			"never approved",
		},
		{"a renewal", given(hasEgressIP, machineResynced, asked("issued", time.Hour, ip, egressIP), askedForEgress(time.Minute)),
			check.Waiting, "never approved"},
		{"the host was made with it", given(joined(time.Minute), hasEgressIP, askedForEgress(time.Minute)), check.Blocked, egressIP},
		{
			"a name is missing too", given(hasEgressIP, asked("pending", time.Minute, ip, egressIP, "public.example")), check.Blocked,
			"a name",
		},
		{"a public address", given(nodeAlsoHas("192.0.2.9"), asked("pending", time.Minute, ip, "192.0.2.9")), check.Blocked, "192.0.2.9"},
		{"bare metal has no resync", given(on("BareMetal"), hasEgressIP, askedForEgress(time.Minute)), check.Blocked, egressIP},
		{"denied", given(hasEgressIP, asked("refused", time.Minute, ip, egressIP)), check.Terminal, "denied"},
	})
	addresses := func(ips ...string) change {
		return func(h *state.Host) {
			h.Node.Status.Addresses = nil
			for _, ip := range ips {
				st.GainEgressIP(h.Node, ip)
			}
		}
	}
	runStage(t, stage.Identity, []stageCase{
		{"an egress IP leaves", given(hasEgressIP, settled, addresses(ip)), check.Holds, ""},
		{"an egress IP comes", given(settled, hasEgressIP), check.Holds, ""},
		{"the egress IP takes the node's place", given(hasEgressIP, settled, addresses(egressIP, ip)), check.Blocked, "is " + egressIP},
		{"the families swap places", given(addresses(ip, "fd00::1"), settled, addresses("fd00::1", ip)), check.Holds, ""},
		{"the IPv6 address changes", given(addresses(ip, "fd00::1"), settled, addresses(ip, "fd00::2")), check.Blocked, "fd00::2"},
	})
}

// Patience stops a wait's clock, so each state that has it must lose it in time.
func TestPatienceNeedsEvidenceAndEnds(t *testing.T) {
	young, old := onBaseImage(20*time.Minute), onBaseImage(40*time.Minute)
	degraded := annotated(state.ConfigState, "Degraded")
	roomForTwo := func(h *state.Host) { h.Cluster.Pools["worker"].Spec.MaxUnavailable = new(intstr.FromInt32(2)) }
	returned := func(ago time.Duration) change {
		return func(h *state.Host) { st.SetReady(h.Node, corev1.ConditionTrue, ago) }
	}
	waitBegan := func(ago time.Duration) change {
		return func(h *state.Host) { settled(h); h.NodeBefore.Status.Conditions[0].LastHeartbeatTime = st.Ago(ago) }
	}
	for name, test := range map[string]struct {
		stage            stage.Stage
		changes          []change
		patient, excused bool
	}{
		"behind a neighbour":             {stage.MachineConfig, given(young, poolIsFull), true, true},
		"behind a neighbour for good":    {stage.MachineConfig, given(old, poolIsFull), false, true},
		"behind a build":                 {stage.MachineConfig, given(young, poolSays(st.Building)), true, true},
		"overlooked":                     {stage.MachineConfig, given(young), false, false},
		"overlooked beside a neighbour":  {stage.MachineConfig, given(young, poolIsFull, roomForTwo), false, false},
		"it fills the pool itself":       {stage.MachineConfig, given(young, poolIsFull, cordoned), false, false},
		"the daemon ignores the image":   {stage.MachineConfig, given(young, annotated(facts.DesiredImage, st.Image)), false, false},
		"pulling the image":              {stage.MachineConfig, given(young, drainedForImage), true, false},
		"pulling for good":               {stage.MachineConfig, given(old, drainedForImage), false, false},
		"the pull failed":                {stage.MachineConfig, given(young, drainedForImage, degraded), false, false},
		"rebooting into it":              {stage.Ready, given(young, drainedForImage, rebooting), true, false},
		"a slow reboot on metal":         {stage.Ready, given(old, on("BareMetal"), drainedForImage, rebooting), true, false},
		"a reboot loop":                  {stage.Ready, given(old, drainedForImage, rebooting), false, false},
		"down for no image":              {stage.Ready, given(young, rebooting), false, false},
		"a request for an egress IP":     {stage.ServingCSR, given(hasEgressIP, askedForEgress(time.Minute)), true, false},
		"the same for good":              {stage.ServingCSR, given(hasEgressIP, askedForEgress(20*time.Minute)), false, false},
		"an old public IP after a start": {stage.ServingCSR, given(nodeAlsoHas("192.0.2.9"), returned(4*time.Minute)), true, false},
		"a public IP that stays":         {stage.ServingCSR, given(nodeAlsoHas("192.0.2.9"), returned(15*time.Minute)), false, false},
		"an egress IP left a live node":  {stage.ServingCSR, given(hasEgressIP, waitBegan(5*time.Minute)), true, false},
		"an egress IP that stays":        {stage.ServingCSR, given(hasEgressIP, waitBegan(15*time.Minute)), false, false},
		"its own address is not listed": {
			stage.ServingCSR, given(machineLists(corev1.NodeInternalIP, "10.9.9.9"), returned(0)), false, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			host := st.Healthy(3).Find(state.Named(st.NodeName(1)))
			host.Cluster.Taken = time.Time{} // As in a wait.
			for _, apply := range test.changes {
				apply(&host)
			}
			if v := check.Judge(test.stage, host); v.Met() || v.Patient != test.patient || v.Inconclusive != test.excused {
				t.Errorf("got %+v, want it unmet with Patient %t and Excused %t", v, test.patient, test.excused)
			}
		})
	}
}

func TestVSphereWithoutProviderIDs(t *testing.T) {
	unconnected := func(h *state.Host) { st.Disconnect(h.Cluster); upi(h) }
	taint := func(i int) change {
		return func(h *state.Host) {
			h.Cluster.Nodes[st.NodeName(i)].Spec.Taints = []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized"}}
		}
	}
	runStage(t, stage.CloudProvider, []stageCase{
		{"no Node has one", given(unconnected), check.NotApplicable, ""},
		{"a newcomer's taint is its own", given(unconnected, taint(2)), check.NotApplicable, ""},
		{"it keeps the taint", given(unconnected, taint(1)), check.Waiting, "not initialised"},
		{"it was deleted", given(unconnected, lost), check.Terminal, "then deleted"},
		{"the others have one", given(on("VSphere"), noProviderID), check.Waiting, "no providerID"},
		{"an unread Node may have one", given(unconnected, gap(state.Nodes, state.Partial)), check.Unknown, "Nodes"},
		{"no installer does that on AWS", given(unconnected, on("AWS")), check.Waiting, "no providerID"},
	})
}

func TestAnUnsettledPoolNamesOnlyAFewNodes(t *testing.T) {
	c := st.Healthy(9)
	for _, node := range c.Nodes {
		st.Cordon(node, time.Hour)
	}
	st.UpdatingTo(c.Pools["worker"], time.Hour, "")
	details := strings.Join(check.WholePool(c, c.Pools["worker"]).Details, "\n")
	if !strings.HasSuffix(details, st.NodeName(5)+" is cordoned\nand 3 more") || strings.Contains(details, st.NodeName(0)) {
		t.Error(details)
	}
}
