package hardware

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// The kernel ends the first process of a namespace with these signals when it calls reboot(2).
const (
	// ExitReboot is also how an initrd asks for a reboot.
	ExitReboot   = 128 + int(syscall.SIGHUP)
	exitPowerOff = 128 + int(syscall.SIGINT)
)

// boot runs the operating system until it ends, and reports whether it asked for a reboot.
func (h *Host) boot(ctx context.Context, console io.Writer) (reboot bool, err error) {
	if err := h.loadDeployment(); err != nil {
		return false, fmt.Errorf("loading the deployment: %w", err)
	}
	cable, err := plug(h.Spec.Address, h.rack.config.IPFamily)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, cable.unplug()) }()

	// systemd writes its progress only to a terminal.
	screen, terminal, err := pty.Open()
	if err != nil {
		return false, fmt.Errorf("opening a terminal: %w", err)
	}
	defer terminal.Close()
	go func() {
		defer screen.Close()
		_, _ = io.Copy(console, screen) // ends with an error when the terminal closes
	}()

	spec, err := json.Marshal(h.containerSpec(cable.path(), terminal.Name()))
	if err != nil {
		return false, err
	}
	if err := os.WriteFile(h.path("config.json"), spec, 0o600); err != nil {
		return false, err
	}
	argv := h.runc("run", "--bundle", h.dir, h.Spec.ID)
	cmd := exec.CommandContext(context.WithoutCancel(ctx), argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = console, console
	if err := cmd.Start(); err != nil {
		return false, err
	}
	group := h.rack.config.Cgroup.Child(h.Spec.ID)
	running, ended := context.WithCancel(context.WithoutCancel(ctx))
	// Killing runc would leave the host running. It takes orders only once the container exists.
	defer context.AfterFunc(ctx, func() {
		wait.UntilWithContext(running, func(ctx context.Context) {
			_ = run(ctx, h.runc("kill", h.Spec.ID, "KILL"))
			group.Thaw()
		}, 200*time.Millisecond)
	})()
	h.running.Store(true)
	exit := cmd.Wait()
	h.running.Store(false)
	ended()

	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := kube.Await(cleanup, func(context.Context) error { return group.Remove() }); err != nil {
		return false, err
	}
	switch cmd.ProcessState.ExitCode() {
	case ExitReboot:
		return true, nil
	case exitPowerOff, 0:
		return false, nil
	default:
		return false, fmt.Errorf("runc: %w", exit)
	}
}

func (h *Host) runc(args ...string) []string {
	return append([]string{filepath.Join(h.rack.config.Tools.Usr, "bin/runc"), "--root", h.path("runc")}, args...)
}

func (h *Host) containerSpec(networkNamespace, console string) specs.Spec {
	config := h.rack.config
	tmpfs := func(path, mode string) specs.Mount {
		return specs.Mount{Destination: path, Type: "tmpfs", Source: "tmpfs", Options: []string{"nosuid", "mode=" + mode}}
	}
	bind := func(source, path, access string) specs.Mount {
		return specs.Mount{Destination: path, Type: "bind", Source: source, Options: []string{"bind", access}}
	}
	capabilities, usrLayers := hostCapabilities(), h.path("usr")+":"+config.Tools.Usr
	return specs.Spec{
		Version: "1.0.2",
		Root:    &specs.Root{Path: "disk"},
		Process: &specs.Process{
			Args: []string{"/usr/bin/bash", "/etc/lab/initrd.sh"},
			Env:  []string{"PATH=/usr/sbin:/usr/bin", "container=nodelife-lab", "TERM=dumb"},
			Cwd:  "/",
			Capabilities: &specs.LinuxCapabilities{
				Bounding: capabilities, Effective: capabilities, Permitted: capabilities,
			},
		},
		Mounts: []specs.Mount{
			{Destination: "/proc", Type: "proc", Source: "proc"},
			{Destination: "/sys", Type: "sysfs", Source: "sysfs", Options: []string{"ro"}},
			{Destination: "/sys/fs/cgroup", Type: "cgroup", Source: "cgroup", Options: []string{"rw"}},
			tmpfs("/dev", "755"), tmpfs("/dev/shm", "1777"), tmpfs("/run", "755"), tmpfs("/tmp", "1777"),
			{Destination: "/dev/pts", Type: "devpts", Source: "devpts", Options: []string{"newinstance", "ptmxmode=0666"}},
			bind(console, "/dev/console", "rw"),
			{Destination: "/usr", Type: "overlay", Source: "overlay", Options: []string{"ro", "lowerdir=" + usrLayers}},
			bind(config.Tools.Program("kubelet"), "/usr/bin/kubelet", "ro"),
			bind(config.Tools.Program("oc"), "/usr/bin/oc", "ro"),
			bind(config.Tools.Program("kube-proxy"), "/usr/libexec/runtime/kube-proxy", "ro"),
			bind(config.Tools.Program("coredns"), "/usr/libexec/runtime/coredns", "ro"),
			bind(config.Tools.Images, "/var/lib/images.tar", "ro"),
			tmpfs(filepath.Dir(provider.ShareDir), "755"),
			bind(config.Share, provider.ShareDir, "ro"),
		},
		Linux: &specs.Linux{
			CgroupsPath: config.Cgroup.Child(h.Spec.ID).Path,
			// A privileged pod asks for every device, which its host must then have.
			Resources: &specs.LinuxResources{Devices: []specs.LinuxDeviceCgroup{{Allow: true, Access: "rwm"}}},
			Namespaces: []specs.LinuxNamespace{
				{Type: specs.NetworkNamespace, Path: networkNamespace},
				{Type: specs.MountNamespace}, {Type: specs.PIDNamespace}, {Type: specs.UTSNamespace},
				{Type: specs.IPCNamespace}, {Type: specs.CgroupNamespace},
			},
		},
	}
}

// hostCapabilities are those that this process may pass on, less the ones that
// act on the shared kernel: its modules, clock, log and raw hardware.
func hostCapabilities() []string {
	var names []string
	for name, number := range map[string]uintptr{
		"CHOWN": unix.CAP_CHOWN, "DAC_OVERRIDE": unix.CAP_DAC_OVERRIDE, "DAC_READ_SEARCH": unix.CAP_DAC_READ_SEARCH,
		"FOWNER": unix.CAP_FOWNER, "FSETID": unix.CAP_FSETID, "KILL": unix.CAP_KILL, "SETGID": unix.CAP_SETGID,
		"SETUID": unix.CAP_SETUID, "SETPCAP": unix.CAP_SETPCAP, "SETFCAP": unix.CAP_SETFCAP, "MKNOD": unix.CAP_MKNOD,
		"NET_BIND_SERVICE": unix.CAP_NET_BIND_SERVICE, "NET_ADMIN": unix.CAP_NET_ADMIN, "NET_RAW": unix.CAP_NET_RAW,
		"IPC_LOCK": unix.CAP_IPC_LOCK, "IPC_OWNER": unix.CAP_IPC_OWNER, "AUDIT_WRITE": unix.CAP_AUDIT_WRITE,
		"SYS_CHROOT": unix.CAP_SYS_CHROOT, "SYS_PTRACE": unix.CAP_SYS_PTRACE, "SYS_ADMIN": unix.CAP_SYS_ADMIN,
		"SYS_BOOT": unix.CAP_SYS_BOOT, "SYS_NICE": unix.CAP_SYS_NICE, "SYS_RESOURCE": unix.CAP_SYS_RESOURCE,
		"BPF": unix.CAP_BPF,
	} {
		if held, err := unix.PrctlRetInt(unix.PR_CAPBSET_READ, number, 0, 0, 0); err == nil && held == 1 {
			names = append(names, "CAP_"+name)
		}
	}
	return names
}
