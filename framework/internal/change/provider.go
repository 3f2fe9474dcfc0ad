package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// LeakClaim is what only the provider can confirm of a removed host.
const LeakClaim = "whether the provider still holds the instance or parts of it"

// failureStands is how long a failure to reach the provider is cached, so that each wait does not sit through the same timeout.
const failureStands = 10 * time.Second

// providerProof is the outcome of the last attempt to use the provider.
type providerProof struct {
	sync.Mutex
	at  time.Time
	err error
}

// Provider returns the provider's view of instances, or why there is none to be trusted.
// Success and a missing setting are final. After any other error a later call tries again.
func (c *Client) Provider(ctx context.Context) (platform.Inspector, error) {
	return c.provenProvider(ctx, failureStands)
}

// ProviderForLeaks is Provider with a few retries and no cached failure, since only the provider can tell whether an instance leaked.
func (c *Client) ProviderForLeaks(ctx context.Context) (platform.Inspector, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		inspector, err := c.provenProvider(ctx, 0)
		_, refused := errors.AsType[*platform.SettingError](err)
		final := err == nil || refused || platform.Unconfigured(err) || attempt == attempts
		if final || cluster.Sleep(ctx, c.Timeouts.Grace(stage.Removed)/8) != nil {
			return inspector, err
		}
	}
}

func (c *Client) provenProvider(ctx context.Context, reuseFailure time.Duration) (platform.Inspector, error) {
	inspector, ok := c.Adapter.(platform.Inspector)
	if !ok {
		return nil, &platform.NotApplicableError{Reason: fmt.Sprintf("there is no adapter for platform %s", c.Cluster.Platform())}
	}
	proof := &c.common().provider
	proof.Lock()
	defer proof.Unlock()
	if proof.at.IsZero() || (proof.err != nil && !platform.Unconfigured(proof.err) && time.Since(proof.at) >= reuseFailure) {
		limited, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		err := c.proveProvider(limited, inspector)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx) // An interruption says nothing of the provider.
		}
		proof.at, proof.err = time.Now(), err
	}
	if proof.err != nil {
		return nil, proof.err
	}
	return inspector, nil
}

// proveProvider asks about a node that is known to run. Working credentials for some other
// account, as a laptop's default profile often is, would report every instance as gone.
func (c *Client) proveProvider(ctx context.Context, inspector platform.Inspector) error {
	if err := inspector.CheckAccess(ctx); err != nil {
		return err
	}
	// Credentials that cannot make every read would leave each removal waiting, and each cleanup open.
	if refusal, _ := c.Allowed(ctx, platform.Reading); refusal != nil { // A doubt is settled by the reads themselves.
		return refusal
	}
	// A small cluster has no worker. Its control plane is only read here, and is in no dry run.
	known := cmp.Or(c.SampleWorker(), c.sampleOf(facts.IsControlPlane))
	if known.ProviderID == "" {
		return nil
	}
	instance, err := inspector.Instance(ctx, platform.Ref{ProviderID: known.ProviderID})
	if err == nil && instance.State == platform.Gone {
		return fmt.Errorf("the %s credentials cannot see the instance of node %s: are they for this cluster's account?",
			c.Adapter.Name(), known.Name)
	}
	return err
}

// RefOf names a Machine's instance.
func RefOf(machine *machinev1.Machine) platform.Ref {
	return platform.Ref{ProviderID: ptr.Deref(machine.Spec.ProviderID, ""), Name: machine.Name}
}

// Marked lists what the provider holds for Machines whose names start with prefix. It is empty
// where the Machine API makes nothing at a provider. The provider must have been proven.
func (c *Client) Marked(ctx context.Context, prefix string) ([]platform.Resource, error) {
	if sweeper, ok := c.Adapter.(platform.Sweeper); ok {
		return sweeper.Marked(ctx, prefix)
	}
	return nil, nil
}

// hostSANs returns what a planned host answers to, according to the user and the provider.
func (c *Client) hostSANs(ctx context.Context, plan platform.Plan) []string {
	ips := slices.Clone(plan.Addresses)
	var sans []string
	if inspector, ok := c.Adapter.(platform.Inspector); ok {
		// A provider that cannot be asked adds nothing, and then less is approved.
		if instance, err := inspector.Instance(ctx, platform.Ref{ID: plan.ID}); err == nil {
			ips = slices.Concat(ips, instance.PrivateIPs, instance.PublicIPs)
			for _, name := range instance.DNSNames {
				sans = append(sans, state.Canonical(name))
			}
		}
	}
	for _, ip := range ips {
		sans = append(sans, state.Canonical(ip.String()))
	}
	slices.Sort(sans)
	return slices.Compact(sans)
}
