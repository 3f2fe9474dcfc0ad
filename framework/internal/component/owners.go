package component

import (
	"cmp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
)

// The names are spelled as in openshift-eng/ci-test-mapping, by which Component Readiness files its bugs.
const (
	unknown           = "Unknown"
	machineConfigName = "Machine Config Operator"
	machineAPIName    = "Cloud Compute / Machine API Providers"
	clusterAPIName    = "Cloud Compute / Cluster API Providers"
)

// These are the same on every platform.
var (
	approver           = named("Cloud Compute / Machine CSR Approver")
	autoscaler         = named("Cluster Autoscaler")
	cloudCompute       = named("Cloud Compute / Unknown")
	controllerManager  = named("kube-controller-manager")
	credentials        = named("Cloud Credential Operator")
	dns                = named("Networking / DNS")
	healthCheck        = named("Cloud Compute / MachineHealthCheck")
	hostedControlPlane = named("HyperShift")
	installer          = named("Installer / openshift-installer")
	kubelet            = named("Node / Kubelet")
	machineAPI         = named(machineAPIName)
	machineConfig      = named(machineConfigName)
	operatingSystem    = named("RHCOS")
	runtime            = named("Node / CRI-O")
	scheduler          = named("kube-scheduler")
	storage            = named("Storage")

	// nobody owns what an administrator, the provider or nodelife itself has done.
	nobody = named(noBug)
	// undecided leaves the choice to the next table, for a code that does not tell whose fault it is.
	undecided = named(noOpinion)
)

func named(name string) owner { return func(Failure) string { return name } }

// providers are the teams that keep a platform's machine controller and its cloud controller. AWS, Azure and GCP have none of their own.
var providers = map[configv1.PlatformType]string{
	configv1.BareMetalPlatformType: "Cloud Compute / BareMetal Provider",
	configv1.ExternalPlatformType:  "Cloud Compute / External Provider",
	configv1.IBMCloudPlatformType:  "Cloud Compute / IBM Provider",
	configv1.KubevirtPlatformType:  "Cloud Compute / KubeVirt Provider",
	configv1.LibvirtPlatformType:   "Cloud Compute / Libvirt Provider",
	configv1.NutanixPlatformType:   "Cloud Compute / Nutanix Provider",
	configv1.OpenStackPlatformType: "Cloud Compute / OpenStack Provider",
	configv1.OvirtPlatformType:     "Cloud Compute / oVirt Provider",
	configv1.PowerVSPlatformType:   "Cloud Compute / IBM Provider",
	configv1.VSpherePlatformType:   "Cloud Compute / vSphere Provider",
}

// machineProvider keeps a Machine in step with its instance.
func machineProvider(f Failure) string { return cmp.Or(providers[f.Platform], machineAPIName) }

func cloudController(f Failure) string {
	return cmp.Or(providers[f.Platform], "Cloud Compute / Cloud Controller Manager")
}

// provisioner creates, powers and removes hosts. No part of OpenShift does on platform None.
func provisioner(f Failure) string {
	switch f.Platform {
	case configv1.BareMetalPlatformType:
		return "Bare Metal Hardware Provisioning"
	case configv1.NonePlatformType:
		return unknown
	default:
		return machineProvider(f)
	}
}

// onPremOr gives a host's name and address to the team that picks them where no cloud does.
func onPremOr(inCloud owner) owner {
	return func(f Failure) string {
		switch f.Platform {
		case configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.NutanixPlatformType,
			configv1.OpenStackPlatformType, configv1.OvirtPlatformType, configv1.VSpherePlatformType:
			return "Networking / On-Prem Host Networking"
		default:
			return inCloud(f)
		}
	}
}

// network is the default plugin's team, unless the likely cause rests on a pod of another.
func network(f Failure) string {
	switch {
	case strings.Contains(f.RestsOn, "pod openshift-multus/"):
		return "Networking / multus"
	case strings.Contains(f.RestsOn, "pod openshift-sdn/"):
		return "Networking / openshift-sdn"
	default:
		return "Networking / ovn-kubernetes"
	}
}

// drainer is the machine-config controller in a test of config updates, and otherwise the machine controller.
func drainer(f Failure) string {
	if f.TestOwner == machineConfigName {
		return machineConfigName
	}
	return machineAPIName
}

// testOwner is for a failure of the test's own claim, of which its author knows more than its stage tells.
func testOwner(f Failure) string { return f.TestOwner }
