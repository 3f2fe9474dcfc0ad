// Package openshift gives a plain Kubernetes cluster OpenShift's face: its CRDs,
// configuration objects, namespaces and admission rules.
package openshift

import (
	"context"
	"crypto/tls"
	"fmt"
	"time"

	"github.com/google/uuid"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// Version parses as the release whose behaviour the lab follows. Its suffix keeps anyone from mistaking the lab for that release.
const Version = "4.20.0-lab"

// Config is what an installation needs.
type Config struct {
	Client client.Client
	// Cache must be running.
	Cache cache.Cache
	// CRDDir holds the manifests of the openshift/api module.
	CRDDir string
	// CA signed Serving; KubeletCA signs the kubelets' certificates.
	CA, KubeletCA []byte
	Serving       tls.Certificate
	IPFamily      provider.IPFamily
	Topology      provider.Topology
	// ClusterAPI gives Machines and MachineSets the fields that say which API is authoritative.
	ClusterAPI bool
}

// Install creates everything but Infrastructure, and serves admission until ctx ends.
func Install(ctx context.Context, c Config) error {
	if err := c.installCRDs(ctx); err != nil {
		return err
	}
	if err := kube.Serve(ctx, "tcp", provider.Endpoint(provider.AdmissionPort), admissionHandler(c.Client), c.Serving); err != nil {
		return fmt.Errorf("serving admission: %w", err)
	}
	if err := c.applyBase(ctx); err != nil {
		return err
	}
	if err := kube.CreateWithStatus(ctx, c.Client, clusterVersion()); err != nil {
		return err
	}
	// A client that creates a pod right after its namespace must lose the race, as it can on OpenShift.
	return kube.Loop{
		Name: "namespace-security-allocation", Watch: []client.Object{&corev1.Namespace{}}, PerObject: true,
		Delay: time.Second, MinBackoff: 100 * time.Millisecond, MaxBackoff: 5 * time.Second, Sync: (&allocator{client: c.Client}).sync,
	}.Start(ctx, c.Cache)
}

// Infrastructure returns Infrastructure/cluster, less the platform's part.
func Infrastructure(infraID string, topology provider.Topology) *configv1.Infrastructure {
	return &configv1.Infrastructure{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Status: configv1.InfrastructureStatus{
			InfrastructureName: infraID, APIServerURL: provider.APIURL(), APIServerInternalURL: provider.APIURL(),
			ControlPlaneTopology:   topology.Mode(),
			InfrastructureTopology: topology.Mode(),
			CPUPartitioning:        configv1.CPUPartitioningNone,
		},
	}
}

func releaseOf(version string) configv1.Release {
	return configv1.Release{Version: version, Image: "lab.invalid/openshift/release:" + version}
}

func clusterVersion() *configv1.ClusterVersion {
	now := metav1.Now()
	release := releaseOf(Version)
	condition := func(
		kind configv1.ClusterStatusConditionType, status configv1.ConditionStatus, message string,
	) configv1.ClusterOperatorStatusCondition {
		return configv1.ClusterOperatorStatusCondition{Type: kind, Status: status, Message: message, LastTransitionTime: now}
	}
	return &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: "version"},
		Spec:       configv1.ClusterVersionSpec{ClusterID: configv1.ClusterID(uuid.NewString())},
		Status: configv1.ClusterVersionStatus{
			Desired: release, ObservedGeneration: 1, VersionHash: "lab",
			History: []configv1.UpdateHistory{{
				State: configv1.CompletedUpdate, StartedTime: now, CompletionTime: &now, Version: Version, Image: release.Image,
			}},
			Capabilities: configv1.ClusterVersionCapabilitiesStatus{
				KnownCapabilities: configv1.KnownClusterVersionCapabilities,
				EnabledCapabilities: []configv1.ClusterVersionCapability{
					configv1.ClusterVersionCapabilityMachineAPI, configv1.ClusterVersionCapabilityBaremetal,
					configv1.ClusterVersionCapabilityCloudControllerManager, configv1.ClusterVersionCapabilityCloudCredential,
				},
			},
			Conditions: []configv1.ClusterOperatorStatusCondition{
				condition(configv1.OperatorAvailable, configv1.ConditionTrue, "Done applying "+Version),
				condition("Failing", configv1.ConditionFalse, ""),
				condition(configv1.OperatorProgressing, configv1.ConditionFalse, "Cluster version is "+Version),
			},
		},
	}
}
