package spec

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/machineset"
	"github.com/nodelife/nodelife/internal/preflight"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
)

// Need is something that a scenario must have. It is checked by reading only.
type Need struct {
	Name      string
	platforms []string
	check     func(ctx context.Context, s *site.Site, ask Ask) (Effect, error)
}

// Effect is what meeting a need will do to the cluster, and the permissions that takes.
type Effect struct {
	What        string
	permissions []preflight.Permission
}

// What a scenario can need.
var (
	// MachineSet is a working MachineSet to clone.
	MachineSet = Need{Name: "machineset", check: needMachineSet}
	// SpareWorker is a worker to disturb: a disposable one if possible, else an existing one.
	SpareWorker = Need{Name: "spare-worker", check: needSpareWorker}
	// MachineConfig is a settled worker pool and a healthy machine-config operator.
	MachineConfig = Need{Name: "machine-config", check: needMachineConfig}
	// PublicAddresses is a cloud in which a Machine can ask for a public address.
	PublicAddresses = Need{Name: "public-ip", platforms: []string{"aws", "azure"}, check: needPublicAddresses}
	// VirtualMachine is a hypervisor on which the suite can make a worker by hand.
	VirtualMachine = Need{Name: "virtual-machine", platforms: []string{"vsphere"}, check: needVirtualMachine}
	// SpareHost is a physical host that is not a member.
	SpareHost = Need{Name: "spare-host", platforms: []string{"baremetal"}, check: needSpareHost}
)

var (
	machinePermissions = []preflight.Permission{
		{Verbs: "create,patch,delete", Resource: "machinesets.machine.openshift.io", Namespace: cluster.MachineNamespace},
		{Verbs: "patch,delete", Resource: "machines.machine.openshift.io", Namespace: cluster.MachineNamespace},
		{Verbs: "delete", Resource: "certificatesigningrequests.certificates.k8s.io"},
	}
	drainPermissions = []preflight.Permission{
		{Verbs: "patch,update,delete", Resource: "nodes"},
		{Verbs: "create", Resource: "pods/eviction"},
	}
	joinPermissions = append([]preflight.Permission{
		{Verbs: "get", Resource: "secrets", Namespace: cluster.MachineNamespace},
		{Verbs: "update", Resource: "certificatesigningrequests.certificates.k8s.io/approval"},
		{Verbs: "approve", Resource: "signers.certificates.k8s.io", Name: "kubernetes.io/kubelet-serving"},
		{Verbs: "delete", Resource: "certificatesigningrequests.certificates.k8s.io"},
	}, drainPermissions...)
)

func skips(err error) bool {
	_, ok := errors.AsType[*platform.NotApplicableError](err)
	return ok
}

func needMachineSet(ctx context.Context, s *site.Site, _ Ask) (Effect, error) {
	source, err := machineset.Source(ctx, s.Cluster)
	if err != nil {
		return Effect{}, err
	}
	effect := Effect{"creates and removes a clone of MachineSet " + source.Name + ", with its instances", machinePermissions}
	manifests, err := s.SpareHost(ctx, source)
	if len(manifests) > 0 {
		effect.What += ", on a host enrolled from extraworkers-secret"
	}
	return effect, err
}

// borrowsExisting reports whether a worker to disturb has to be one of the cluster's own.
func borrowsExisting(ctx context.Context, s *site.Site, ask Ask) bool {
	if ask.Node != "" {
		return true
	}
	_, err := needMachineSet(ctx, s, ask)
	return site.Unconfigured(err)
}

func needSpareWorker(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	pause := preflight.Permission{Verbs: "patch", Resource: "machinehealthchecks.machine.openshift.io", Namespace: cluster.MachineNamespace}
	if !borrowsExisting(ctx, s, ask) {
		effect, err := needMachineSet(ctx, s, ask)
		effect.What += ", and disturbs only that worker"
		effect.permissions = append(append([]preflight.Permission{pause}, drainPermissions...), effect.permissions...)
		return effect, err
	}
	node, err := preflight.Borrowable(ctx, s, ask.Node)
	if err != nil {
		return Effect{}, err
	}
	return Effect{"drains and disturbs the existing worker " + node.Name + ", then restores it", append([]preflight.Permission{pause}, drainPermissions...)}, nil
}

func needMachineConfig(_ context.Context, s *site.Site, _ Ask) (effect Effect, err error) {
	s.Timeline.Read(func(c *state.Cluster) { err = preflight.PoolSettled(c) })
	return effect, err
}

func needPublicAddresses(ctx context.Context, s *site.Site, _ Ask) (Effect, error) {
	cloud, ok := s.Adapter.(platform.PublicIP)
	if !ok {
		return Effect{}, preflight.Skip("Machines on %s have no public addresses", s.Cluster.Platform())
	}
	if limit := cloud.MaxMachineSetName(); limit < site.CloneNameLength {
		return Effect{}, preflight.Skip("the cluster's ID leaves only %d characters for the name of a public address", limit)
	}
	source, err := machineset.Source(ctx, s.Cluster)
	if err == nil {
		_, err = cloud.WithPublicIP(ctx, source.Spec.Template.Spec.ProviderSpec.Value.Raw)
	}
	return Effect{What: "gives its instance a public address"}, err
}

func needVirtualMachine(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	// No field says IPI or UPI. A cluster that scales by itself can still be given a worker
	// by hand, but its nightly job should not need vCenter settings for that.
	if _, err := machineset.Source(ctx, s.Cluster); err == nil && !ask.Required {
		return Effect{}, preflight.Skip("this cluster's workers come from MachineSets; name the scenario to add one by hand all the same")
	}
	if _, err := planHost(ctx, s, "plan"); err != nil {
		return Effect{}, err
	}
	return Effect{"creates a VM, approves its two CSRs, and destroys it", joinPermissions}, nil
}

func needSpareHost(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	if effect, err := needMachineSet(ctx, s, ask); !skips(err) {
		return effect, err
	}
	plan, err := planHost(ctx, s, "plan")
	return Effect{fmt.Sprintf("installs the spare host %s, erasing its disk, approves its two CSRs, and powers it off", plan.NodeName), joinPermissions}, err
}
