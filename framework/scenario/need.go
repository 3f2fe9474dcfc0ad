package scenario

import (
	"context"

	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// Need is something that a scenario must have. It is checked before anything is changed, and by nodelife plan.
// Every field but Name may be left out.
type Need struct {
	// Name follows "needs:" in the scenario's labels.
	Name string
	// Effect tells the reader of the plan what meeting the need will do to the cluster.
	Effect string
	// Permissions are what the kubeconfig's user must have for that.
	Permissions []Permission
	// Uses are what the provider's credentials must permit for that.
	Uses []platform.Use
	// Capable reports whether the platform's adapter can do what it takes, and makes no call. See [Has].
	Capable func(*Cluster) bool
	// Platforms names the built-in adapters that are capable, for lists and labels.
	// Without Capable, it is also how a run admits a platform.
	Platforms []string
	// Check only reads. An error from [platform.NotApplicable] skips the scenario; any other means "could not test".
	Check func(context.Context, *Cluster) error
}

// Permission is the right to use some verbs on a resource.
type Permission struct {
	// Verbs is separated by commas.
	Verbs string
	// Resource is written as oc takes it: resource[.group][/subresource].
	Resource string
	// Namespace and Name narrow the right, if they are set.
	Namespace, Name string
}

// Has reports whether the platform's adapter has a capability, such as [platform.PowerSwitch].
func Has[Capability any](c *Cluster) bool {
	_, has := c.Adapter().(Capability)
	return has
}

// The needs that go with the methods of [Env] and [Worker].
var (
	// SettledPool is a worker pool that is Updated, and a healthy machine-config operator.
	// No other worker joins while a scenario with this need runs.
	SettledPool = Need{Name: "machine-config", Check: func(_ context.Context, c *Cluster) (err error) {
		c.Read(func(all *state.Cluster) { err = health.PoolSettled(all) })
		return err
	}}

	// PowerSwitch is for [Worker.PowerOff] and [Worker.PowerOn].
	PowerSwitch = Need{
		Name:   "power-switch",
		Effect: "stops and starts that worker through the provider",
		Uses:   []platform.Use{platform.SwitchingPower},
		Check: func(ctx context.Context, c *Cluster) error {
			if !Has[platform.PowerSwitch](c) {
				return platform.NotApplicable("hosts cannot be stopped and started on %s", c.client.Cluster.Platform())
			}
			return providerAnswers(ctx, c)
		},
	}

	// InstanceTermination is for [Worker.Terminate].
	InstanceTermination = Need{
		Name:      "instance-termination",
		Effect:    "removes its instance through the provider's API",
		Uses:      []platform.Use{platform.Terminating},
		Capable:   Has[platform.Sweeper],
		Platforms: []string{"aws", "azure", "vsphere"},
		Check:     providerAnswers,
	}

	// PodServer is for [Env.ProbeServices]. It is the program with which the cluster's own network diagnostics serve HTTP from a pod.
	PodServer = Need{
		Name:        "pod-server",
		Effect:      "opens a NodePort to a pod of its own",
		Permissions: []Permission{{Verbs: "create,delete", Resource: "services"}},
		Check: func(ctx context.Context, c *Cluster) error {
			template, err := pods.ServerTemplate(ctx, c.client.Cluster)
			if err == nil && template == nil {
				return platform.NotApplicable("the cluster's network diagnostics are off, and nothing else that it has can serve a Service")
			}
			return err
		},
	}
)

// healthyOperator is the part of [SettledPool] that a scenario with a pool of its own needs.
// Its workers do not wait for their turn in the worker pool, so others may come and go there.
var healthyOperator = Need{Name: SettledPool.Name, Check: func(_ context.Context, c *Cluster) (err error) {
	c.Read(func(all *state.Cluster) { err = health.OperatorHealthy(all) })
	return err
}}

func providerAnswers(ctx context.Context, c *Cluster) error {
	_, err := c.client.Provider(ctx)
	return err
}
