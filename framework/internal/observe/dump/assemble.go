package dump

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/state"
)

// oneGathering is how far apart the parts of one must-gather may have started.
const oneGathering = 3 * time.Hour

// assemble makes one cluster of the gatherings in a dump.
func assemble(found map[origin]*part, stamps map[string]span, files int) (*Dump, error) {
	parts, others := choose(found)
	if len(parts) == 0 {
		return nil, refusal(others)
	}
	if err := checkSameCluster(parts); err != nil {
		return nil, err
	}
	during, err := spanOf(parts, stamps)
	if err != nil {
		return nil, err
	}
	var whole part
	var written time.Time
	for _, p := range parts {
		whole.absorb(p)
	}
	for _, found := range whole.items {
		written = facts.Latest(written, found.written)
	}
	s := snapshot.New(state.New(""))
	whole.fill(s, func(*snapshot.Kind) bool { return true })
	s.Logs = whole.logs
	s.LeasesRead = slices.Contains(whole.answered, snapshot.Leases) && !slices.Contains(whole.damaged, snapshot.Leases)
	s.Cluster.Platform = platformOf(s)
	setClock(s, during, written)
	noteGaps(s, &whole, parts[0].flat)
	for _, damaged := range [][]Unreadable{whole.unreadable, whole.passedOver} {
		slices.SortFunc(damaged, func(a, b Unreadable) int { return strings.Compare(a.Path, b.Path) })
	}
	return &Dump{Snapshot: s, Unreadable: whole.unreadable, PassedOver: whole.passedOver, Ignored: files - whole.used}, nil
}

// choose prefers the must-gather layout. Beside it, a bare nodes.json is another tool's file or
// a second look at the same cluster, and mixing two moments would make up faults.
func choose(found map[origin]*part) (chosen, others []*part) {
	var nested, flat []*part
	for _, p := range slices.SortedFunc(maps.Values(found), func(a, b *part) int { return strings.Compare(a.root, b.root) }) {
		if p.flat {
			flat = append(flat, p)
		} else {
			nested = append(nested, p)
		}
	}
	if !slices.ContainsFunc(flat, (*part).hasJudged) || slices.ContainsFunc(nested, func(p *part) bool { return p.has(snapshot.Nodes) }) {
		return nested, flat
	}
	return flat, nil
}

// refusal says why none of the files that were looked at can be judged.
func refusal(files []*part) error {
	files = slices.DeleteFunc(files, func(p *part) bool { return p.nothing == "" })
	if len(files) == 0 {
		return errNoDump
	}
	if len(files) == 1 {
		return fmt.Errorf("%w: %s: %s", errNoDump, files[0].root, files[0].nothing)
	}
	return fmt.Errorf("%w: of its %d files, the first is %s: %s", errNoDump, len(files), files[0].root, files[0].nothing)
}

func checkSameCluster(parts []*part) error {
	first := map[string][2]string{}
	for _, p := range parts {
		s := &snapshot.Snapshot{Version: &configv1.ClusterVersion{}, Infrastructure: &configv1.Infrastructure{}}
		p.fill(s, func(kind *snapshot.Kind) bool { return kind.Use == snapshot.Describes })
		identities := map[string]string{"ID": string(s.Version.Spec.ClusterID), "name": s.Infrastructure.Status.InfrastructureName}
		for what, identity := range identities {
			switch known, ok := first[what]; {
			case identity == "":
			case !ok:
				first[what] = [2]string{identity, p.root}
			case known[0] != identity:
				return fmt.Errorf("it holds dumps of more than one cluster, in %s and %s: name one of them", known[1], p.root)
			}
		}
	}
	return nil
}

// spanOf returns when the Nodes were gathered, or failing those, anything else.
func spanOf(parts []*part, stamps map[string]span) (span, error) {
	if withNodes := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.has(snapshot.Nodes) }); len(withNodes) > 0 {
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
		whole = span{facts.Latest(whole.start, own.start), facts.Latest(whole.end, own.end)}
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
func platformOf(s *snapshot.Snapshot) configv1.PlatformType {
	if s.Infrastructure != nil {
		status := s.Infrastructure.Status
		if status.PlatformStatus != nil && status.PlatformStatus.Type != "" {
			return status.PlatformStatus.Type
		}
		if old := status.Platform; old != "" { //nolint:staticcheck // It is all that OpenShift 4.1 has.
			return old
		}
	}
	for _, node := range state.Sorted(s.Cluster.Nodes) {
		if scheme, _, _ := strings.Cut(node.Spec.ProviderID, "://"); platformsByScheme[scheme] != "" {
			return platformsByScheme[scheme]
		}
	}
	return ""
}
