package machineapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/process"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/tap"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
	"github.com/nodelife/nodelife/hack/lab/real/machine-api-operator/operator"
)

// program is the Machine API's process: the lab's own program, or with original set a build that can have a fix reverted.
type program struct {
	platform  provider.Platform
	original  bool
	installed process.Installed
	crasher   component.Crasher
}

// New returns the Machine API as it is compiled into the lab: see [BuiltIn].
func New(platform provider.Platform) component.Component { return &program{platform: platform} }

// rebuilt is a program that is built on demand.
type rebuilt struct{ *program }

// NewReal returns the Machine API as a program of its own.
func NewReal(platform provider.Platform) component.Real {
	return rebuilt{&program{platform: platform, original: true}}
}

func (rebuilt) Programs() []upstream.Program { return []upstream.Program{upstream.MachineAPI} }

func (r rebuilt) Reload(ctx context.Context, cluster *component.Cluster) error {
	if changed, err := r.takeBuild(cluster); err != nil || !changed {
		return err
	}
	if err := r.crasher.Process.Restart(ctx, 0); err != nil {
		return err
	}
	return r.awaitWebhooks(ctx)
}

func (p *program) Crasher() *component.Crasher { return &p.crasher }

func (p *program) Start(ctx context.Context, cluster *component.Cluster) error {
	if err := p.prepare(ctx, cluster); err != nil {
		return err
	}
	leases := []string{"machineset", "nodelink", "healthcheck", strings.ToLower(string(cluster.Platform))}
	for i, controller := range leases {
		leases[i] = "cluster-api-provider-" + controller + "-leader"
	}
	deployment := &component.Deployment{
		Namespace: install.MachineNamespace, Name: "machine-api-controllers", Leases: leases, Program: p.crasher.Process,
		Labels:     map[string]string{"api": "clusterapi", "k8s-app": "controller"},
		Containers: []string{"machineset-controller", "machine-controller", "nodelink-controller", "machine-healthcheck-controller"},
	}
	if err := deployment.Start(ctx, cluster); err != nil {
		return err
	}
	if err := p.awaitWebhooks(ctx); err != nil {
		return err
	}
	return p.install(ctx, cluster)
}

// prepare makes the process, and all that it needs.
func (p *program) prepare(ctx context.Context, cluster *component.Cluster) error {
	name := upstream.MachineAPI.Name()
	pair := filepath.Join(cluster.Dir, name+"-webhooks")
	kubeconfig, err := p.crasher.Kubeconfig(cluster, name)
	run := &process.Process{
		Path: filepath.Join(cluster.Share, "nodelife-lab"), Args: []string{"internal", name, "--share=" + cluster.Share},
		Env: []string{clientcmd.RecommendedConfigPathEnvVar + "=" + kubeconfig}, Log: filepath.Join(cluster.Logs, name+".log"),
	}
	if p.original {
		p.installed.Path = filepath.Join(cluster.Dir, name)
		run.Path, run.Args = p.installed.Path, nil
		_, buildErr := p.takeBuild(cluster)
		err = errors.Join(err, buildErr)
	}
	run.Args = append(run.Args, "--webhook-address="+webhookAddress, "--webhook-pair="+pair)
	if cluster.ClusterAPI {
		run.Args = append(run.Args, "--migration")
	}
	if standIn, is := p.platform.(StandInPlatform); is {
		address := provider.Endpoint(provider.ActuatorPort)
		run.Args = append(run.Args, "--actuator=http://"+address)
		err = errors.Join(err, p.serveActuator(ctx, cluster, standIn.Actuator(), address))
	} else {
		p.platform.(VCenter).CountWrites(p.crasher.Write)
	}
	p.crasher.Process = run
	return errors.Join(err, cluster.ControlPlane.Serving.Write(pair))
}

func (p *program) serveActuator(ctx context.Context, cluster *component.Cluster, newActuator NewActuator, address string) error {
	// A stand-in takes only its event recorder from the manager, which is never started.
	options := manager.Options{Scheme: kube.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"}}
	mgr, err := manager.New(kube.As(cluster.Admin, kube.MachineController), options)
	if err != nil {
		return fmt.Errorf("building the actuator's manager: %w", err)
	}
	gates, err := operator.Gates()
	if err != nil {
		return err
	}
	count := tap.Middleware(func(w http.ResponseWriter, r *http.Request, _ []byte, forward func(http.ResponseWriter)) {
		if verb := path.Base(r.URL.Path); verb == "create" || verb == "delete" {
			p.crasher.Write(w, "actuator "+verb, forward)
		} else {
			forward(w)
		}
	})
	return kube.Serve(ctx, "tcp", address, count.Before(operator.ServeActuator(newActuator(mgr, gates))))
}

func (p *program) takeBuild(cluster *component.Cluster) (changed bool, err error) {
	build, err := cluster.Build(upstream.MachineAPI)
	if err != nil {
		return false, err
	}
	return p.installed.Take(build)
}

// awaitWebhooks returns once the program listens. Until then nothing defaults or validates a Machine.
func (p *program) awaitWebhooks(ctx context.Context) error {
	return kube.AwaitListener(ctx, webhookAddress, p.crasher.Process.Log)
}
