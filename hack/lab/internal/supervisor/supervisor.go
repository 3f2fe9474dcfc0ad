// Package supervisor is a lab's own process. It starts every part of the lab, and
// then takes orders on a socket.
package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
	"github.com/nodelife/nodelife/hack/lab/internal/components"
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/controlplane"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

type supervisor struct {
	lab        lab.Lab
	settings   lab.Settings
	platform   provider.Platform
	components components.List
	faults     fault.Set
	// changing is held while a fault is set or cleared.
	changing sync.Mutex

	controlPlane *controlplane.ControlPlane
	client       client.Client
	cache        cache.Cache
	rack         *hardware.Rack
	cluster      *component.Cluster
	// initialNodes are the nodes that the lab came up with, and whether each is a worker.
	initialNodes map[string]bool
	// busy is nil unless the lab is in use.
	busy *busy.Cluster
}

// Run supervises a lab until ctx ends. Only lab.Up may start it, in namespaces of its own.
func Run(ctx context.Context, l lab.Lab, newPlatform func(name string) (provider.Platform, error)) error {
	if os.Getpid() != 1 {
		return errors.New("the supervisor is started by nodelife-lab up")
	}
	unix.CloseOnExec(lab.ProgressFD)
	unix.Umask(0o022) // the caller's would end up on the hosts' disks
	pipe := os.NewFile(lab.ProgressFD, "progress")
	if err := l.Claim(); err != nil {
		return err
	}
	// Writes fail only when Up has gone, which is no reason to stop.
	_, _ = pipe.WriteString("\n")
	report := func(line lab.Progress) { _ = json.NewEncoder(pipe).Encode(line) }

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &supervisor{lab: l, faults: fault.In(l.Path(lab.Share))}
	var err error
	if s.settings, err = l.Settings(); err == nil {
		s.platform, err = newPlatform(s.settings.Platform)
	}
	if err == nil {
		s.components, err = components.For(s.platform, s.settings.Real, s.settings.Without)
	}
	if err == nil {
		limit := 5*time.Minute + time.Duration(s.settings.Workers)*20*time.Second
		deadline := time.AfterFunc(limit, func() { stop(fmt.Errorf("gave up after %s", limit)) })
		err = s.start(ctx, func(step string) { report(lab.Progress{Step: step}) })
		deadline.Stop()
	}
	if err != nil {
		report(lab.Progress{Failure: err.Error()})
		return err
	}
	report(lab.Progress{Ready: true})
	pipe.Close()
	<-ctx.Done()
	return nil
}

func (s *supervisor) start(ctx context.Context, announce func(string)) error {
	for _, step := range []struct {
		text string
		run  func(context.Context) error
	}{
		{"starting the control plane", s.startControlPlane},
		{"installing OpenShift's APIs", s.installOpenShift},
		{"starting the " + s.settings.Platform + " platform", s.startPlatform},
		{"starting the operators", s.startComponents},
		{fmt.Sprintf("booting %d nodes", 1+s.settings.Workers), s.installNodes},
	} {
		announce(step.text)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.text, err)
		}
	}
	if s.settings.Busy != 0 {
		announce("deploying the tenants")
		if err := s.startBusy(ctx); err != nil {
			return fmt.Errorf("deploying the tenants: %w", err)
		}
	}
	s.components.AfterInstall()
	s.rack.SetBootDelay(s.settings.BootDelay)
	if err := s.startFaults(ctx); err != nil {
		return err
	}
	if s.busy != nil {
		s.busy.Resume()
	}
	return s.serve(ctx)
}

func (s *supervisor) startControlPlane(ctx context.Context) (err error) {
	// runc finds its containers in /proc, which so far shows the processes outside.
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	if err := hardware.SetUpNetwork(s.settings.IPFamily); err != nil {
		return err
	}
	s.controlPlane, err = controlplane.Start(ctx, controlplane.Config{
		Tools: s.settings.Tools, Dir: s.lab.Path("control-plane"), LogDir: s.lab.Path(lab.Logs), AuditLog: s.lab.Path(lab.AuditLog),
		IPFamily: s.settings.IPFamily,
	})
	if err != nil {
		return err
	}
	if s.client, err = kube.NewClient(kube.As(s.controlPlane.Admin, kube.Administrator)); err != nil {
		return err
	}
	if s.cache, err = cache.New(s.controlPlane.Admin, cache.Options{Scheme: s.client.Scheme()}); err != nil {
		return err
	}
	kubeconfig, err := s.controlPlane.Kubeconfig("system:admin", "system:masters")
	if err != nil {
		return err
	}
	oc := s.settings.Tools.Program("oc")
	return errors.Join(kube.StartCache(ctx, s.cache), os.WriteFile(s.lab.Path(lab.Kubeconfig), kubeconfig, 0o600),
		os.WriteFile(s.lab.Path(lab.SampleConfigFile), lab.SampleConfig, 0o600),
		os.Mkdir(s.lab.Path(lab.Bin), 0o755), os.Symlink(oc, s.lab.Path(lab.Bin+"/oc")), os.Symlink(oc, s.lab.Path(lab.Bin+"/kubectl")))
}

func (s *supervisor) installOpenShift(ctx context.Context) error {
	cp := s.controlPlane
	serving, err := cp.Serving.TLS()
	if err != nil {
		return err
	}
	return openshift.Install(ctx, openshift.Config{
		Client: kube.WritingAs(s.client, kube.ClusterVersionOperator), Cache: s.cache, CRDDir: s.settings.Tools.CRDs,
		CA: cp.CA.Cert, KubeletCA: cp.KubeletCA.Cert, Serving: serving, IPFamily: s.settings.IPFamily, Topology: s.settings.Topology,
		ClusterAPI: s.components.IsReal(component.ClusterAPI),
	})
}

func (s *supervisor) startPlatform(ctx context.Context) error {
	cp := s.controlPlane
	proxy, err := cp.Kubeconfig("system:kube-proxy")
	if err != nil {
		return err
	}
	s.rack = hardware.NewRack(ctx, hardware.Config{
		Tools: s.settings.Tools, Dir: s.lab.Path(lab.Hosts), Share: s.lab.Path(lab.Share), Cgroup: s.settings.Cgroup,
		ExternalCloud: s.platform.ExternalCloud(), ProxyKubeconfig: proxy, FirstBoot: s.firstBoot, IPFamily: s.settings.IPFamily,
	})
	here := provider.Site{
		Dir: s.lab.Path("platform"), InfraID: "lab-" + rand.String(5),
		Admin: cp.Admin, Hosts: s.rack, Faults: s.faults, CAFile: cp.CAFile(), IPFamily: s.settings.IPFamily, Topology: s.settings.Topology,
		ClusterAPI: s.components.IsReal(component.ClusterAPI),
	}
	if here.ServingCert, err = cp.Serving.TLS(); err != nil {
		return err
	}
	if err := os.Mkdir(here.Dir, 0o700); err != nil {
		return err
	}
	infra := openshift.Infrastructure(here.InfraID, here.Topology)
	if err := s.platform.Start(ctx, here, infra); err != nil {
		return err
	}
	s.cluster = &component.Cluster{
		Site: here, Rack: s.rack, ControlPlane: cp, Client: kube.WritingAs(s.client, kube.ClusterVersionOperator), Cache: s.cache,
		CRDs: s.settings.Tools.CRDs, Logs: s.lab.Path(lab.Logs), Share: s.lab.Path(lab.Share), Build: s.build,
		Platform: infra.Status.PlatformStatus.Type,
	}
	return kube.CreateWithStatus(ctx, kube.WritingAs(s.client, kube.Bootstrap), infra)
}

func (s *supervisor) startComponents(ctx context.Context) error {
	for _, c := range s.components.Components {
		if err := c.Start(ctx, s.cluster); err != nil {
			return fmt.Errorf("%s: %w", c.Name(), err)
		}
	}
	return nil
}
