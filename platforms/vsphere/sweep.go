package vsphere

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
)

func (a *adapter) Marked(ctx context.Context, machinePrefix string) ([]platform.Resource, error) {
	if err := instance.CheckPrefix(a.cluster, machinePrefix); err != nil {
		return nil, err
	}
	found, err := a.findAll(ctx, byName(func(name string) bool { return strings.HasPrefix(name, machinePrefix) }))
	if err != nil {
		return nil, err
	}
	var marked []platform.Resource
	for _, m := range found {
		ours, err := a.ours(ctx, m, machinePrefix)
		if err != nil {
			return nil, err
		}
		if ours {
			marked = append(marked, platform.Resource{Kind: platform.InstanceKind, ID: m.describe().ID, Name: m.Name})
		}
	}
	return marked, nil
}

func (a *adapter) Terminate(ctx context.Context, machinePrefix string, resource platform.Resource) error {
	if err := instance.CheckPrefix(a.cluster, machinePrefix); err != nil {
		return err
	}
	// A VM that was still being cloned when it was listed has only a name.
	m, err := a.find(ctx, platform.Ref{ID: resource.ID, Name: resource.Name})
	if err != nil || m == nil {
		return err
	}
	ours, err := a.ours(ctx, m, machinePrefix)
	if err != nil {
		return err
	}
	if !ours || resource.Kind != platform.InstanceKind {
		return fmt.Errorf("refusing to destroy VM %s: %w", m.Name, platform.ErrNotOurs)
	}
	return m.destroy(ctx)
}

// ours accepts the cluster's folder as well as its tag: the Machine API tags a VM only
// after cloning it, and a user-provisioned cluster may have no tag.
func (a *adapter) ours(ctx context.Context, m *vm, machinePrefix string) (bool, error) {
	if !strings.HasPrefix(m.Name, machinePrefix) || m.Config != nil && m.Config.Template {
		return false, nil
	}
	if owner := m.extraConfig(clusterKey); owner != "" {
		return owner == a.infraID(), nil
	}
	ours, err := a.inClusterFolder(ctx, m)
	if err == nil && !ours {
		ours, err = a.tagged(ctx, m)
	}
	if vanished(err) {
		return false, nil
	}
	return ours, m.center.explain("finding the owner of VM "+m.Name, err)
}

func (a *adapter) inClusterFolder(ctx context.Context, m *vm) (bool, error) {
	s, err := a.loadSite(ctx)
	if err != nil || m.Parent == nil {
		return false, err
	}
	folder, err := find.InventoryPath(ctx, m.handle.Client(), *m.Parent)
	if err != nil {
		return false, err
	}
	configured := []string{path.Clean(s.workspace.Folder)}
	for _, domain := range a.spec().FailureDomains {
		configured = append(configured, path.Clean(domain.Topology.Folder))
	}
	return path.Base(folder) == a.infraID() || slices.Contains(configured, folder), nil
}

func (a *adapter) tagged(ctx context.Context, m *vm) (bool, error) {
	client := rest.NewClient(m.handle.Client())
	if err := client.Login(ctx, m.center.user); err != nil {
		return false, err
	}
	defer client.Logout(ctx) //nolint:errcheck // A session that is left expires.
	attached, err := tags.NewManager(client).GetAttachedTags(ctx, m.Self)
	return slices.ContainsFunc(attached, func(tag tags.Tag) bool { return tag.Name == a.infraID() }), err
}
