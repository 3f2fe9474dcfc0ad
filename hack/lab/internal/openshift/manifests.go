package openshift

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

//go:embed base.yaml
var baseManifest string

var functions = template.FuncMap{
	"base64": base64.StdEncoding.EncodeToString,
	"binding": func(name, role, kind, subject string) string {
		return fmt.Sprintf(`apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %q}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %q}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: %s, name: %q}]`, name, role, kind, subject)
	},
}

// crds are the manifests of the default feature set, by the end of their file names.
// That of the pools adds only osImageStream, which is a default from 4.23 on.
var crds = []string{
	"clusteroperators", "clusterversions-Default", "dnses", "infrastructures-Default", "networks", "proxies",
	"schedulers-SelfManagedHA-Default", "machines-Default", "machinesets-Default", "machinehealthchecks",
	"kubeletconfigs", "containerruntimeconfigs", "machineconfigs", "machineconfigpools-TechPreviewNoUpgrade",
}

func (c Config) applyBase(ctx context.Context) error {
	var sccNames []string
	for _, scc := range constraints {
		sccNames = append(sccNames, scc.name)
	}
	return ApplyTemplate(ctx, c.Client, baseManifest, map[string]any{
		"Namespaces": []string{
			"default", "kube-system", "openshift", "openshift-config", "openshift-config-managed", "openshift-machine-api",
			"openshift-machine-config-operator", "openshift-cluster-machine-approver", "openshift-cloud-controller-manager",
			"openshift-network-diagnostics", "openshift-dns",
		},
		"Constraints": sccNames, "AdmissionEndpoint": provider.Endpoint(provider.AdmissionPort), "CA": c.CA, "KubeletCA": c.KubeletCA,
		"MastersSchedulable": c.Topology.IsSmall(),
		"ClusterNetworks":    c.IPFamily.Networks(provider.ClusterNetwork), "ServiceNetworks": c.IPFamily.Networks(provider.ServiceNetwork),
	})
}

// ApplyTemplate applies a YAML stream that is a Go template. It has the given values, and the lab's image and addresses.
func ApplyTemplate(ctx context.Context, c client.Client, manifest string, values map[string]any) error {
	all := map[string]any{
		"Image": tools.DaemonImage, "ShareDir": provider.ShareDir, "APIHost": provider.Gateway, "APIPort": provider.APIPort,
	}
	maps.Copy(all, values)
	parsed, err := template.New("manifest").Option("missingkey=error").Funcs(functions).Parse(manifest)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := parsed.Execute(&text, all); err != nil {
		return err
	}
	return Apply(ctx, c, &text)
}

// Apply applies each object of a YAML stream in turn. The client must name its field manager: see [kube.WritingAs].
func Apply(ctx context.Context, c client.Client, manifests io.Reader) error {
	for decoder := yaml.NewYAMLToJSONDecoder(manifests); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading a manifest: %w", err)
		}
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object)); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

// installCRDs returns once every CRD is served.
func (c Config) installCRDs(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range crds {
		if c.ClusterAPI && strings.HasPrefix(name, "machine") {
			name = strings.Replace(name, "-Default", "-TechPreviewNoUpgrade", 1)
		}
		group.Go(func() error { return InstallCRD(ctx, c.Client, c.CRDDir, name) })
	}
	return group.Wait()
}

// InstallCRD installs the CRD whose manifest's file name ends in name, and returns once it is served.
func InstallCRD(ctx context.Context, c client.Client, dir, name string) error {
	if err := installCRD(ctx, c, dir, name); err != nil {
		return fmt.Errorf("installing the CRD %s: %w", name, err)
	}
	return nil
}

func installCRD(ctx context.Context, c client.Client, dir, name string) error {
	files, err := filepath.Glob(filepath.Join(dir, "*_"+name+".crd.yaml"))
	if err != nil || len(files) != 1 {
		return fmt.Errorf("%s holds %d manifests of it: run hack/tools.sh", dir, len(files))
	}
	data, err := os.ReadFile(files[0])
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return err
	}
	return CreateCRD(ctx, c, &crd)
}

// CreateCRD creates a CRD, and returns once the version that it stores is served.
func CreateCRD(ctx context.Context, c client.Client, crd *apiextensionsv1.CustomResourceDefinition) error {
	if err := c.Create(ctx, crd); err != nil {
		return err
	}
	return kube.Await(ctx, func(ctx context.Context) error {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(crd.Spec.Group + "/" + crd.Status.StoredVersions[0])
		list.SetKind(crd.Spec.Names.ListKind)
		return c.List(ctx, list)
	})
}
