package store

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// Resource is all that watches, lists and dumps need to know of a [state.Kind].
type Resource struct {
	schema.GroupVersionKind
	// Name is the kind's name in messages.
	Name state.Kind
	// Plural is the resource's name in the API and in a must-gather.
	Plural string
	// ShortName is the name of its file in CI's gather-extra, where that is not the plural.
	ShortName string
	// Namespace is set for a namespaced kind: only that namespace counts.
	Namespace string
	// OnlyName is set if only the object of that name counts.
	OnlyName string
	// WatchedOnly is true for a kind that only scenarios need, so that an audit does not read it.
	WatchedOnly bool
	// Evidence is true for a kind that only tells who made a change. A user who may not read it gets "unknown" more often.
	Evidence bool
	// Selector is set if only the objects with those labels count.
	Selector string

	keeper
}

// resources has a row for each kind. A new kind needs one, and a field of the cluster to hold its objects.
var resources = []Resource{{
	Name: state.Nodes, Plural: "nodes", GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Node"),
	keeper: rules[*corev1.Node, *corev1.Node]{
		in:     func(c *state.Cluster) map[string]*corev1.Node { return c.Nodes },
		reduce: trimNode, describe: describeNode, follow: followNode,
	},
}, {
	Name: state.Machines, Plural: "machines",
	GroupVersionKind: machinev1.GroupVersion.WithKind("Machine"), Namespace: state.MachineNamespace,
	keeper: rules[*machinev1.Machine, *machinev1.Machine]{
		in:     func(c *state.Cluster) map[string]*machinev1.Machine { return c.Machines },
		reduce: trimMachine, describe: describeMachine, follow: followMachine,
	},
}, {
	Name: state.CSRs, Plural: "certificatesigningrequests", ShortName: "csr",
	GroupVersionKind: certificatesv1.SchemeGroupVersion.WithKind("CertificateSigningRequest"),
	keeper: rules[*certificatesv1.CertificateSigningRequest, *state.CSR]{
		in:     func(c *state.Cluster) map[string]*state.CSR { return c.CSRs },
		reduce: reduceCSR, describe: describeCSR,
		// An issued request stays on record when it is swept: it still says who approved it.
		outlivesDeletion: func(csr *state.CSR) bool { return csr.Issued },
	},
}, {
	Name: state.Pools, Plural: "machineconfigpools", GroupVersionKind: mcfgv1.GroupVersion.WithKind("MachineConfigPool"),
	keeper: rules[*mcfgv1.MachineConfigPool, *mcfgv1.MachineConfigPool]{
		in:     func(c *state.Cluster) map[string]*mcfgv1.MachineConfigPool { return c.Pools },
		reduce: keepWhole[*mcfgv1.MachineConfigPool], describe: describePool, follow: followPool,
	},
}, {
	Name: state.Operators, Plural: "clusteroperators", GroupVersionKind: configv1.GroupVersion.WithKind("ClusterOperator"),
	OnlyName: state.MachineConfigOperator, WatchedOnly: true,
	keeper: rules[*configv1.ClusterOperator, *configv1.ClusterOperator]{
		in:     func(c *state.Cluster) map[string]*configv1.ClusterOperator { return c.Operators },
		reduce: keepWhole[*configv1.ClusterOperator], describe: describeOperator,
	},
}, {
	Name: state.MachineSets, Plural: "machinesets", GroupVersionKind: machinev1.GroupVersion.WithKind("MachineSet"),
	Namespace: state.MachineNamespace, WatchedOnly: true, Evidence: true,
	keeper: rules[*machinev1.MachineSet, *machinev1.MachineSet]{
		in:     func(c *state.Cluster) map[string]*machinev1.MachineSet { return c.MachineSets },
		reduce: trimMachineSet, follow: followMachineSet,
	},
}, {
	Name: state.HealthChecks, Plural: "machinehealthchecks", GroupVersionKind: machinev1.GroupVersion.WithKind("MachineHealthCheck"),
	Namespace: state.MachineNamespace, WatchedOnly: true, Evidence: true,
	keeper: rules[*machinev1.MachineHealthCheck, *machinev1.MachineHealthCheck]{
		in:     func(c *state.Cluster) map[string]*machinev1.MachineHealthCheck { return c.HealthChecks },
		reduce: keepWhole[*machinev1.MachineHealthCheck], inSeveralNamespaces: true,
	},
}, {
	Name: state.MachineConfigs, Plural: "machineconfigs", GroupVersionKind: mcfgv1.GroupVersion.WithKind("MachineConfig"),
	// The rendered configs have no role. They are large, and a cluster keeps every one that it ever had.
	Selector: state.MCOPrefix + "role", WatchedOnly: true, Evidence: true,
	keeper: rules[*mcfgv1.MachineConfig, *mcfgv1.MachineConfig]{
		in:     func(c *state.Cluster) map[string]*mcfgv1.MachineConfig { return c.MachineConfigs },
		reduce: trimMachineConfig, follow: followMachineConfig,
	},
}}

// Resources returns a row for each kind that a [state.Cluster] holds.
func Resources() []Resource { return slices.Clone(resources) }

// New returns an empty object of the resource's Go type.
func (r Resource) New() state.Object { return r.newObject() }

// A snapshot is only ever judged by the built-in stages, and may hold thousands of hosts, so it keeps less than a watched state.

func trimNode(node *corev1.Node, snapshot bool) (*corev1.Node, bool) {
	node.Status.Images = nil
	if snapshot {
		node.Status.Capacity, node.Status.Allocatable = nil, nil
	}
	return node, true
}

func trimMachine(machine *machinev1.Machine, snapshot bool) (*machinev1.Machine, bool) {
	if snapshot {
		machine.Spec.ProviderSpec.Value = facts.BootImageOnly(machine)
	}
	return machine, true
}

func reduceCSR(object *certificatesv1.CertificateSigningRequest, _ bool) (*state.CSR, bool) {
	csr := ParseCSR(object)
	return csr, csr != nil
}

func keepWhole[T state.Object](object T, _ bool) (T, bool) { return object, true }

func trimMachineSet(set *machinev1.MachineSet, _ bool) (*machinev1.MachineSet, bool) {
	set.Spec = machinev1.MachineSetSpec{Replicas: set.Spec.Replicas}
	return set, true
}

// trimMachineConfig drops the spec, which holds secrets, and the annotation in which oc apply repeats it.
func trimMachineConfig(config *mcfgv1.MachineConfig, _ bool) (*mcfgv1.MachineConfig, bool) {
	config.Spec = mcfgv1.MachineConfigSpec{}
	delete(config.Annotations, corev1.LastAppliedConfigAnnotation)
	return config, true
}
