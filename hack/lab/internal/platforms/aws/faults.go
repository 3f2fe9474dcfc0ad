package aws

import (
	"bytes"
	"context"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
)

func (a actuator) anyActive(faults ...string) bool {
	return slices.ContainsFunc(faults, a.ec2.site.Faults.Active)
}

// existing picks, from all the instances that a Machine ever had, those that the actuator takes to exist.
func (a actuator) existing(m *machinev1.Machine, all []instance) []instance {
	// EC2 does not list the first instance yet when the actuator looks. After that, the actuator goes by the second one's ID.
	if a.anyActive(fault.LaggingReadLaunchesTwice) && (len(all) > 1 || len(all) == 1 && m.Spec.ProviderID == nil) {
		all = all[1:]
	}
	if a.anyActive(fault.LaunchKnownOnlyByAnswer) && m.DeletionTimestamp == nil {
		status := m.Status.ProviderStatus
		all = slices.DeleteFunc(all, func(i instance) bool { return status == nil || !bytes.Contains(status.Raw, []byte(i.id)) })
	}
	if a.anyActive(fault.TerminatedInstanceExists) && m.DeletionTimestamp == nil {
		return all
	}
	return slices.DeleteFunc(all, func(i instance) bool { return i.state == power.Deleted })
}

// spell writes a Machine's names as the faults that are set have them.
func (a actuator) spell(addresses []corev1.NodeAddress) {
	for i, address := range addresses {
		if isIP(address) {
			continue
		}
		if a.anyActive(fault.NameHasTrailingDot, fault.ApproverMindsTrailingDot) {
			addresses[i].Address += "."
		}
		if a.anyActive(fault.NameInUpperCase, fault.ApproverMindsCase) {
			addresses[i].Address = strings.ToUpper(addresses[i].Address)
		}
	}
}

// withholdsIPs reports whether a new Machine is to list only its names for now.
func (a actuator) withholdsIPs(ctx context.Context, m *machinev1.Machine, i instance) bool {
	return a.anyActive(fault.AddressesComeLate, fault.ApproverGivesUpOnAddresses) && !slices.ContainsFunc(m.Status.Addresses, isIP) &&
		!machineapi.ApproverHasTried(ctx, a.client, i.host.Spec.Hostname, m.CreationTimestamp)
}

func isIP(address corev1.NodeAddress) bool {
	return address.Type == corev1.NodeInternalIP || address.Type == corev1.NodeExternalIP
}
