package fault

import (
	"fmt"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
)

// The faults of an upgrade that the stand-in operator carries.
const (
	MCDSkipsDrain            = "mcd-skips-drain"
	MCCIgnoresMaxUnavailable = "mcc-ignores-max-unavailable"
)

// upgradeFaults break the invariants of nodelife watch. No scenario meets them, so the lab's test of the watch proves them.
func upgradeFaults() []Fault {
	return []Fault{{
		Name:  MCDSkipsDrain,
		Cause: "the daemon takes every cluster for a single node, and reboots for an update without asking for a drain",
		Grade: Modelled, Carrier: onlyStandIn(component.MCO),
	}, {
		Name:  MCCIgnoresMaxUnavailable,
		Cause: "the pool controller gives a new config to all nodes at once",
		Grade: Modelled, Carrier: onlyStandIn(component.MCO),
	}, hostFlaw{before: "if rebooted; then hostname localhost; fi"}.onFirstWorker(Fault{
		Name:  "worker-lost-in-reboot",
		Cause: "after its next reboot, the first worker's kubelet starts while the host is still called localhost",
		Grade: Modelled,
	}), secondAddress.onFirstWorker(Fault{
		Name:  "worker-address-changes",
		Cause: "from its next boot on, the first worker has a second address and gives its kubelet that one",
		Grade: Modelled, Only: []string{"baremetal", "baremetal-upi"},
	}), {
		Name:  "worker-reboots-unasked",
		Cause: "the first worker reboots once, as after a kernel panic",
		Grade: Staged, OnSet: onFirstWorker("systemd-run", "--on-active=1", "--timer-property=AccuracySec=1", "systemctl", "reboot"),
	}, {
		Name:    "worker-kubelet-stops",
		Cause:   "the first worker's kubelet stops",
		Grade:   Staged,
		OnSet:   onFirstWorker("systemctl", "stop", "kubelet.service"),
		OnClear: onFirstWorker("systemctl", "start", "kubelet.service"),
	}}
}

// onFirstWorker is [hostFlaw.in] for a worker that is there already. Its present boot counts as its first.
func (h hostFlaw) onFirstWorker(f Fault) Fault {
	const install = `mkdir -p /etc/systemd/system/kubelet.service.d
printf %s "$2" >"/etc/lab/$1.sh"
printf %s "$3" >"/etc/systemd/system/kubelet.service.d/$1.conf"
cat /proc/sys/kernel/random/boot_id >"/var/lib/$1.first-boot"`
	f = h.in(f)
	f.OnFirstBoot = nil
	script, dropin := fmt.Sprintf(flawPrelude, f.Name)+h.before+"\n", fmt.Sprintf(flawDropin, f.Name)
	f.OnSet = onFirstWorker("bash", "-ec", install, "install", f.Name, script, dropin)
	return f
}
