package clusterapi

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Platforms are those for which OpenShift installs a provider.
var Platforms = []configv1.PlatformType{
	configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.BareMetalPlatformType, configv1.GCPPlatformType,
	configv1.OpenStackPlatformType, configv1.PowerVSPlatformType, configv1.VSpherePlatformType,
}

// ProviderKind returns the kind in [InfrastructureGroup] that has an object for each Machine on a platform, under the same name.
func ProviderKind(platform configv1.PlatformType) string {
	switch platform {
	case configv1.BareMetalPlatformType:
		return "Metal3Machine"
	case configv1.PowerVSPlatformType:
		return "IBMPowerVSMachine"
	default:
		return string(platform) + "Machine"
	}
}

// ProviderMachines returns the resource of [ProviderKind].
func ProviderMachines(platform configv1.PlatformType) string {
	return strings.ToLower(ProviderKind(platform)) + "s"
}

// IsProviders reports whether an object is one of a provider's.
func IsProviders(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group == InfrastructureGroup
}

// ComplaintOf returns what a provider's object says is wrong, or "". The Machine gets only the summary of that,
// which may be as little as "0 of 2 completed". A lack of quota could then not be told from a bug.
func ComplaintOf(object *unstructured.Unstructured) string {
	var from struct {
		Status Reported `json:"status"`
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &from) // What has another form gives no complaint.
	all := from.Status.All()
	complains := func(c machinev1.Condition) bool {
		return c.Status == corev1.ConditionFalse && c.Type != "Ready" && c.Message != ""
	}
	if i := slices.IndexFunc(all, complains); i >= 0 {
		return all[i].Message
	}
	return ""
}

// WithComplaint returns a Machine with [ComplaintOf] its provider's object in place of the summary, if it is a view and has one.
func WithComplaint(machine *machinev1.Machine, complaint string) *machinev1.Machine {
	if complaint == "" || !IsView(machine) || machine.Status.ErrorMessage == nil {
		return machine
	}
	machine = machine.DeepCopy()
	machine.Status.ErrorMessage = &complaint
	return machine
}
