package vsphere

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/google/uuid"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/poll"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

// The extra config keys that mark a VM. Cleanup by a later version relies on them.
const (
	markKey    = "nodelife.mark"
	clusterKey = "nodelife.cluster"
	// disksKey holds a JSON list of the sizes, in KiB, of the disks that the clone brought besides its boot disk.
	disksKey = "nodelife.disks"
)

// PlanHost chooses the VM's instance UUID, so that the VM can be told from any other of its
// name. The plan's ID is that UUID and the template's, joined by a slash.
func (a *adapter) PlanHost(ctx context.Context, name, mark string) (platform.Plan, error) {
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		return platform.Plan{}, fmt.Errorf("%q cannot be a host name: %s", name, problems[0])
	}
	if mark == "" {
		return platform.Plan{}, errors.New("a VM cannot be planned without a mark")
	}
	s, p, _, err := a.prepare(ctx)
	if err != nil {
		return platform.Plan{}, err
	}
	taken, err := a.find(ctx, platform.Ref{Name: name})
	if err != nil {
		return platform.Plan{}, err
	}
	if taken != nil {
		return platform.Plan{}, fmt.Errorf("a VM named %s exists already", name)
	}
	plan := platform.Plan{ID: uuid.NewString() + "/" + p.template.Config.InstanceUuid, NodeName: name, Mark: mark}
	if s.address.IsValid() {
		plan.Addresses = []netip.Addr{s.address.Addr()}
		if err := a.checkAddressFree(ctx, s.address.Addr(), name); err != nil {
			return platform.Plan{}, err
		}
	}
	return plan, nil
}

func (a *adapter) prepare(ctx context.Context) (shape, *placement, []types.BaseVirtualDeviceConfigSpec, error) {
	s, err := readShape(a.cluster.Getenv)
	if err != nil {
		return shape{}, nil, nil, err
	}
	p, err := a.place(ctx)
	if err != nil {
		return shape{}, nil, nil, err
	}
	changes, err := s.deviceChanges(p)
	return s, p, changes, err
}

// checkAddressFree passes over the Node of the host's own name, which a replacement finds in place.
func (a *adapter) checkAddressFree(ctx context.Context, ip netip.Addr, name string) error {
	nodes, err := a.cluster.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	for _, node := range nodes.Items {
		for _, address := range node.Status.Addresses {
			if used, _ := netip.ParseAddr(address.Address); used == ip && node.Name != name {
				return setting.Wrong(envAddress, "%s is the address of Node %s", ip, node.Name)
			}
		}
	}
	return nil
}

func (a *adapter) Provision(ctx context.Context, plan platform.Plan, ignition []byte) error {
	if len(ignition) == 0 {
		return errors.New("the Ignition stub is empty")
	}
	m, err := a.planned(ctx, plan)
	if err != nil {
		return err
	}
	if m == nil {
		if m, err = a.clone(ctx, plan, ignition); err != nil {
			return err
		}
	}
	return m.power(ctx, types.VirtualMachinePowerStatePoweredOn)
}

// clone puts the UUID and the mark in the clone request itself, so the VM never exists without them.
func (a *adapter) clone(ctx context.Context, plan platform.Plan, ignition []byte) (*vm, error) {
	s, p, changes, err := a.prepare(ctx)
	if err != nil {
		return nil, err
	}
	disks, err := json.Marshal(furtherSizes(p.template.Config.Hardware.Device))
	if err != nil {
		return nil, fmt.Errorf("recording the template's disks: %w", err)
	}
	encoded := base64.StdEncoding.EncodeToString(ignition)
	extra := map[string]string{
		markKey:                          plan.Mark,
		clusterKey:                       a.infraID(),
		disksKey:                         string(disks),
		"guestinfo.ignition.config.data": encoded,
		"guestinfo.ignition.config.data.encoding": "base64",
		"guestinfo.hostname":                      plan.NodeName,
		"disk.EnableUUID":                         "TRUE",
		"stealclock.enable":                       "TRUE",
	}
	if s.address.IsValid() {
		extra["guestinfo.afterburn.initrd.network-kargs"] = s.kernelArguments(plan.NodeName)
	}
	instanceUUID, _, _ := strings.Cut(plan.ID, "/")
	spec := types.VirtualMachineCloneSpec{Location: p.location, Config: &types.VirtualMachineConfigSpec{
		InstanceUuid: instanceUUID,
		Annotation:   "A temporary worker of " + a.infraID() + ". `nodelife cleanup` removes it.",
		NumCPUs:      s.cpus,
		// The template's cores per socket may not divide the new VM's CPUs.
		NumCoresPerSocket: new(s.cpus),
		MemoryMB:          int64(s.memoryMiB),
		DeviceChange:      changes,
		ExtraConfig:       object.OptionValueListFromMap(extra),
	}}
	err = runTask(ctx, func(ctx context.Context) (*object.Task, error) {
		return p.template.handle.Clone(ctx, p.folder, plan.NodeName, spec)
	})
	if err != nil {
		return nil, p.template.center.explain("cloning "+p.template.Name, err, encoded, string(ignition))
	}
	m, err := a.planned(ctx, plan)
	if err == nil && m == nil {
		err = fmt.Errorf("VM %s was cloned but cannot be found by its UUID %s", plan.NodeName, instanceUUID)
	}
	return m, err
}

func (a *adapter) Destroy(ctx context.Context, plan platform.Plan) error {
	m, err := a.planned(ctx, plan)
	if err == nil && m == nil {
		if err = a.awaitClones(ctx, plan); err == nil {
			m, err = a.planned(ctx, plan)
		}
	}
	if err != nil || m == nil {
		return err
	}
	return m.destroy(ctx)
}

// planned returns the plan's VM, or nil if there is none.
func (a *adapter) planned(ctx context.Context, plan platform.Plan) (*vm, error) {
	if plan.ID == "" || plan.Mark == "" {
		return nil, fmt.Errorf("the plan for %q lacks an ID or a mark: %w", plan.NodeName, platform.ErrNotOurs)
	}
	m, err := a.find(ctx, platform.Ref{ID: plan.ID})
	if err != nil || m == nil {
		return nil, err
	}
	if m.extraConfig(markKey) != plan.Mark || m.extraConfig(clusterKey) != a.infraID() {
		return nil, fmt.Errorf("refusing to touch VM %s: %w", m.Name, platform.ErrNotOurs)
	}
	return m, nil
}

// awaitClones outwaits the template's clones in progress. vCenter carries on with one after
// the run that asked for it was killed, and its VM cannot be found until it ends.
func (a *adapter) awaitClones(ctx context.Context, plan platform.Plan) error {
	_, templateUUID, _ := strings.Cut(plan.ID, "/")
	if templateUUID == "" {
		return nil
	}
	template, err := a.find(ctx, platform.Ref{ID: templateUUID})
	if err != nil || template == nil {
		return err
	}
	for _, ref := range template.RecentTask {
		err := poll.Until(ctx, "a clone of "+template.Name+" to end", func(ctx context.Context) (bool, error) {
			var task mo.Task
			if err := template.handle.Properties(ctx, ref, []string{"info"}, &task); err != nil && !vanished(err) {
				return false, template.center.explain("reading the task", err)
			}
			busy := task.Info.State == types.TaskInfoStateQueued || task.Info.State == types.TaskInfoStateRunning
			return !busy || !strings.HasPrefix(task.Info.DescriptionId, "VirtualMachine.clone"), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
