// Package clusterapi runs Cluster API's real controllers and a real provider. It stands in for OpenShift's
// cluster-capi-operator, which installs them, mirrors each API's objects into the other, and moves a Machine between the two.
package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/process"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

const namespace = "openshift-cluster-api"

// Cloud is a platform whose API can answer its real provider.
type Cloud interface {
	ProviderProgram() upstream.Program
	// Provider is called once the platform has started.
	Provider() Provider
}

// Provider is what OpenShift's operator knows of one infrastructure provider.
type Provider struct {
	// Prefix starts its kinds, as in AWSMachine.
	Prefix string
	// CRDs are those that OpenShift installs, as GROUP_PLURAL.
	CRDs      []string
	Args, Env []string
	// ClusterSpec is the spec of its cluster object, without the endpoint.
	ClusterSpec map[string]any
	// Convert returns what its Machine has in place of the Machine API's provider spec.
	Convert func(*machinev1.MachineSpec) (Converted, error)
}

// Converted is a provider spec of the Machine API, in Cluster API's terms.
type Converted struct {
	Spec                          map[string]any
	FailureDomain, UserDataSecret string
}

// manager is one of the two programs.
type manager struct {
	program   upstream.Program
	port      int
	installed process.Installed
	process   *process.Process
}

type clusterAPI struct {
	cloud          Cloud
	core, provider *manager
}

// New returns Cluster API with a cloud's provider.
func New(cloud Cloud) component.Real {
	return &clusterAPI{
		cloud:    cloud,
		core:     &manager{program: upstream.ClusterAPI, port: provider.ClusterAPIWebhookPort},
		provider: &manager{program: cloud.ProviderProgram(), port: provider.ProviderWebhookPort},
	}
}

func (*clusterAPI) Name() component.Name { return component.ClusterAPI }

func (c *clusterAPI) Programs() []upstream.Program {
	return []upstream.Program{c.core.program, c.provider.program}
}

// coreArgs are OpenShift's own, and one that spares the lab the CRDs that no controller here reads.
var coreArgs = []string{
	"--feature-gates=MachinePool=false,MachineSetPreflightChecks=false,MachineTaintPropagation=true",
	"--additional-sync-machine-labels=.*", "--additional-sync-machine-annotations=.*",
	"--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
}

func (c *clusterAPI) Start(ctx context.Context, cluster *component.Cluster) error {
	infra := c.cloud.Provider()
	if err := errors.Join(c.core.install(ctx, cluster, coreCRDs), c.provider.install(ctx, cluster, infra.CRDs)); err != nil {
		return err
	}
	if err := errors.Join(c.core.start(ctx, cluster, coreArgs, nil), c.provider.start(ctx, cluster, infra.Args, infra.Env)); err != nil {
		return err
	}
	if err := errors.Join(c.core.awaitWebhooks(ctx), c.provider.awaitWebhooks(ctx)); err != nil {
		return err
	}
	if err := createCluster(ctx, cluster, infra); err != nil {
		return fmt.Errorf("creating the Cluster: %w", err)
	}
	return startMirrors(ctx, cluster, infra)
}

func (m *manager) start(ctx context.Context, cluster *component.Cluster, args, env []string) error {
	dir := filepath.Join(cluster.Dir, m.program.Name())
	// OpenShift calls both programs "manager", and so do the managed fields of what they write.
	m.installed.Path = filepath.Join(dir, "manager")
	if _, err := m.takeBuild(cluster); err != nil {
		return err
	}
	m.process = &process.Process{
		Path: m.installed.Path, Log: filepath.Join(cluster.Logs, m.program.Name()+".log"),
		Env: append(env, clientcmd.RecommendedConfigPathEnvVar+"="+cluster.ControlPlane.OwnKubeconfig()),
		Args: append([]string{
			fmt.Sprint("--webhook-port=", m.port), "--webhook-cert-dir=" + dir, "--health-addr=0", "--diagnostics-address=0",
			// It is ten minutes on OpenShift. Here it also cuts short the minute for which the provider leaves an instance to end.
			"--sync-period=5s",
		}, args...),
	}
	if err := cluster.ControlPlane.Serving.Write(filepath.Join(dir, "tls")); err != nil {
		return err
	}
	return m.process.Start(ctx)
}

func (m *manager) takeBuild(cluster *component.Cluster) (changed bool, err error) {
	build, err := cluster.Build(m.program)
	if err != nil {
		return false, err
	}
	return m.installed.Take(build)
}

// config returns the manifests that came with the program.
func (m *manager) config(cluster *component.Cluster, file string) ([]byte, error) {
	build, err := cluster.Build(m.program)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(filepath.Dir(build), upstream.ConfigDir, file))
}

func (m *manager) awaitWebhooks(ctx context.Context) error {
	return kube.AwaitListener(ctx, provider.Endpoint(m.port), m.process.Log)
}

func (c *clusterAPI) Reload(ctx context.Context, cluster *component.Cluster) error {
	for _, m := range []*manager{c.core, c.provider} {
		changed, err := m.takeBuild(cluster)
		if err == nil && changed {
			err = errors.Join(m.process.Restart(ctx, 0), m.awaitWebhooks(ctx))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (*clusterAPI) Ready(ctx context.Context, cluster *component.Cluster) error {
	var sets clusterv1.MachineSetList
	err := cluster.Cache.List(ctx, &sets)
	for _, set := range sets.Items {
		if ready := ptr.Deref(set.Status.ReadyReplicas, 0); ready != ptr.Deref(set.Spec.Replicas, 1) {
			err = errors.Join(err, fmt.Errorf("MachineSet %s has %d ready replicas", set.Name, ready))
		}
	}
	return err
}
