// Package install writes the objects that an installer leaves in a new cluster.
package install

import (
	"context"
	"encoding/json"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

// Namespaces and objects that every OpenShift cluster has.
const (
	MachineNamespace = "openshift-machine-api"
	MasterUserData   = "master-user-data"
	WorkerUserData   = "worker-user-data"

	configNamespace = "openshift-config"
)

// IngressVIP is the ingress address that an on-premises IPI cluster declares. Nothing answers on it.
const IngressVIP = "10.0.0.254"

// NewClient returns a client that reads from the API server, not from a cache. It writes as the installer's bootstrap machine.
func NewClient(admin *rest.Config) (client.Client, error) {
	c, err := kube.NewClient(kube.As(Unthrottled(admin), kube.Bootstrap))
	if err != nil {
		return nil, fmt.Errorf("connecting to the API server: %w", err)
	}
	return c, nil
}

// Unthrottled copies a config without its client-side rate limit, which is meant for
// one controller and not for all of them in one process.
func Unthrottled(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS = -1
	return config
}

// Create creates the objects in order.
func Create(ctx context.Context, c client.Client, objects ...client.Object) error {
	for _, object := range objects {
		if err := c.Create(ctx, object); err != nil {
			return fmt.Errorf("creating %T %s: %w", object, object.GetName(), err)
		}
	}
	return nil
}

// CreateYAML creates the one object that a manifest holds.
func CreateYAML(ctx context.Context, c client.Client, manifest []byte) error {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal(manifest, &object); err != nil {
		return fmt.Errorf("reading a manifest: %w", err)
	}
	return Create(ctx, c, &object)
}

// Secret builds an opaque Secret.
func Secret(namespace, name string, values map[string]string) *corev1.Secret {
	data := make(map[string][]byte, len(values))
	for key, value := range values {
		data[key] = []byte(value)
	}
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: data}
}

// Credentials builds a platform's root Secret and the Machine API's copy of it.
func Credentials(rootName, machineAPIName string, values map[string]string) []client.Object {
	return []client.Object{
		Secret(metav1.NamespaceSystem, rootName, values),
		Secret(MachineNamespace, machineAPIName, values),
	}
}

// ReadSecret returns the data of a Secret in the Machine API's namespace.
func ReadSecret(ctx context.Context, c client.Reader, name string) (map[string][]byte, error) {
	var secret corev1.Secret
	if err := c.Get(ctx, client.ObjectKey{Namespace: MachineNamespace, Name: name}, &secret); err != nil {
		return nil, fmt.Errorf("reading secret %s/%s: %w", MachineNamespace, name, err)
	}
	return secret.Data, nil
}

// UserData returns the Ignition stub held by the named Secret.
func UserData(ctx context.Context, c client.Reader, name string) ([]byte, error) {
	data, err := ReadSecret(ctx, c, name)
	if err != nil {
		return nil, err
	}
	stub, ok := data["userData"]
	if !ok {
		return nil, fmt.Errorf("secret %s/%s has no userData key", MachineNamespace, name)
	}
	return stub, nil
}

// Method says who made the cluster's infrastructure.
type Method int

// The two ways to install.
const (
	IPI Method = iota
	UPI
)

// Records builds the ConfigMaps by which a cluster remembers its installer. Only an
// installer that made the infrastructure leaves openshift-install.
func (m Method) Records() []client.Object {
	data := map[string]string{"invoker": "user", "version": "lab"}
	records := []client.Object{configMap(configNamespace, "openshift-install-manifests", data)}
	if m == IPI {
		records = append(records, configMap(configNamespace, "openshift-install", data))
	}
	return records
}

// CloudConfigRef is the value of Infrastructure's spec.cloudConfig that goes with [CloudConfig].
var CloudConfigRef = configv1.ConfigMapFileReference{Name: "cloud-provider-config", Key: "config"}

// CloudConfig builds the cloud provider's ConfigMap and its managed copy.
func CloudConfig(text string) []client.Object {
	return []client.Object{
		configMap(configNamespace, CloudConfigRef.Name, map[string]string{CloudConfigRef.Key: text}),
		configMap("openshift-config-managed", "kube-cloud-config", map[string]string{"cloud.conf": text}),
	}
}

func configMap(namespace, name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: data}
}

// PublishZones gives DNS/cluster the zones of a cluster that is reachable from outside.
func PublishZones(ctx context.Context, c client.Client, public, private configv1.DNSZone) error {
	patch, err := json.Marshal(map[string]any{"spec": map[string]any{"publicZone": public, "privateZone": private}})
	if err != nil {
		return fmt.Errorf("encoding the DNS zones: %w", err)
	}
	dns := &configv1.DNS{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	if err := c.Patch(ctx, dns, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("setting the DNS zones: %w", err)
	}
	return nil
}
