package monitor

import "fmt"

// test is one invariant, as the reports name it. CI keeps history under these names: do not change them.
type test struct {
	id, claim string
	// owner is the sig and the Jira component that a failure is routed to.
	owner [2]string
	// idle is why it is skipped if the watch saw nothing that it applies to.
	idle string
}

var (
	kubelet      = [2]string{"sig-node", "Node / Kubelet"}
	mco          = [2]string{"sig-mco", "Machine Config Operator"}
	cloudCompute = [2]string{"sig-cluster-lifecycle", "Cloud Compute / Unknown"}
)

const noUpdate = "no node was updated"

var (
	staysReady  = test{"watch-stays-ready", "no node stops being Ready unless something asked for that", kubelet, ""}
	notRebooted = test{"watch-not-rebooted", "no node reboots unless something asked for that", kubelet, ""}
	drainsFirst = test{"watch-drains-first", "a node is drained before it reboots for an update", mco,
		"no node had to be drained for an update's reboot"}
	withinLimit   = test{"watch-max-unavailable", "a rollout takes no more nodes at a time than maxUnavailable", mco, noUpdate}
	comesBack     = test{"watch-comes-back", "a node that goes down comes back", mco, "no node was updated or went down unasked"}
	keepsIdentity = test{"watch-keeps-identity", "a node keeps its UID and its address", kubelet, ""}
	updates       = test{"watch-updates", "a node reaches the config that it is given", mco, noUpdate}
	joins         = test{"watch-joins", "a new host joins the cluster", cloudCompute, "no host joined"}
	leaves        = test{"watch-leaves", "a deleted Machine goes, and its Node with it", cloudCompute, "no Machine was deleted"}

	notRemoved       = test{"watch-not-removed", "no Node or Machine is deleted unless something asked for that", cloudCompute, ""}
	staysSchedulable = test{"watch-stays-schedulable", "no node is cordoned, drained or tainted unless something asked for that", mco, ""}
	keepsConfig      = test{"watch-keeps-config", "no node changes its config or becomes Degraded unless something asked for that", mco, ""}
	rollsOut         = test{"watch-rolls-out", "a pool renders its config and gives it to its nodes", mco, noUpdate}
	rebootsOnce      = test{"watch-reboots-once", "a node reboots no more often than its update or the upgrade needs", mco,
		"no node rebooted for an update"}
)

var builtIn = []test{
	staysReady, notRebooted, drainsFirst, withinLimit, comesBack, keepsIdentity, updates, joins, leaves,
	notRemoved, staysSchedulable, keepsConfig, rollsOut, rebootsOnce,
}

// added is the test of an invariant that a suite has added.
func added(name string) test {
	return test{"watch-" + name, "every node that nothing was asked of keeps the invariant " + name, kubelet, ""}
}

func (t test) name() string {
	return fmt.Sprintf("[%s][Jira:%q] nodelife %s: %s", t.owner[0], t.owner[1], t.id, t.claim)
}
