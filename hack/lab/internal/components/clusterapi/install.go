package clusterapi

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const infrastructureGroup = "infrastructure.cluster.x-k8s.io"

// coreCRDs are those that the controllers watch, as GROUP_PLURAL.
var coreCRDs = []string{
	"cluster.x-k8s.io_clusters", "cluster.x-k8s.io_machines", "cluster.x-k8s.io_machinesets", "cluster.x-k8s.io_machinedeployments",
	"cluster.x-k8s.io_machinedrainrules", "cluster.x-k8s.io_machinehealthchecks",
	"addons.cluster.x-k8s.io_clusterresourcesets", "addons.cluster.x-k8s.io_clusterresourcesetbindings",
}

// install gives the API server a program's CRDs, and has it call the program's webhooks.
func (m *manager) install(ctx context.Context, cluster *component.Cluster, crds []string) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for _, name := range crds {
		group.Go(func() error {
			if err := m.installCRD(groupCtx, cluster, name); err != nil {
				return fmt.Errorf("installing the CRD %s: %w", name, err)
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), m.installWebhooks(ctx, cluster))
}

func (m *manager) url(path string) string { return "https://" + provider.Endpoint(m.port) + path }

// installCRD makes the changes that the project's own kustomization would.
func (m *manager) installCRD(ctx context.Context, cluster *component.Cluster, name string) error {
	var crd apiextensionsv1.CustomResourceDefinition
	manifest, err := m.config(cluster, "crd/bases/"+name+".yaml")
	if err := errors.Join(err, yaml.Unmarshal(manifest, &crd)); err != nil {
		return err
	}
	if crd.Spec.Group == infrastructureGroup {
		crd.Labels = map[string]string{clusterv1.GroupVersion.Group + "/v1beta1": "v1beta2"} // The contract, and the version that keeps it.
	}
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig: &apiextensionsv1.WebhookClientConfig{
				URL: new(m.url("/convert")), CABundle: cluster.ControlPlane.CA.Cert,
			},
		},
	}
	return openshift.CreateCRD(ctx, cluster.Client, &crd)
}

func (m *manager) installWebhooks(ctx context.Context, cluster *component.Cluster) error {
	manifests, err := m.config(cluster, "webhook/manifests.yaml")
	if err != nil {
		return err
	}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests)); ; {
		var configuration unstructured.Unstructured
		if err := decoder.Decode(&configuration); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the webhooks of %s: %w", m.program.Name(), err)
		}
		configuration.SetName(m.program.Name())
		for _, hook := range configuration.Object["webhooks"].([]any) {
			fields := hook.(map[string]any)
			path, _, _ := unstructured.NestedString(fields, "clientConfig", "service", "path")
			fields["clientConfig"] = map[string]any{"url": m.url(path), "caBundle": cluster.ControlPlane.CA.Cert}
		}
		if err := install.Create(ctx, cluster.Client, &configuration); err != nil {
			return err
		}
	}
}

//go:embed policies.yaml
var policies string

// createCluster describes the cluster to Cluster API as one that somebody else has built, and that manages itself.
func createCluster(ctx context.Context, cluster *component.Cluster, infra Provider) error {
	c, name := kube.WritingAs(cluster.Client, kube.ClusterAPIOperator), cluster.InfraID
	if err := openshift.ApplyTemplate(ctx, c, policies, map[string]any{"Namespace": namespace}); err != nil {
		return err
	}
	kubeconfig, err := os.ReadFile(cluster.ControlPlane.OwnKubeconfig())
	if err != nil {
		return err
	}
	stub, err := install.UserData(ctx, c, install.WorkerUserData)
	if err != nil {
		return err
	}
	access := install.Secret(namespace, name+"-kubeconfig", map[string]string{"value": string(kubeconfig)})
	access.Labels, access.Type = map[string]string{clusterv1.ClusterNameLabel: name}, clusterv1.ClusterSecretType

	spec := maps.Clone(infra.ClusterSpec)
	spec["controlPlaneEndpoint"] = map[string]any{"host": provider.Gateway.String(), "port": provider.APIPort}
	built := infra.object("Cluster", name, spec)
	built.SetAnnotations(map[string]string{clusterv1.ManagedByAnnotation: "cluster-capi-operator-infracluster-controller"})
	core := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       clusterv1.ClusterSpec{InfrastructureRef: reference(built)},
	}
	userData := install.Secret(namespace, install.WorkerUserData, map[string]string{"value": string(stub), "format": "ignition"})
	if err := install.Create(ctx, c, access, userData, built, core); err != nil {
		return err
	}
	if err := c.Status().Patch(ctx, built, client.RawPatch(types.MergePatchType, []byte(`{"status":{"ready":true}}`))); err != nil {
		return err
	}
	// Cluster API knows of no control-plane Machine, so it has to be told that the control plane is up.
	return kube.Await(ctx, func(ctx context.Context) error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(core), core); err != nil {
			return err
		}
		meta.SetStatusCondition(&core.Status.Conditions, metav1.Condition{
			Type: clusterv1.ClusterControlPlaneInitializedCondition, Status: metav1.ConditionTrue,
			Reason: clusterv1.ClusterControlPlaneInitializedReason,
		})
		core.SetV1Beta1Conditions(clusterv1.Conditions{{
			Type: clusterv1.ControlPlaneInitializedV1Beta1Condition, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(),
		}})
		return c.Status().Update(ctx, core)
	})
}

// object returns one of the provider's objects. Its kind follows the provider's prefix.
func (p Provider) object(kind, name string, spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": infrastructureGroup + "/v1beta2", "kind": p.Prefix + kind,
		"metadata": map[string]any{"namespace": namespace, "name": name}, "spec": spec,
	}}
}

func reference(to *unstructured.Unstructured) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrastructureGroup, Kind: to.GetKind(), Name: to.GetName()}
}
