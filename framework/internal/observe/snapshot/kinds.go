package snapshot

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Use is what an audit does with a kind.
type Use int

const (
	// Judged is a kind of the state, whose gaps the stages allow for.
	Judged Use = iota
	// Describes is a kind that says which cluster this is.
	Describes
	// Surrounds is a kind that gives findings of its own, and whose lack only hides those.
	Surrounds
	// Explains is a kind that is evidence for a likely cause.
	Explains
	// TellsOfRuns is a kind that says what the suite's own runs have changed, and whether one is alive.
	TellsOfRuns
)

// Kind is a kind of object that a snapshot holds.
type Kind struct {
	// Resource says where the API and the dumps keep it. Its New is only for the judged kinds: use Empty.
	store.Resource
	Use   Use
	Empty func() state.Object
	// Stage is the one that an audit cannot judge in full without a kind that surrounds.
	Stage stage.Stage
	// Gathered lists the namespaces that are read of a must-gather, for a kind that explains.
	Gathered []string
	// Untyped is true for a kind that has no Go type here. Unless it names a namespace, it is read in all.
	Untyped bool
	// Marks are fields, any of which identifies an object that does not say its kind.
	Marks []string
}

func config(kind, plural, short string) store.Resource {
	return store.Resource{
		Name:             state.Kind(kind + "s"),
		GroupVersionKind: configv1.GroupVersion.WithKind(kind),
		Plural:           plural,
		ShortName:        short,
	}
}

func judged(name state.Kind, marks ...string) *Kind {
	rows := store.Resources()
	row := rows[slices.IndexFunc(rows, func(r store.Resource) bool { return r.Name == name })]
	return &Kind{Resource: row, Use: Judged, Empty: row.New, Marks: marks}
}

func untyped() state.Object { return &unstructured.Unstructured{} }

// providerKinds returns the kind in which each provider of Cluster API says why a Machine has no instance.
func providerKinds() (kinds []*Kind) {
	for _, platform := range clusterapi.Platforms {
		name := clusterapi.ProviderKind(platform)
		resource := store.Resource{
			Name: state.Kind(name + "s"), Plural: clusterapi.ProviderMachines(platform), Namespace: state.ClusterAPINamespace,
			GroupVersionKind: schema.GroupVersionKind{Group: clusterapi.InfrastructureGroup, Kind: name},
		}
		kinds = append(kinds, &Kind{Resource: resource, Use: Surrounds, Stage: stage.Instance, Empty: untyped, Untyped: true})
	}
	return kinds
}

// The kinds that other code names.
var (
	Nodes    = judged(state.Nodes, "status.nodeInfo")
	Machines = judged(state.Machines, "spec.providerSpec", "spec.providerID", "status.nodeRef")

	ClusterAPIMachines = &Kind{
		Resource: store.Resource{
			Name: "Cluster API's Machines", Plural: "machines",
			GroupVersionKind: schema.GroupVersionKind{Group: clusterapi.Group, Version: "v1beta1", Kind: "Machine"},
		},
		Use: Surrounds, Stage: stage.Instance, Empty: untyped, Untyped: true,
	}
	clusterAPISets = &Kind{
		Resource: store.Resource{
			Name: "Cluster API's MachineSets", Plural: "machinesets", Namespace: state.ClusterAPINamespace,
			GroupVersionKind: schema.GroupVersionKind{Group: clusterapi.Group, Version: "v1beta1", Kind: "MachineSet"},
		},
		Use: Surrounds, Stage: stage.Instance, Empty: untyped, Untyped: true,
	}
	NodePools = &Kind{
		Resource: store.Resource{
			Name: "NodePools", Plural: "nodepools",
			GroupVersionKind: schema.GroupVersionKind{Group: "hypershift.openshift.io", Version: "v1beta1", Kind: "NodePool"},
		},
		Use: Surrounds, Stage: stage.Boot, Empty: untyped, Untyped: true,
	}

	Ledgers = &Kind{
		Resource: store.Resource{
			Name: "ConfigMaps", GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Plural: "configmaps",
			Namespace: corev1.NamespaceDefault, OnlyName: facts.LedgerName,
		},
		Use: TellsOfRuns, Empty: func() state.Object { return &corev1.ConfigMap{} },
	}
	Leases = &Kind{
		Resource: store.Resource{
			Name: "Leases", GroupVersionKind: coordinationv1.SchemeGroupVersion.WithKind("Lease"), Plural: "leases",
			Namespace: corev1.NamespaceDefault, OnlyName: facts.LeaseName,
		},
		Use: TellsOfRuns, Empty: func() state.Object { return &coordinationv1.Lease{} },
	}
)

// Kinds lists every kind. Where two have a mark in common, the earlier one has it.
var Kinds = append([]*Kind{
	Nodes, Machines,
	judged(state.CSRs, "spec.request"),
	judged(state.Pools, "spec.machineConfigSelector", "status.machineCount"),
	{
		Resource: config("Infrastructure", "infrastructures", "infrastructure"),
		Use:      Describes,
		Empty:    func() state.Object { return &configv1.Infrastructure{} },
		Marks:    []string{"status.infrastructureName", "status.platformStatus"},
	},
	{
		Resource: config("ClusterVersion", "clusterversions", "clusterversion"), Use: Describes,
		Empty: func() state.Object { return &configv1.ClusterVersion{} }, Marks: []string{"spec.clusterID", "status.desired.version"},
	},
	{
		Resource: config("Network", "networks", ""), Use: Surrounds, Stage: stage.Identity,
		Empty: func() state.Object { return &configv1.Network{} }, Marks: []string{"status.serviceNetwork"},
	},
	{
		Resource: config("ClusterOperator", "clusteroperators", ""), Use: Surrounds, Stage: stage.Instance,
		Empty: func() state.Object { return &configv1.ClusterOperator{} }, Marks: []string{"status.relatedObjects"},
	},
	{
		Resource: store.Resource{
			Name:             "MachineSets",
			GroupVersionKind: machinev1.GroupVersion.WithKind("MachineSet"),
			Plural:           "machinesets",
			Namespace:        state.MachineNamespace,
		},
		Use: Surrounds, Stage: stage.Instance,
		Empty: func() state.Object { return &machinev1.MachineSet{} }, Marks: []string{"spec.template.spec.providerSpec"},
	},
	ClusterAPIMachines, clusterAPISets, NodePools, Ledgers, Leases,
	{
		Resource: store.Resource{Name: "Pods", GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Pod"), Plural: "pods"}, Use: Explains,
		Empty: func() state.Object { return &corev1.Pod{} }, Marks: []string{"spec.containers"},
		// The routers are there for their grace period of an hour, which a drain waits out.
		Gathered: slices.Concat(nodeNamespaces, systemNamespaces, []string{"openshift-ingress"}),
	},
	{
		Resource: store.Resource{Name: "Events", GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Event"), Plural: "events"},
		Use:      Explains,
		Empty:    func() state.Object { return &corev1.Event{} },
		Marks:    []string{"involvedObject"},
		Gathered: slices.Concat([]string{corev1.NamespaceDefault, state.MachineNamespace, state.ClusterAPINamespace}, systemNamespaces),
	},
}, providerKinds()...)

// KindOf returns the kind that a group has under a name, or nil if a snapshot holds no such kind.
func KindOf(name schema.GroupKind) *Kind {
	if i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.GroupKind() == name }); i >= 0 {
		return Kinds[i]
	}
	return nil
}
