package fault

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// podNetworkFaults spoil some of the first worker's traffic, until it reboots. Small requests over TCP still pass.
func podNetworkFaults() []Fault {
	matrix := func(stage string) []Proof {
		return []Proof{on("baremetal-upi", "service-network-matrix", stage, FirstWorker)}
	}
	return []Fault{
		forwardRule("meta l4proto udp drop").in(Fault{
			Name:  "pod-udp-dropped",
			Cause: "the first worker drops all UDP to and from its pods",
			Grade: Staged, Proofs: matrix("dns"),
		}),
		forwardRule(`meta l4proto udp oifname != "veth*" drop`).in(Fault{
			Name:  "udp-between-nodes-dropped",
			Cause: "the first worker drops the UDP that its pods send to other nodes",
			Grade: Staged, Proofs: matrix("dns"),
		}),
		forwardRule("meta length > 1300 drop").in(Fault{
			Name:  "large-packets-dropped",
			Cause: "the first worker silently drops its pods' full-size packets, as a wrong MTU does",
			Grade: Staged, Proofs: matrix("service-network"),
		}),
		forwardRule(fmt.Sprintf(
			"ct original ip daddr %s tcp flags syn numgen inc mod 3 == 0 reject with tcp reset", provider.DNSAddress,
		)).in(Fault{
			Name:  "dns-backend-stale",
			Cause: "the first worker's pods are refused one connection to cluster DNS in three, as by a stale backend",
			Grade: Staged, Proofs: matrix("dns"),
		}),
	}
}

// forwardRule is an nftables rule for what the first worker forwards.
type forwardRule string

func (r forwardRule) in(f Fault) Fault {
	table := strings.ReplaceAll(f.Name, "-", "_")
	// Adding first makes the deletion succeed where there was no table.
	remove := fmt.Sprintf("add table ip %s; delete table ip %[1]s", table)
	chain := fmt.Sprintf("add chain ip %s forward { type filter hook forward priority -10; }", table)
	add := fmt.Sprintf("%s; add table ip %s; %s; add rule ip %s forward %s", remove, table, chain, table, r)
	f.OnSet, f.OnClear = onFirstWorker("nft", add), onFirstWorker("nft", remove)
	return f
}

func onFirstWorker(command ...string) Action {
	return func(ctx context.Context, lab Lab) error {
		workers := slices.DeleteFunc(lab.Rack.Hosts(), func(host *hardware.Host) bool {
			return !host.Booted() || host.Pool() == machineconfig.Master
		})
		if len(workers) == 0 {
			return nil
		}
		first := slices.MinFunc(workers, func(a, b *hardware.Host) int { return strings.Compare(a.Spec.Hostname, b.Spec.Hostname) })
		return first.Run(ctx, command...)
	}
}
