package mcd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// Run is the daemon's process, in a pod that has its host's root at /rootfs.
func Run(ctx context.Context) error {
	name := os.Getenv("NODE_NAME")
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	// The pod's files are out of reach after the chroot.
	if err := rest.LoadTLSFiles(config); err != nil {
		return err
	}
	config.BearerTokenFile, config.CAFile = "", ""
	if err := errors.Join(syscall.Chroot("/rootfs"), os.Chdir("/")); err != nil {
		return fmt.Errorf("entering the host's root: %w", err)
	}
	kubelet, err := clientcmd.BuildConfigFromFlags("", "/var/lib/kubelet/kubeconfig")
	if err != nil {
		return err
	}
	writer, err := kube.NewClient(kube.As(kubelet, kube.MachineConfigDaemon))
	if err != nil {
		return err
	}
	informers, err := cache.New(config, cache.Options{Scheme: kube.Scheme(), ByObject: map[client.Object]cache.ByObject{
		&corev1.Node{}: {Field: fields.OneTermEqualSelector("metadata.name", name)},
	}})
	if err != nil {
		return err
	}
	if err := kube.StartCache(ctx, informers); err != nil {
		return err
	}
	if _, err := informers.GetInformer(ctx, &mcfgv1.MachineConfig{}); err != nil {
		return err
	}
	disk, err := os.OpenRoot("/")
	if err != nil {
		return err
	}
	defer disk.Close()
	d := &daemon{
		name: name, reader: informers, writer: writer, disk: disk, faults: fault.In(provider.ShareDir),
		drainPoll: 10 * time.Second, reboot: reboot, run: run,
	}
	err = kube.Loop{
		Name: "machine-config-daemon", Watch: []client.Object{&corev1.Node{}}, Sync: d.sync,
		Delay: time.Second, MinBackoff: time.Second, MaxBackoff: time.Minute,
	}.Start(ctx, informers)
	if err == nil {
		d.monitorDrift(ctx)
	}
	return err
}

func run(ctx context.Context, command string, args ...string) error {
	if output, err := exec.CommandContext(ctx, command, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", bytes.TrimSpace(output), err)
	}
	return nil
}

// reboot returns only if the host does not go down.
func reboot(ctx context.Context) error {
	if err := run(ctx, "systemd-run", "--unit=machine-config-daemon-reboot", "systemctl", "reboot"); err != nil {
		return fmt.Errorf("reboot command failed: %w", err)
	}
	<-ctx.Done()
	return ctx.Err()
}
