package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/machineset"
	"github.com/nodelife/nodelife/internal/pods"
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
	VirtualMachine = Need{Name: "virtual-machine", platforms: []string{"vsphere"}, check: needHostByHand}
	// SpareHost is a physical host that is not a member.
	SpareHost = Need{Name: "spare-host", platforms: []string{"baremetal"}, check: needSpareHost}
	// DisposableHost is a worker of the run's own: a MachineSet's if there is one, else one added by hand.
	DisposableHost = Need{Name: "disposable-host", check: needDisposableHost}
	// HostByHand is a VM or a spare physical host that the suite can add without the Machine API.
	HostByHand = Need{Name: "host-by-hand", platforms: []string{"vsphere", "baremetal"}, check: needHostByHand}
	// PowerSwitch is a provider that lets the suite stop and start a host.
	PowerSwitch = Need{Name: "power-switch", check: needPowerSwitch}
	// OwnPool is the right to make a MachineConfigPool and a MachineConfig for it.
	OwnPool = Need{Name: "own-pool", check: needOwnPool}
	// PodServer is the program with which the cluster's own network diagnostics serve HTTP from a pod.
	PodServer = Need{Name: "pod-server", check: needPodServer}
)

var (
	machinePermissions = []preflight.Permission{
		{Verbs: "create,patch,delete", Resource: "machinesets.machine.openshift.io", Namespace: cluster.MachineNamespace},
		{Verbs: "patch,delete", Resource: "machines.machine.openshift.io", Namespace: cluster.MachineNamespace},
		{Verbs: "delete", Resource: "certificatesigningrequests.certificates.k8s.io"},
		{Verbs: "patch", Resource: "nodes"},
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

// cleared returns the first refusal among checks of the cluster's state.
func cleared(s *site.Site, checks ...func(*state.Cluster) error) (err error) {
	s.Timeline.Read(func(c *state.Cluster) {
		for _, check := range checks {
			err = cmp.Or(err, check(c))
		}
	})
	return err
}

func needMachineSet(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	source, err := machineset.Source(ctx, s.Cluster)
	if err != nil {
		return Effect{}, err
	}
	effect := Effect{"uses workers from clones of MachineSet " + source.Name + ", which the run creates and removes", machinePermissions}
	if ask.InStock {
		return effect, nil // The one spare host may be that worker's.
	}
	if err := cleared(s, preflight.RoomForNewWorker); err != nil {
		return effect, err
	}
	manifests, err := s.SpareHost(ctx, source)
	if len(manifests) > 0 {
		effect.What += ", on a host enrolled from extraworkers-secret"
	}
	return effect, err
}

// AddsByHand reports whether the cluster lacks a MachineSet to clone, so that the suite must boot its hosts itself.
func AddsByHand(ctx context.Context, s *site.Site) bool {
	_, err := machineset.Source(ctx, s.Cluster)
	return skips(err)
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
	if !borrowsExisting(ctx, s, ask) {
		return needDisposableHost(ctx, s, ask)
	}
	if ask.deletesNode {
		if err := cleared(s, preflight.CanRegister); err != nil {
			return Effect{}, err
		}
	}
	loan, err := preflight.Borrowable(ctx, s, ask.Node, ask.deletesNode)
	if err != nil {
		return Effect{}, err
	}
	what := fmt.Sprintf("drains and disturbs the existing worker %s, then restores it; %s", loan.Node.Name, loan.Why)
	return Effect{what, slices.Concat(pausePermissions(s), drainPermissions)}, nil
}

// pausePermissions are those that holding off the cluster's health checks takes.
func pausePermissions(s *site.Site) []preflight.Permission {
	permissions := []preflight.Permission{{Verbs: "patch", Resource: "machinehealthchecks.machine.openshift.io", Namespace: cluster.MachineNamespace}}
	if s.Cluster.Serves(site.NodeHealthChecks.Group) {
		permissions = append(permissions, preflight.Permission{Verbs: "list,patch", Resource: site.NodeHealthChecks.GroupResource().String()})
	}
	return permissions
}

func needMachineConfig(_ context.Context, s *site.Site, _ Ask) (Effect, error) {
	return Effect{}, cleared(s, preflight.PoolSettled)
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

func needHostByHand(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	// No field says IPI or UPI. A cluster that scales by itself can still be given a worker
	// by hand, but its nightly job should not need the platform's settings for that.
	if _, err := machineset.Source(ctx, s.Cluster); err == nil && !ask.Required {
		return Effect{}, preflight.Skip("this cluster's workers come from MachineSets; name the scenario to add one by hand all the same")
	}
	return needBootHost(ctx, s)
}

func needBootHost(ctx context.Context, s *site.Site) (Effect, error) {
	if err := cleared(s, preflight.CanRegister); err != nil {
		return Effect{}, err
	}
	plan, err := planHost(ctx, s, "plan")
	if err = cmp.Or(err, cleared(s, preflight.RoomForNewWorker)); err != nil {
		return Effect{}, err
	}
	if (&ledger.Host{Plan: plan}).IsVM() {
		return Effect{"creates a VM, approves its two CSRs, and destroys it", joinPermissions}, nil
	}
	return Effect{fmt.Sprintf("installs the spare host %s, erasing its disk, approves its two CSRs, and powers it off", plan.NodeName), joinPermissions}, nil
}

func needSpareHost(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	if effect, err := needMachineSet(ctx, s, ask); !skips(err) {
		return effect, err
	}
	return needBootHost(ctx, s)
}

func needDisposableHost(ctx context.Context, s *site.Site, ask Ask) (Effect, error) {
	effect, err := needSpareHost(ctx, s, ask)
	effect.What += ", and disturbs only that worker"
	effect.permissions = slices.Concat(pausePermissions(s), drainPermissions, effect.permissions)
	return effect, err
}

func needPowerSwitch(ctx context.Context, s *site.Site, _ Ask) (Effect, error) {
	if _, ok := s.Adapter.(platform.PowerSwitch); !ok {
		return Effect{}, preflight.Skip("hosts cannot be stopped and started on %s", s.Cluster.Platform())
	}
	_, err := s.Provider(ctx)
	return Effect{What: "stops and starts that worker through the provider"}, err
}

func needOwnPool(ctx context.Context, s *site.Site, _ Ask) (Effect, error) {
	if err := cmp.Or(cleared(s, preflight.OwnPool), preflight.RebootsFor(ctx, s.Cluster.Dynamic, rolloutFile)); err != nil {
		return Effect{}, err
	}
	return Effect{"creates and removes a MachineConfigPool and a MachineConfig that select only that worker", []preflight.Permission{
		{Verbs: "create,delete", Resource: "machineconfigpools.machineconfiguration.openshift.io"},
		{Verbs: "create,delete", Resource: "machineconfigs.machineconfiguration.openshift.io"},
	}}, nil
}

func needPodServer(ctx context.Context, s *site.Site, _ Ask) (Effect, error) {
	template, err := pods.ServerTemplate(ctx, s.Cluster)
	if err == nil && template == nil {
		err = preflight.Skip("the cluster's network diagnostics are off, and nothing else that it has can serve a Service")
	}
	return Effect{"opens a NodePort to a pod of its own", []preflight.Permission{{Verbs: "create,delete", Resource: "services"}}}, err
}
