package kube

import (
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The field managers of OpenShift's programs. The suite tells the product from a person by them.
// Each is the name of a binary: the API server takes a user agent up to its first slash, and rest.AddUserAgent only appends.
const (
	Bootstrap               = "cluster-bootstrap"
	ClusterVersionOperator  = "cluster-version-operator"
	MachineAPIOperator      = "machine-api-operator"
	MachineController       = "machine-controller-manager"
	ClusterAPIOperator      = "cluster-capi-operator"
	MachineAPIMigration     = "machine-api-migration"
	MachineApprover         = "machine-approver"
	MachineConfigOperator   = "machine-config-operator"
	MachineConfigController = "machine-config-controller"
	MachineConfigDaemon     = "machine-config-daemon"
	AutoscalerOperator      = "cluster-autoscaler-operator"
	BareMetalOperator       = "baremetal-operator"
	Kubelet                 = "kubelet"
)

// Administrator is the field manager of what the lab does as a person would, such as setting a fault.
const Administrator = "nodelife-lab"

// As returns a config for a program of that name, which is the name that managed fields then give to its writes.
func As(config *rest.Config, program string) *rest.Config {
	config = rest.CopyConfig(config)
	config.UserAgent = program + "/v0.0.0"
	return config
}

// WritingAs is [As] for a client that several programs share.
func WritingAs(c client.Client, program string) client.Client {
	return client.WithFieldOwner(c, program)
}
