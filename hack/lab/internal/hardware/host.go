package hardware

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/klog/v2"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/jitter"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const consoleFile = "console.log"

// Host is one machine.
type Host struct {
	Spec provider.HostSpec

	rack *Rack
	dir  string
	// imaged is true once the disk has the operating system; running, while that or its initrd runs.
	imaged, running atomic.Bool

	mu        sync.Mutex
	destroyed bool
	cut       context.CancelFunc
	// off is closed when the host has stopped, and nil before it first starts.
	off chan struct{}
}

// Pool is the machine config pool whose config the host's user data asks for, if any.
func (h *Host) Pool() string {
	stub, err := ignition.Parse(h.Spec.UserData)
	if err != nil || len(stub.Ignition.Config.Merge) == 0 {
		return ""
	}
	return path.Base(stub.Ignition.Config.Merge[0].Source)
}

// Installed reports whether the host has an operating system on its disk, which Ignition has configured.
func (h *Host) Installed() bool {
	if !h.imaged.Load() {
		return false
	}
	_, err := os.Stat(h.path("disk/" + userDataFile))
	return err != nil
}

// Booted reports whether that operating system is running.
func (h *Host) Booted() bool { return h.running.Load() && h.Installed() }

// Disk opens the root directory of an installed host.
func (h *Host) Disk() (*os.Root, error) { return os.OpenRoot(h.path("disk")) }

// Shell returns the start of a command line that runs the rest as root on the host.
// It works only in the lab's mount and process namespaces.
func (h *Host) Shell(terminal bool) []string {
	return h.runc("exec", fmt.Sprint("--tty=", terminal), h.Spec.ID)
}

// Run runs a command as root on the host.
func (h *Host) Run(ctx context.Context, command ...string) error {
	if err := run(ctx, append(h.Shell(false), command...)); err != nil {
		return fmt.Errorf("on %s, %s: %w", h.Spec.Hostname, strings.Join(command, " "), err)
	}
	return nil
}

func run(ctx context.Context, argv []string) error {
	if output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}
	return nil
}

func (h *Host) powerOn() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.destroyed {
		return fmt.Errorf("no host %s", h.Spec.ID)
	}
	if h.off != nil {
		select {
		case <-h.off:
		default:
			return nil
		}
	}
	console, err := os.OpenFile(h.path(consoleFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("opening the console of %s: %w", h.Spec.ID, err)
	}
	ctx, cut := context.WithCancel(h.rack.lifetime)
	off := make(chan struct{})
	h.cut, h.off = cut, off
	go func() {
		defer close(off)
		defer console.Close()
		defer cut()
		if err := h.run(ctx, console); err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "A host failed to boot", "host", h.Spec.ID)
			fmt.Fprintf(console, "%v\nEntering emergency mode.\n", err)
			<-ctx.Done()
		}
	}()
	return nil
}

// run boots the host again and again, until it shuts itself down or ctx ends.
func (h *Host) run(ctx context.Context, console io.Writer) error {
	for {
		fmt.Fprintln(console, "Booting from Hard Disk...")
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(jitter.Add(time.Duration(h.rack.bootDelay.Load()))):
		}
		if !h.Installed() {
			h.imaged.Store(false)
			if err := h.writeImage(ctx); err != nil {
				return fmt.Errorf("writing the disk: %w", err)
			}
		}
		if reboot, err := h.boot(ctx, console); err != nil || !reboot {
			return err
		}
	}
}

func (h *Host) powerOff() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.off != nil {
		h.cut()
		<-h.off
	}
}

func (h *Host) destroy() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.destroyed {
		return nil
	}
	if h.off != nil {
		h.cut()
		<-h.off
	}
	h.imaged.Store(false)
	err := errors.Join(h.rack.config.Cgroup.Child(h.Spec.ID).Remove(), os.RemoveAll(h.dir))
	h.destroyed = err == nil
	return err
}

func (h *Host) path(name string) string { return filepath.Join(h.dir, name) }
