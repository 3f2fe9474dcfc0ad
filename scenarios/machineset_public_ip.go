package scenarios

import (
	"context"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// A kubelet asks for a serving certificate for every address of its Node, and the approver
// accepts only those that the Machine lists too. Without one the node is Ready, but logs and exec fail.
var machineSetPublicIP = scenario.Scenario{
	ID:      "machineset-public-ip",
	Claim:   "a worker with a public address gets both certificates unaided",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.AddsNode,
	Tags:    []string{scenario.Core},
	FailsAt: []stage.Stage{stage.ServingCSR},
	BugSignatures: map[string][]result.Signature{
		"1796599": {
			{Code: "serving-csr-name-unlisted", LikelyCode: "machine-omits-public-name"},
			{Code: "node-name-unlisted", LikelyCode: "machine-omits-public-name"},
		},
	},
	Workers: scenario.AddsOne(scenario.NewMachine),
	Alone:   scenario.Nothing,
	Needs: []scenario.Need{
		scenario.MachineAPI("nodelife can ask for a public address only in a provider spec"), publicAddresses,
	},
	Takes: 12 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("scaling up a clone of a MachineSet that asks for a public address")
		cloud := env.Adapter().(platform.PublicIP)
		worker, err := env.CloneMachineSet(ctx, cloud.WithPublicIP).ScaleUp(ctx)
		Expect(err).To(Succeed())
		registers := check.Of(stage.Instance, stage.Boot, stage.ClientCSR, stage.Registered, stage.CloudProvider)
		Expect(worker.Await(ctx, registers...)).To(Succeed())
		var addresses []string
		env.Must("prove that the node is public", worker.Await(ctx, isPublic(cloud.PublicAddressOnNode(), &addresses)))
		env.Triggered("%s is public at %s", worker.Name(), strings.Join(addresses, ", "))

		env.By("following it until it is healthy, with logs and exec working")
		Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())
		Expect(worker.AwaitApprovals(ctx)).To(Succeed())

		env.By("removing it")
		Expect(worker.Remove(ctx)).To(Succeed())
	},
}

// publicAddresses is a cloud in which a Machine can ask for a public address.
var publicAddresses = scenario.Need{
	Name:      "public-ip",
	Effect:    "gives its instance a public address",
	Capable:   scenario.Has[platform.PublicIP],
	Platforms: []string{"aws", "azure"},
	Check: func(ctx context.Context, c *scenario.Cluster) error {
		cloud := c.Adapter().(platform.PublicIP)
		if limit := cloud.MaxMachineSetName(); limit < scenario.MachineSetNameLength {
			return platform.NotApplicable("the cluster's ID leaves only %d characters for the name of a public address", limit)
		}
		source, err := c.SourceMachineSet(ctx)
		if err == nil {
			_, err = cloud.WithPublicIP(ctx, source.Spec.Template.Spec.ProviderSpec.Value.Raw)
		}
		return err
	},
}

// isPublic is met once a host has a public address, and puts what it has in found. Where Nodes list public addresses,
// the Node must have both an address and a name: they are what its kubelet then asks to be certified for.
func isPublic(listedOnNode bool, found *[]string) check.Check {
	return check.Check{Stage: stage.Instance, Probes: []check.Probe{check.InstanceProbe}, Judge: func(host state.Host) check.Verdict {
		var addresses []corev1.NodeAddress
		if host.Node != nil {
			addresses = host.Node.Status.Addresses
		}
		if !listedOnNode && host.Machine != nil {
			addresses = slices.Concat(addresses, host.Machine.Status.Addresses)
		}
		ips, names := state.Addresses(addresses, corev1.NodeExternalIP), state.Addresses(addresses, corev1.NodeExternalDNS)
		if seen := host.Seen.Instance; !listedOnNode && len(ips) == 0 && seen != nil {
			for _, ip := range seen.Value.PublicIPs {
				ips = append(ips, ip.String())
			}
		}
		*found = slices.Concat(ips, names)
		switch {
		case len(ips) == 0:
			return check.NewFault("no-public-address", "the host has no public address").Unmet(check.Blocked)
		case listedOnNode && len(names) == 0:
			return check.NewFault("no-public-name", "the host has no public name, as in a VPC without DNS hostnames").Unmet(check.Blocked)
		}
		return check.Verdict{Status: check.NotApplicable} // The instance stage has its row in the reports already.
	}}
}
