package run

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestClusterDataUsesSippysWords(t *testing.T) {
	const now, before = "4.22.0-0.nightly-2025-03-02-020000", "4.21.3"
	data := describeForSippy(configv1.BareMetalPlatformType,
		&configv1.Infrastructure{Status: configv1.InfrastructureStatus{ControlPlaneTopology: configv1.HighlyAvailableTopologyMode}},
		&configv1.ClusterVersion{Status: configv1.ClusterVersionStatus{
			Desired: configv1.Release{Version: now},
			History: []configv1.UpdateHistory{{Version: now}, {Version: before}},
		}},
		&configv1.Network{Status: configv1.NetworkStatus{
			NetworkType:    "OVNKubernetes",
			ServiceNetwork: []string{"172.30.0.0/16", "fd02::/112"},
		}},
		[]*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelArchStable: "arm64"}}}})
	NewWithT(t).Expect(json.Marshal(data)).To(MatchJSON(`{
		"Release": "4.22", "FromRelease": "4.21", "Platform": "metal", "Architecture": "arm64", "Network": "ovn",
		"Topology": "ha", "NetworkStack": "Dual", "CloudRegion": "", "CloudZone": "",
		"ClusterVersionHistory": ["` + now + `", "` + before + `"]}`))
}
