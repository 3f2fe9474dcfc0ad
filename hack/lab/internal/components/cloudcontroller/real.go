package cloudcontroller

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/process"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// RealCloud is a platform whose API can answer its real cloud controller.
type RealCloud interface {
	ControllerProgram() upstream.Program
	// ControllerSettings is called once the platform has started.
	ControllerSettings() Settings
}

// Settings are what OpenShift's operator hands to a cloud controller.
type Settings struct {
	// Provider is the value of --cloud-provider, and Config the text of the cloud config.
	Provider, Config string
	Env              []string
}

type original struct {
	controller
	cloud     RealCloud
	installed process.Installed
	crasher   component.Crasher
}

// NewReal returns the platform's own cloud-controller-manager.
func NewReal(cloud RealCloud) component.Real { return &original{cloud: cloud} }

func (o *original) Programs() []upstream.Program {
	return []upstream.Program{o.cloud.ControllerProgram()}
}

func (o *original) Start(ctx context.Context, cluster *component.Cluster) error {
	name, settings := o.cloud.ControllerProgram().Name(), o.cloud.ControllerSettings()
	config := filepath.Join(cluster.Dir, "cloud.conf")
	o.installed.Path = filepath.Join(cluster.Dir, name)
	kubeconfig, err := o.crasher.Kubeconfig(cluster, name)
	if err != nil {
		return err
	}
	o.crasher.Process = &process.Process{
		Path: o.installed.Path, Env: settings.Env, Log: filepath.Join(cluster.Logs, name+".log"),
		Args: []string{
			"--kubeconfig=" + kubeconfig, "--cloud-provider=" + settings.Provider, "--cloud-config=" + config,
			// The lab has no load balancers, and its router has the pods' routes.
			"--controllers=cloud-node-controller,cloud-node-lifecycle-controller", "--configure-cloud-routes=false",
			"--leader-elect=false", "--secure-port=0", fmt.Sprint("--node-status-update-frequency=", addressRefresh),
		},
	}
	_, err = o.install(cluster)
	if err := errors.Join(err, os.WriteFile(config, []byte(settings.Config), 0o600)); err != nil {
		return err
	}
	return deploy(ctx, cluster, o.crasher.Process)
}

func (o *original) Crasher() *component.Crasher { return &o.crasher }

func (o *original) Reload(ctx context.Context, cluster *component.Cluster) error {
	if changed, err := o.install(cluster); err != nil || !changed {
		return err
	}
	return o.crasher.Process.Restart(ctx, 0)
}

func (o *original) install(cluster *component.Cluster) (changed bool, err error) {
	build, err := cluster.Build(o.cloud.ControllerProgram())
	if err != nil {
		return false, err
	}
	return o.installed.Take(build)
}
