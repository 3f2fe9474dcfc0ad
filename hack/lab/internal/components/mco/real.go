package mco

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
	"github.com/nodelife/nodelife/hack/lab/internal/ostree"
	"github.com/nodelife/nodelife/hack/lab/internal/process"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

//go:embed templates/real.yaml
var realManifest string

// unlinkedVersion is what the programs call themselves when the linker was not told. They ignore a ControllerConfig of another version.
const unlinkedVersion = "v0.0.0-was-not-built-properly"

type original struct {
	operator
	controllerProgram, serverProgram, daemonProgram process.Installed
	server                                          *process.Process
	// crasher has the controllers' process.
	crasher component.Crasher
	// served is the certificate that the server has.
	served []byte
}

// NewReal returns the operator's own controllers, Ignition server and daemon. The daemon runs only in the nodes' pods.
func NewReal() component.Real { return &original{} }

func (*original) Programs() []upstream.Program {
	return []upstream.Program{upstream.MachineConfigController, upstream.MachineConfigServer, upstream.MachineConfigDaemon}
}

// Start does not wait for the pools' first configs, which take ten seconds: Ignition asks until it gets one.
func (o *original) Start(ctx context.Context, cluster *component.Cluster) error {
	if err := o.install(ctx, cluster); err != nil {
		return err
	}
	if err := errors.Join(o.createControllerConfig(ctx), o.prepareServer(), o.writeTemplates()); err != nil {
		return err
	}
	if err := openshift.ApplyTemplate(ctx, o.Client, realManifest, map[string]any{"ListNodes": machineconfig.ListNodesRole}); err != nil {
		return err
	}
	o.daemonProgram.Path = filepath.Join(o.Share, "mco", upstream.MachineConfigDaemon.Name())
	o.controllerProgram.Path = filepath.Join(o.Dir, upstream.MachineConfigController.Name())
	kubeconfig, err := o.crasher.Kubeconfig(cluster, upstream.MachineConfigController.Name())
	if err != nil {
		return err
	}
	o.crasher.Process = &process.Process{
		Path: o.controllerProgram.Path, Args: []string{"--templates=" + o.templates()},
		Env: []string{"KUBECONFIG=" + kubeconfig},
		Log: filepath.Join(o.Logs, upstream.MachineConfigController.Name()+".log"),
	}
	_, err = o.deploy(ctx, func(p *process.Process) error {
		if p == o.crasher.Process {
			return o.deployController(ctx, p)
		}
		return p.Start(ctx)
	})
	return err
}

func (o *original) Crasher() *component.Crasher { return &o.crasher }

func (o *original) Reload(ctx context.Context, _ *component.Cluster) error {
	rolling, err := o.deploy(ctx, func(p *process.Process) error { return p.Restart(ctx, 0) })
	if err != nil || !rolling {
		return err
	}
	// Wait for the rollout, or the next run could meet the old daemon.
	limited, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	return kube.Await(limited, func(ctx context.Context) error {
		return errors.Join(o.endStubbornDaemons(ctx), component.RolledOut(ctx, o.Client, machineconfig.Namespace))
	})
}

// deploy puts in place the builds and the certificate that the faults ask for, and calls start for each
// process that they have changed. It reports whether the daemons are being replaced.
func (o *original) deploy(ctx context.Context, start func(*process.Process) error) (rolling bool, err error) {
	var build string
	take := func(installed *process.Installed, program upstream.Program) (changed bool) {
		if err == nil {
			build, err = o.Build(program)
		}
		if err == nil {
			changed, err = installed.Take(build)
		}
		return changed
	}
	if take(&o.controllerProgram, upstream.MachineConfigController) {
		err = start(o.crasher.Process)
	}
	certificate := o.ignitionCertificate()
	if take(&o.serverProgram, upstream.MachineConfigServer) || err == nil && !bytes.Equal(o.served, certificate.Cert) {
		o.served = certificate.Cert
		err = errors.Join(certificate.Write(filepath.Join(o.server.Root, "tls")), start(o.server))
	}
	rolling = take(&o.daemonProgram, upstream.MachineConfigDaemon)
	if rolling {
		err = openshift.ApplyTemplate(ctx, o.Client, daemonManifest, map[string]any{"Build": filepath.Base(filepath.Dir(build))})
	}
	return rolling, err
}

// prepareServer makes a root for the Ignition server, which reads the bootstrap token at a fixed path.
func (o *original) prepareServer() error {
	name := upstream.MachineConfigServer.Name()
	root := filepath.Join(o.Dir, name)
	o.serverProgram.Path = filepath.Join(root, name)
	o.server = &process.Process{
		Root: root, Path: "/" + name, Log: filepath.Join(o.Logs, name+".log"),
		Args: []string{"start", "--kubeconfig=/kubeconfig", "--apiserver-url=" + provider.APIURL(), "--cert=/tls.crt", "--key=/tls.key"},
	}
	secret := filepath.Join(root, "etc/mcs/bootstrap-token")
	return errors.Join(os.MkdirAll(secret, 0o700), os.Link(o.ControlPlane.OwnKubeconfig(), filepath.Join(root, "kubeconfig")),
		os.WriteFile(filepath.Join(secret, corev1.ServiceAccountRootCAKey), o.ca, 0o600),
		os.WriteFile(filepath.Join(secret, corev1.ServiceAccountTokenKey), []byte(o.bootstrapToken), 0o600))
}

func (o *original) templates() string { return filepath.Join(o.Dir, "machine-config-templates") }

// writeTemplates gives the kubelet-config controller the configuration over which it lays a KubeletConfig.
func (o *original) writeTemplates() error {
	template, err := yaml.Marshal(map[string]any{
		"path": kubeletConfigFile, "mode": 0o644, "contents": map[string]string{"inline": o.kubeletTemplate()},
	})
	for _, role := range []string{machineconfig.Master, machineconfig.Worker} {
		dir := filepath.Join(o.templates(), role, "01-"+role+"-kubelet", "_base", "files")
		err = errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "kubelet.yaml"), template, 0o600))
	}
	return err
}

// createControllerConfig does the part of the operator and of the template controller. It names no extensions image,
// which the daemon would unpack with podman. The daemon asks the OS image's registry for its labels, and does without.
func (o *original) createControllerConfig(ctx context.Context) error {
	if err := openshift.InstallCRD(ctx, o.Client, o.CRDs, "controllerconfigs-Default"); err != nil {
		return err
	}
	var infra configv1.Infrastructure
	if err := o.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, &infra); err != nil {
		return fmt.Errorf("reading Infrastructure: %w", err)
	}
	infra.ObjectMeta = metav1.ObjectMeta{Name: infra.Name}
	infra.SetGroupVersionKind(configv1.GroupVersion.WithKind("Infrastructure"))
	return kube.CreateWithStatus(ctx, o.Client, &mcfgv1.ControllerConfig{
		ObjectMeta: metav1.ObjectMeta{
			Name:        "machine-config-controller",
			Annotations: map[string]string{machineconfig.Prefix + "generated-by-version": unlinkedVersion},
		},
		Spec: mcfgv1.ControllerConfigSpec{
			// The daemon writes this CA over the one by which the kubelet knows the API server.
			KubeAPIServerServingCAData: o.ca, RootCAData: o.ca, BaseOSContainerImage: ostree.BaseImage,
			ClusterDNSIP: o.DNSAddress(), Images: map[string]string{}, Infra: &infra, IPFamilies: mcfgv1.IPFamiliesIPv4,
		},
		Status: mcfgv1.ControllerConfigStatus{ObservedGeneration: 1, Conditions: []mcfgv1.ControllerConfigStatusCondition{
			{Type: mcfgv1.TemplateControllerCompleted, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()},
		}},
	})
}
