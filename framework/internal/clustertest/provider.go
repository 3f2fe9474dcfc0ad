package clustertest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/nodelife/nodelife/framework/platform"
)

// Provider is a platform's adapter with instances in memory. Its calls go through the server's hooks and log, as
// "get access", "get instances REF", "list instances PREFIX", "terminate instances NAME", "provision hosts NAME"
// and "destroy hosts NAME". The body of a provision request is the Ignition stub.
type Provider struct {
	server *Server

	mu        sync.Mutex
	instances []platform.Instance
}

var _ interface {
	platform.Adapter
	platform.Inspector
	platform.Sweeper
	platform.Provisioner
} = (*Provider)(nil)

// Provider returns an adapter that has a running instance for each Node that the cluster has now.
func (s *Server) Provider() *Provider {
	p := &Provider{server: s}
	for _, name := range s.Names("nodes") {
		if node := Get(s, nodeNamed(name)); node != nil && node.Spec.ProviderID != "" {
			p.Add(platform.Instance{ID: node.Spec.ProviderID, Name: name, State: platform.Running})
		}
	}
	return p
}

// Add makes an instance, or replaces the one with that ID. An instance's ID is also its providerID.
func (p *Provider) Add(instance platform.Instance) {
	p.Remove(instance.ID)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.instances = append(p.instances, instance)
}

// Remove makes an instance vanish.
func (p *Provider) Remove(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.instances = slices.DeleteFunc(p.instances, func(instance platform.Instance) bool { return instance.ID == id })
}

// Instances lists those that exist.
func (p *Provider) Instances() []platform.Instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.instances)
}

// call fails once ctx has ended, as an SDK does.
func (p *Provider) call(ctx context.Context, r Request, serve func()) error {
	return p.server.Do(r, func() error {
		if ctx.Err() == nil {
			serve()
		}
		return context.Cause(ctx)
	})
}

// Name implements [platform.Adapter].
func (*Provider) Name() string { return "aws" }

// CheckAccess implements [platform.Inspector].
func (p *Provider) CheckAccess(ctx context.Context) error {
	return p.call(ctx, Request{Verb: "get", Resource: "access"}, func() {})
}

// Instance implements [platform.Inspector].
func (p *Provider) Instance(ctx context.Context, ref platform.Ref) (platform.Instance, error) {
	id := cmp.Or(ref.ID, ref.ProviderID)
	found := platform.Instance{State: platform.Gone}
	err := p.call(ctx, Request{Verb: "get", Resource: "instances", Name: cmp.Or(id, ref.Name)}, func() {
		for _, instance := range p.Instances() {
			if instance.ID == id || (id == "" && instance.Name == ref.Name) {
				found = instance
			}
		}
	})
	return found, err
}

// Marked implements [platform.Sweeper].
func (p *Provider) Marked(ctx context.Context, prefix string) ([]platform.Resource, error) {
	var marked []platform.Resource
	err := p.call(ctx, Request{Verb: "list", Resource: "instances", Name: prefix}, func() {
		for _, instance := range p.Instances() {
			if strings.HasPrefix(instance.Name, prefix) {
				marked = append(marked, platform.Resource{Kind: platform.InstanceKind, ID: instance.ID, Name: instance.Name})
			}
		}
	})
	return marked, err
}

// Terminate implements [platform.Sweeper].
func (p *Provider) Terminate(ctx context.Context, prefix string, resource platform.Resource) error {
	if !strings.HasPrefix(resource.Name, prefix) {
		return platform.ErrNotOurs
	}
	return p.call(ctx, Request{Verb: "terminate", Resource: "instances", Name: resource.Name}, func() { p.Remove(resource.ID) })
}

// PlanHost implements [platform.Provisioner].
func (*Provider) PlanHost(_ context.Context, name, mark string) (platform.Plan, error) {
	return platform.Plan{ID: "host-" + name, NodeName: name, Mark: mark}, nil
}

// Provision implements [platform.Provisioner]. The host does not join unless the test adds its Node.
func (p *Provider) Provision(ctx context.Context, plan platform.Plan, ignition []byte) error {
	return p.call(ctx, Request{Verb: "provision", Resource: "hosts", Name: plan.NodeName, Body: ignition}, func() {
		p.Add(platform.Instance{ID: plan.ID, Name: plan.NodeName, State: platform.Running, PrivateIPs: plan.Addresses})
	})
}

// Destroy implements [platform.Provisioner].
func (p *Provider) Destroy(ctx context.Context, plan platform.Plan) error {
	return p.call(ctx, Request{Verb: "destroy", Resource: "hosts", Name: plan.NodeName}, func() { p.Remove(plan.ID) })
}
