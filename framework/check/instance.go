package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// outOfCapacity matches how AWS, Azure, vSphere and Metal3 say that they have no room.
// The AWS actuator puts only the prose of an error on the Machine, without its code.
var outOfCapacity = regexp.MustCompile(`(?i)Insufficient\w*(Capacity|Resources|Addresses)|` +
	`insufficient (\w+ )*(resources|capacity|disk space)|` +
	`(Vcpu|Instance|Address|Volume)LimitExceeded|quota|SkuNotAvailable|AllocationFailed|Overconstrained\w*Allocation|` +
	`PublicIPCountLimitReached|SubnetIsFull|No available BareMetalHost|` +
	`requested more (vCPU capacity|instances)|not have sufficient \S+ capacity|no Spot capacity|not enough free addresses|` +
	`Max spot instance count exceeded|maximum number of addresses has been reached`)

// notRunning holds the providers' words for an instance that is off or gone, in lower case.
var notRunning = []string{
	"stopped", "stopping", "shutting-down", "terminated", "deallocated", "deallocating", "poweredoff", "suspended", "shutoff",
}

func instance(host state.Host) Verdict {
	if host.MachineName != "" {
		if v := machineInstance(host); !v.Met() {
			return v
		}
	}
	seen := host.Seen.Instance
	switch {
	case seen == nil || seen.Unavailable != "":
		// Without the provider's view, the Machine's word or a sign of life has to do.
		if host.Machine != nil || boot(host).Met() {
			return holds
		}
		return notApplicable
	case seen.Value.State == platform.Running:
		return holds
	case seen.Value.State == platform.Gone:
		// Not blocked: a cloud's reads may lag behind its writes.
		return NewFault("no-such-instance", "the provider has no such instance").Unmet(Waiting)
	}
	return instanceNotRunning.Unmet(Waiting, ProviderView(host))
}

func machineInstance(host state.Host) Verdict {
	machine := host.Machine
	switch {
	case machine == nil && host.Node != nil:
		return holds // The host evidently runs; the dangling reference is machine-link's finding.
	case machine == nil:
		return NewFault("machine-missing", "its Machine does not exist").Unmet(Blocked, "Machine "+host.MachineName)
	case machine.DeletionTimestamp != nil:
		return NewFault("machine-being-deleted", "its Machine is being deleted").Unmet(Terminal, "Machine "+machine.Name)
	}
	phase, complaint := state.Phase(machine), ComplaintOf(machine)
	unmet := NewFault("no-instance-yet", "its Machine has no instance yet").
		Unmet(Waiting, fmt.Sprintf("Machine %s is %s", machine.Name, cmp.Or(phase, "new")), complaint).
		since(machine.CreationTimestamp.Time)
	switch {
	case phase == machinev1.PhaseFailed:
		unmet = unmet.Because(NewFault("machine-failed", "its Machine has failed"))
		unmet.Status = Terminal
	case phase == machinev1.PhaseProvisioned, phase == machinev1.PhaseRunning, host.Node != nil, state.NodeRef(machine) != "",
		phase == "" && len(state.Addresses(machine.Status.Addresses)) > 0: // Phases came with OpenShift 4.3.
		return powered(host)
	}
	if outOfCapacity.MatchString(complaint) {
		unmet = unmet.Because(NewFault("out-of-capacity", "the provider is out of quota or capacity"))
		unmet.Status, unmet.Inconclusive = max(unmet.Status, Blocked), true
	}
	return unmet
}

// powered judges an instance that once existed by what its Machine last saw of it.
func powered(host state.Host) Verdict {
	machine := host.Machine
	power := machine.Annotations[facts.InstanceState]
	// The annotation lags by minutes.
	if !slices.Contains(notRunning, strings.ToLower(power)) || (host.Node != nil && state.IsReady(host.Node)) {
		return holds
	}
	v := instanceNotRunning.Unmet(Waiting, fmt.Sprintf("Machine %s reports %s", machine.Name, power))
	if host.Node != nil {
		return v.since(facts.LastTurn(host.Node))
	}
	return v.since(provisioned(machine))
}

// provisioned returns when a Machine got its instance, or else when it was created. It is zero without a Machine.
func provisioned(machine *machinev1.Machine) time.Time {
	if machine == nil {
		return time.Time{}
	}
	if exists := state.MachineCondition(machine, machinev1.InstanceExistsCondition); exists.Status == corev1.ConditionTrue {
		return facts.Latest(machine.CreationTimestamp.Time, exists.LastTransitionTime.Time)
	}
	return machine.CreationTimestamp.Time
}

// ComplaintOf returns the Machine's error, or else what its provider last refused.
func ComplaintOf(machine *machinev1.Machine) string {
	if message := ptr.Deref(machine.Status.ErrorMessage, ""); message != "" {
		return fmt.Sprintf("%s: %s", ptr.Deref(machine.Status.ErrorReason, "error"), message)
	}
	var provider struct {
		Conditions []struct{ Status, Message string }
	}
	if raw := machine.Status.ProviderStatus; raw != nil && json.Unmarshal(raw.Raw, &provider) == nil {
		for _, condition := range provider.Conditions {
			if condition.Status == "False" {
				return condition.Message
			}
		}
	}
	return ""
}

// ProviderView describes what the [InstanceProbe] has found, for a verdict's details. It is "" where that probe does not run.
func ProviderView(host state.Host) string {
	seen := host.Seen.Instance
	switch {
	case seen == nil:
		return ""
	case seen.Unavailable != "":
		return "no view from the provider: " + seen.Unavailable
	}
	view := fmt.Sprintf("the provider sees it %s", seen.Value.State)
	if seen.Value.Detail != "" {
		view += " (" + seen.Value.Detail + ")"
	}
	if len(seen.Value.PrivateIPs) > 0 {
		view += fmt.Sprintf(" at %v", seen.Value.PrivateIPs)
	}
	return view
}

// machineDrain goes by what the Machine API says of the drain with which it starts a deletion.
func machineDrain(host state.Host) Verdict {
	machine := host.Machine
	if machine == nil || machine.DeletionTimestamp == nil {
		return notApplicable
	}
	drainable := state.MachineCondition(machine, machinev1.MachineDrainable)
	drained := state.MachineCondition(machine, machinev1.MachineDrained)
	hasNodeToDrain := host.Node != nil && state.NodeRef(machine) != "" && !metav1.HasAnnotation(machine.ObjectMeta, facts.SkipDrain)
	switch {
	case drained.Status == corev1.ConditionTrue:
		return holds
	case drainable.Status == corev1.ConditionFalse:
		v := NewFault("hook-holds-drain", "a lifecycle hook holds the drain").
			Unmet(Waiting, labelled("Machine "+machine.Name, drainable.Message)).since(machine.DeletionTimestamp.Time)
		if host.Node != nil && facts.IsControlPlane(host.Node) {
			return v.spanning(stage.Instance, stage.Boot) // etcd's hook holds it until its replacement has joined.
		}
		return v
	case drained.Status == corev1.ConditionFalse:
		return podsHaveNotLeft.Unmet(Waiting, labelled("Machine "+machine.Name, drained.Message)).
			since(machine.DeletionTimestamp.Time, drainable.LastTransitionTime.Time)
	case drainable.Status == corev1.ConditionTrue && hasNodeToDrain:
		// The drain controller stores Drained only once it has succeeded. Why it has not is in its log and its events alone.
		return NewFault("drain-unfinished", "the drain has not finished").
			Unmet(Waiting, "Machine "+machine.Name+" is being deleted, and is not Drained").
			since(machine.DeletionTimestamp.Time, drainable.LastTransitionTime.Time)
	}
	return NewFault("drain-state-unknown", "its Machine does not say how the drain stands").Unmet(Unknown)
}

func drain(host state.Host) Verdict {
	if host.Seen.Evictions == nil && facts.Leaving(host) {
		return machineDrain(host)
	}
	return onObserved(host.Seen.Evictions, func(pods []string) Verdict {
		if len(pods) > 0 {
			return podsHaveNotLeft.Unmet(Waiting, pods...)
		}
		return holds
	})
}

// deletionHeldBy says what keeps a drained Machine from going, as far as the objects tell.
func deletionHeldBy(host state.Host) (fault Fault, detail string) {
	switch machine, node := host.Machine, host.Node; {
	case machine.DeletionTimestamp == nil || !pastDrain(machine):
	case hasCondition(machine, machinev1.MachineTerminable, corev1.ConditionFalse):
		return NewFault("hook-holds-instance", "a lifecycle hook holds the instance"), ""
	case node != nil && len(node.Status.VolumesAttached) > 0 && host.Cluster.Platform == configv1.VSpherePlatformType:
		// Only vSphere's actuator waits for this, as destroying a VM destroys its disks.
		var volumes []string
		for _, volume := range node.Status.VolumesAttached {
			volumes = append(volumes, string(volume.Name))
		}
		held := NewFault("volume-holds-deletion", "a volume that is still attached holds the Machine's deletion")
		return held, "the Node lists " + list(volumes)
	}
	return NewFault("machine-still-there", "its Machine is still there"), ""
}

func removed(host state.Host) Verdict {
	pinned := host.Node != nil && host.Node.DeletionTimestamp != nil
	if machine := host.Machine; machine != nil && (machine.DeletionTimestamp != nil || !pinned) {
		details := []string{fmt.Sprintf("Machine %s is %s", machine.Name, state.Phase(machine)), ComplaintOf(machine)}
		for _, condition := range machine.Status.Conditions {
			if condition.Status == "False" && condition.Type != "Paused" {
				details = append(details, labelled(string(condition.Type), condition.Message))
			}
		}
		if pinned {
			details = append(details, labelled("its Node's finalizers", strings.Join(host.Node.Finalizers, ", ")))
		}
		fault, holder := deletionHeldBy(host)
		drained := state.MachineCondition(machine, machinev1.MachineDrained).LastTransitionTime.Time
		return fault.Unmet(Waiting, append(details, holder)...).since(facts.TimeOf(machine.DeletionTimestamp), drained)
	}
	if host.Node != nil {
		return NodeStillThere.Unmet(Waiting, labelled("finalizers", strings.Join(host.Node.Finalizers, ", "))).
			since(facts.TimeOf(host.Node.DeletionTimestamp))
	}
	if host.Seen.Remains == nil {
		return holds
	}
	return onObserved(host.Seen.Remains, func(remains []string) Verdict {
		if len(remains) > 0 {
			return InstanceLeftBehind.Unmet(Waiting, remains...)
		}
		return holds
	})
}
