// Package upstream builds real programs of OpenShift and Kubernetes from the modules that
// hack/lab/real pins, if asked with a fix reverted or with somebody's own patch.
package upstream

// Module is a Go module of another project. Each is pinned by a module of ours, so that it
// is built with the dependencies that it was released with.
type Module struct {
	// Pin is our module's directory in hack/lab/real.
	Pin  string
	Path string
	Tags string
}

// Program is a main package that a pin can build.
type Program struct {
	Module
	// Package is an import path, or a directory of the pin. Its last element names the program.
	Package string
}

var (
	// The tag spares containers/image a C library.
	mco     = Module{"machine-config-operator", "github.com/openshift/machine-config-operator", "containers_image_openpgp"}
	aws     = Module{"cloud-provider-aws", "k8s.io/cloud-provider-aws", ""}
	vsphere = Module{"cloud-provider-vsphere", "k8s.io/cloud-provider-vsphere", ""}
)

// The programs.
var (
	MachineConfigController = Program{mco, "./machine-config-controller"}
	MachineConfigDaemon     = Program{mco, mco.Path + "/cmd/machine-config-daemon"}
	MachineConfigServer     = Program{mco, mco.Path + "/cmd/machine-config-server"}
	AWSCloudController      = Program{aws, aws.Path + "/cmd/aws-cloud-controller-manager"}
	VSphereCloudController  = Program{vsphere, vsphere.Path + "/cmd/vsphere-cloud-controller-manager"}
)

// Revert takes a fix out of a program.
type Revert struct {
	Program Program
	// File is a path in the program's module, in which Fixed must occur once. Unfixed takes its place.
	File, Fixed, Unfixed string
	// Fault is set if the edit puts a fix in instead. It names the fault that does without the edit.
	Fault string
}
