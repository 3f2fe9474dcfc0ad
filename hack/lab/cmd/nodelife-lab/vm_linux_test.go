package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/process"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

// boards have plain CPUs, which are emulated fastest.
var boards = map[string]struct{ machine, cpu, console string }{
	"amd64": {"q35", "qemu64", "ttyS0"},
	"arm64": {"virt", "cortex-a72", "ttyAMA0"},
}

// On a busy machine the kernel's check of its timer fails, and may end the boot. The last two spare the emulator some work.
const kernelArguments = "root=/dev/nvme0n1 rootwait rw init=/usr/lib/systemd/systemd systemd.unit=test.service quiet panic=-1 " +
	"no_timer_check mitigations=off cryptomgr.notests"

// vm is a QEMU guest with Debian's kernel and no network device. Its systemd and its commands are those of a lab's node.
type vm struct {
	*testing.T
	// dir is what hack/tools.sh vm has made.
	dir   string
	tools tools.Cache
}

func newVM(t *testing.T) vm {
	t.Helper()
	cache, findErr := tools.Find()
	dir, err := tools.Dir()
	if err == nil {
		dir, err = filepath.EvalSymlinks(filepath.Join(dir, "vm"))
	}
	if err != nil {
		err = fmt.Errorf("run hack/tools.sh vm: %w", err)
	}
	skipUnlessPossible(t, errors.Join(findErr, err))
	return vm{T: t, dir: dir, tools: cache}
}

// boot runs testdata/guest/lab/run.sh in the guest, where this program is /lab/test, and returns the console.
func (v vm) boot() string {
	v.Helper()
	board := boards[runtime.GOARCH]
	disk := v.makeDisk()
	ctx, cancel := context.WithTimeout(v.Context(), 30*time.Minute)
	defer cancel()
	// Always in software, so that every machine runs the same test. Inside another VM, KVM may open and then hang.
	cmd := exec.CommandContext(ctx, filepath.Join(v.dir, "bin/qemu"),
		"-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-accel", "tcg", "-machine", board.machine, "-cpu", board.cpu, "-m", "1024",
		"-drive", "if=none,id=disk,format=raw,cache=unsafe,file="+filepath.Base(disk), "-device", "nvme,serial=disk,drive=disk",
		"-kernel", filepath.Join(v.dir, "vmlinuz"),
		"-append", "console="+board.console+" "+kernelArguments)
	cmd.Dir = filepath.Dir(disk) // QEMU would split a whole path at its commas
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	var console strings.Builder
	cmd.Stdout = io.MultiWriter(&console, v.Output())
	cmd.Stderr = cmd.Stdout
	if err := cmd.Run(); err != nil {
		v.Fatalf("QEMU: %v", errors.Join(err, ctx.Err()))
	}
	v.Logf("QEMU took %s of CPU", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Second))
	return strings.ReplaceAll(console.String(), "\r", "")
}

func (v vm) makeDisk() string {
	v.Helper()
	root, disk := v.TempDir(), filepath.Join(v.TempDir(), "disk")
	// The container gets a root of its own, into which it mounts the guest's /usr.
	for _, dir := range []string{root, root + "/lab/container/root"} {
		for _, name := range []string{"dev", "proc", "run", "sys", "tmp", "var/lib"} {
			must(v.T, os.MkdirAll(filepath.Join(dir, name), 0o755))
		}
		for _, name := range []string{"bin", "sbin", "lib", "lib64"} {
			must(v.T, os.Symlink("usr/"+name, filepath.Join(dir, name)))
		}
	}
	must(v.T, process.CopyProgram("/proc/self/exe", root+"/lab/test"))
	for _, argv := range [][]string{
		{"cp", "-R", "testdata/guest/.", v.tools.Usr, root},
		{"cp", "-R", v.dir + "/guest/.", root},
		{"cp", v.tools.Images, root + guestImages},
		{v.dir + "/bin/mke2fs", "-q", "-t", "ext4", "-O", "^has_journal,^metadata_csum", "-d", root, disk, "2G"},
	} {
		if output, err := exec.CommandContext(v.Context(), argv[0], argv[1:]...).CombinedOutput(); err != nil {
			v.Fatalf("%s: %v: %s", strings.Join(argv, " "), err, output)
		}
	}
	return disk
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
