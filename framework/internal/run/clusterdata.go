package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/atomicfile"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/report/payload"
)

// clusterData is what Sippy refines a job's variants with. Its fields and words are those of openshift-tests.
type clusterData struct {
	Release, FromRelease, Platform, Architecture, Network, Topology, NetworkStack, CloudRegion, CloudZone string

	ClusterVersionHistory []string
}

// writeClusterData does nothing outside OpenShift CI, or where openshift-tests writes the file itself.
func (r *Runner) writeClusterData(ctx context.Context) error {
	if os.Getenv("OPENSHIFT_CI") != "true" || r.session.Options.Reports.OnlyRecord {
		return nil
	}
	c := r.session.Client.Cluster
	network, err := c.OpenShift.Networks().Get(ctx, "cluster", metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the cluster's network for Sippy: %w", err)
	}
	masters := r.session.Client.Timeline.Nodes(facts.IsControlPlane)
	data := describeForSippy(c.Platform(), c.Infrastructure, c.Version, network, masters)
	name := time.Now().UTC().Format("cluster-data_20060102-150405") + ".json"
	return atomicfile.WriteJSON(filepath.Join(r.session.Artifacts, name), data)
}

func describeForSippy(
	platform configv1.PlatformType,
	infrastructure *configv1.Infrastructure,
	v *configv1.ClusterVersion,
	network *configv1.Network,
	masters []*corev1.Node,
) clusterData {
	data := clusterData{
		Release:  payload.Release(v.Status.Desired.Version),
		Platform: strings.Replace(strings.ToLower(string(platform)), "baremetal", "metal", 1),
		Network:  map[string]string{"OVNKubernetes": "ovn", "OpenShiftSDN": "sdn"}[network.Status.NetworkType],
		Topology: map[configv1.TopologyMode]string{
			configv1.HighlyAvailableTopologyMode: "ha",
			configv1.SingleReplicaTopologyMode:   "single",
			configv1.ExternalTopologyMode:        "external",
		}[infrastructure.Status.ControlPlaneTopology],
		NetworkStack: "IPv4",
	}
	for _, update := range v.Status.History {
		data.ClusterVersionHistory = append(data.ClusterVersionHistory, update.Version)
	}
	if history := data.ClusterVersionHistory; len(history) > 1 {
		data.FromRelease = payload.Release(history[1])
	}
	if services := network.Status.ServiceNetwork; len(services) > 1 {
		data.NetworkStack = "Dual"
	} else if len(services) == 1 && strings.Contains(services[0], ":") {
		data.NetworkStack = "IPv6"
	}
	if len(masters) > 0 {
		labels := masters[0].Labels
		data.Architecture = labels[corev1.LabelArchStable]
		data.CloudRegion, data.CloudZone = labels[corev1.LabelTopologyRegion], labels[corev1.LabelTopologyZone]
	}
	return data
}
