package judge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/state"
)

const instanceStateAnnotation = "machine.openshift.io/instance-state"

// outOfCapacity matches how AWS, Azure, vSphere and Metal3 say that they have no room.
// The AWS actuator puts only the prose of an error on the Machine, without its code.
var outOfCapacity = regexp.MustCompile(`(?i)Insufficient\w*(Capacity|Resources|Addresses)|insufficient (\w+ )*(resources|capacity|disk space)|` +
	`(Vcpu|Instance|Address|Volume)LimitExceeded|quota|SkuNotAvailable|AllocationFailed|Overconstrained\w*Allocation|` +
	`PublicIPCountLimitReached|SubnetIsFull|No available BareMetalHost|` +
	`requested more (vCPU capacity|instances)|not have sufficient \S+ capacity|no Spot capacity|not enough free addresses|` +
	`Max spot instance count exceeded|maximum number of addresses has been reached`)

func instance(host state.Host) Verdict {
	if host.MachineName != "" {
		if v := machineInstance(host); !v.Met() {
			return v
		}
	}
	seen := host.Seen.Instance
	switch {
	case seen == nil || seen.Blind != "":
		// Without the provider's view, the Machine's word or a sign of life has to do.
		if host.Machine != nil || boot(host).Met() {
			return holds
		}
		return notApplicable
	case seen.Value.State == platform.Running:
		return holds
	case seen.Value.State == platform.Gone:
		// Not hopeless: a cloud's reads may lag behind its writes.
		return verdict(Waiting, "the provider has no such instance")
	}
	return verdict(Waiting, "the instance is not running", providerView(host))
}

func machineInstance(host state.Host) Verdict {
	machine := host.Machine
	switch {
	case machine == nil && host.Node != nil:
		return holds // The host evidently runs; the dangling reference is machine-link's finding.
	case machine == nil:
		return verdict(Hopeless, "its Machine does not exist", "Machine "+host.MachineName)
	case machine.DeletionTimestamp != nil:
		return verdict(Terminal, "its Machine is being deleted", "Machine "+machine.Name)
	}
	phase, complaint := state.Phase(machine), complaintOf(machine)
	unmet := verdict(Waiting, "its Machine has no instance yet", fmt.Sprintf("Machine %s is %s", machine.Name, cmp.Or(phase, "new")), complaint)
	switch phase {
	case machinev1.PhaseFailed:
		unmet.Status, unmet.Cause = Terminal, "its Machine has failed"
	case machinev1.PhaseProvisioned, machinev1.PhaseRunning:
		power := machine.Annotations[instanceStateAnnotation]
		if slices.Contains([]string{"stopped", "stopping", "deallocated", "deallocating", "poweredoff", "suspended"}, strings.ToLower(power)) &&
			(host.Node == nil || !state.IsReady(host.Node)) { // The annotation lags by minutes.
			return verdict(Waiting, "the instance is not running", fmt.Sprintf("Machine %s reports %s", machine.Name, power))
		}
		return holds
	}
	if outOfCapacity.MatchString(complaint) {
		unmet.Status, unmet.Cause, unmet.Excused = max(unmet.Status, Hopeless), "the provider is out of quota or capacity", true
	}
	return unmet
}

// complaintOf returns the Machine's error, or else what its provider last refused.
func complaintOf(machine *machinev1.Machine) string {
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

func providerView(host state.Host) string {
	seen := host.Seen.Instance
	switch {
	case seen == nil:
		return ""
	case seen.Blind != "":
		return "no view from the provider: " + seen.Blind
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

func drain(host state.Host) Verdict {
	return onObserved(host.Seen.Evictions, func(pods []string) Verdict {
		if len(pods) > 0 {
			return verdict(Waiting, "pods have not left the node", pods...)
		}
		return holds
	})
}

func removed(host state.Host) Verdict {
	if machine := host.Machine; machine != nil {
		details := []string{fmt.Sprintf("Machine %s is %s", machine.Name, state.Phase(machine)), complaintOf(machine)}
		for _, condition := range machine.Status.Conditions {
			if condition.Status == "False" && condition.Type != "Paused" {
				details = append(details, labelled(string(condition.Type), condition.Message))
			}
		}
		return verdict(Waiting, "its Machine is still there", details...)
	}
	if host.Node != nil {
		return verdict(Waiting, "its Node is still there", labelled("finalizers", strings.Join(host.Node.Finalizers, ", ")))
	}
	if host.Seen.Remains == nil {
		return holds
	}
	return onObserved(host.Seen.Remains, func(remains []string) Verdict {
		if len(remains) > 0 {
			return verdict(Waiting, "the provider still holds its instance or parts of it", remains...)
		}
		return holds
	})
}
