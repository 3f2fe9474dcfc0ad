package dump

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/state"
)

// oneGathering is how far apart the parts of one must-gather may have started.
const oneGathering = 3 * time.Hour

// assemble makes one cluster of the gatherings in a dump.
func assemble(found map[origin]*part, stamps map[string]span) (*Dump, error) {
	parts := choose(found)
	if len(parts) == 0 {
		return nil, errNoDump
	}
	if err := checkSameCluster(parts); err != nil {
		return nil, err
	}
	during, err := spanOf(parts, stamps)
	if err != nil {
		return nil, err
	}
	whole := newPart(origin{})
	for _, p := range parts {
		whole.absorb(p)
	}
	c := whole.cluster
	c.Taken, c.Platform = during.clock(whole.newest), platformOf(whole)
	noteGaps(whole)
	slices.SortFunc(whole.unreadable, func(a, b Unreadable) int { return strings.Compare(a.Path, b.Path) })
	dump := &Dump{Cluster: c, Unreadable: whole.unreadable}
	if whole.version != nil {
		dump.ID, dump.Version = string(whole.version.Spec.ClusterID), whole.version.Status.Desired.Version
	}
	return dump, nil
}

// choose prefers the must-gather layout. Beside it, a bare nodes.json is another tool's file or
// a second look at the same cluster, and mixing two moments would make up faults.
func choose(found map[origin]*part) []*part {
	var nested, flat []*part
	for _, p := range slices.SortedFunc(maps.Values(found), func(a, b *part) int { return strings.Compare(a.root, b.root) }) {
		if !p.flat {
			nested = append(nested, p)
		} else if slices.ContainsFunc(resources, func(r *resource) bool { return r.judged != "" && p.has(r) }) {
			flat = append(flat, p)
		}
	}
	if len(flat) == 0 || slices.ContainsFunc(nested, func(p *part) bool { return p.has(nodes) }) {
		return nested
	}
	return flat
}

func checkSameCluster(parts []*part) error {
	for _, identify := range []func(*part) string{
		func(p *part) string { return string(cmp.Or(p.version, &configv1.ClusterVersion{}).Spec.ClusterID) },
		func(p *part) string {
			return cmp.Or(p.infrastructure, &configv1.Infrastructure{}).Status.InfrastructureName
		},
	} {
		var first *part
		for _, p := range parts {
			if identify(p) == "" {
				continue
			}
			if first = cmp.Or(first, p); identify(p) != identify(first) {
				return fmt.Errorf("it holds dumps of more than one cluster, in %s and %s: name one of them", first.root, p.root)
			}
		}
	}
	return nil
}

// spanOf returns when the Nodes were gathered, or failing those, anything else.
func spanOf(parts []*part, stamps map[string]span) (span, error) {
	if withNodes := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.has(nodes) }); len(withNodes) > 0 {
		parts = withNodes
	}
	var whole span
	var first *part
	for _, p := range parts {
		own := nearestSpan(p.root, stamps)
		if own.start.IsZero() {
			continue
		}
		if first == nil {
			first, whole = p, own
		}
		if own.start.Sub(whole.start).Abs() > oneGathering {
			return span{}, fmt.Errorf("it holds dumps taken hours apart, in %s and %s: name one of them", first.root, p.root)
		}
		whole = span{state.Latest(whole.start, own.start), state.Latest(whole.end, own.end)}
	}
	return whole, nil
}

var platformsByScheme = map[string]configv1.PlatformType{
	"aws": configv1.AWSPlatformType, "azure": configv1.AzurePlatformType, "vsphere": configv1.VSpherePlatformType,
	"gce": configv1.GCPPlatformType, "openstack": configv1.OpenStackPlatformType, "baremetalhost": configv1.BareMetalPlatformType,
	"ibm": configv1.IBMCloudPlatformType, "ibmpowervs": configv1.PowerVSPlatformType, "nutanix": configv1.NutanixPlatformType,
	"kubevirt": configv1.KubevirtPlatformType, "ovirt": configv1.OvirtPlatformType,
}

// platformOf falls back on the Nodes' provider IDs, as gather-extra has no Infrastructure. It is "" if nothing tells.
func platformOf(p *part) configv1.PlatformType {
	if p.infrastructure != nil {
		status := p.infrastructure.Status
		if status.PlatformStatus != nil && status.PlatformStatus.Type != "" {
			return status.PlatformStatus.Type
		}
		if old := status.Platform; old != "" { //nolint:staticcheck // It is all that OpenShift 4.1 has.
			return old
		}
	}
	for _, node := range state.Sorted(p.cluster.Nodes) {
		if scheme, _, _ := strings.Cut(node.Spec.ProviderID, "://"); platformsByScheme[scheme] != "" {
			return platformsByScheme[scheme]
		}
	}
	return ""
}

func noteGaps(p *part) {
	c := p.cluster
	hosted := p.infrastructure != nil && p.infrastructure.Status.ControlPlaneTopology == configv1.ExternalTopologyMode
	for _, r := range resources {
		switch {
		case r.judged == "":
		case hosted && (r.judged == state.Machines || r.judged == state.Pools) && !p.answered[r]:
			// They live in the management cluster.
		case p.damaged[r]:
			c.Gaps[r.judged] = state.Partial
		case !p.answered[r]:
			c.Gaps[r.judged] = state.Absent
		}
	}
	// Every cluster that has pools has these two, so this dump has only some of them.
	if len(c.Pools) > 0 && (c.Pools["master"] == nil || c.Pools["worker"] == nil) {
		c.Gaps[state.Pools] = state.Partial
	}
	// No cluster answers without a Node, unless its control plane is elsewhere.
	if len(c.Nodes) == 0 && !hosted && !c.Lacks(state.Nodes) {
		c.Gaps[state.Nodes] = state.Partial
	}
}
