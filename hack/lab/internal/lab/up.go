package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/nodelife/nodelife/hack/lab/internal/cgroup"
	"github.com/nodelife/nodelife/hack/lab/internal/jitter"
	"github.com/nodelife/nodelife/hack/lab/internal/process"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

// Progress is a line that the supervisor sends to Up, on the file descriptor ProgressFD.
type Progress struct {
	Step    string
	Failure string
	Ready   bool
}

// ProgressFD follows the three standard descriptors.
const ProgressFD = 3

// Up starts the lab and returns once its cluster is healthy. If it fails it leaves nothing but a copy of the logs.
func (l Lab) Up(ctx context.Context, options Options, step func(string)) error {
	settings := Settings{Options: options}
	var err error
	if settings.Tools, err = tools.Find(); err != nil {
		return err
	}
	// Labs of one name may exist under different directories.
	if settings.Cgroup, err = cgroup.New(ctx, fmt.Sprintf("nodelife-%s-%08x", l.Name, crc32.ChecksumIEEE([]byte(l.Dir)))); err != nil {
		return err
	}
	if warning := inotifyWarning(); warning != "" {
		step(warning)
	}
	if err := settings.fitPatches(ctx, step); err != nil {
		return err
	}
	if err := settings.buildForUp(ctx, step); err != nil {
		return err
	}
	progress, err := l.start(ctx, settings)
	if err != nil {
		return err
	}
	defer progress.Close()
	defer context.AfterFunc(ctx, func() { progress.Close() })()
	if err = follow(progress, step); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if kept, keepErr := l.keepLogs(); keepErr == nil {
		err = fmt.Errorf("%w\nthe logs are in %s", err, kept)
	}
	return errors.Join(fmt.Errorf("lab %s did not come up: %w", l.Name, err), l.Down(context.WithoutCancel(ctx)))
}

// inotifyWarning names the one limit of a stock kernel that a few labs exceed, which shows
// only as kubelets that fail with "too many open files".
func inotifyWarning() string {
	const enough = 512
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_instances")
	if limit, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && limit < enough {
		return fmt.Sprintf("warning: several labs, or a large one, need sysctl fs.inotify.max_user_instances=%d; it is %d", enough, limit)
	}
	return ""
}

// start makes the lab's directory and its supervisor, and returns the supervisor's progress.
func (l Lab) start(ctx context.Context, settings Settings) (_ *os.File, err error) {
	unlock, err := l.lockLabs()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if pid, err := l.Supervisor(); err != nil {
		return nil, err
	} else if pid != 0 {
		return nil, fmt.Errorf("lab %s is already up: use another --name, or run nodelife-lab down --name %[1]s", l.Name)
	}
	if err := l.remove(ctx); err != nil {
		return nil, fmt.Errorf("clearing what an earlier lab left: %w", err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("starting lab %s: %w", l.Name, err), l.remove(context.WithoutCancel(ctx)))
		}
	}()
	if err := l.populate(settings); err != nil {
		return nil, err
	}
	log, err := os.Create(l.Path(supervisorLog))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	progress, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reporter.Close()
	cmd := exec.CommandContext(context.WithoutCancel(ctx), l.Path(program), "internal", "supervise", "--name", l.Name)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = "/", log, log, []*os.File{reporter}
	cmd.Env = []string{
		"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + l.Dir, "NODELIFE_LAB_DIR=" + filepath.Dir(l.Dir),
		"AWS_EC2_METADATA_DISABLED=true", "ETCD_UNSUPPORTED_ARCH=arm64",
		// As on the hosts: several labs share few cores, and have memory to spare.
		"GOMAXPROCS=1", "GOGC=400",
	}
	// Go makes every mount private when it unshares, so none of the lab's reaches the machine.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid: true, Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNET, Unshareflags: unix.CLONE_NEWNS,
	}
	if settings.Tethered {
		cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	}
	if err := cmd.Start(); err != nil {
		progress.Close()
		return nil, fmt.Errorf("%w (the lab needs root with CAP_SYS_ADMIN and CAP_NET_ADMIN; a container must be privileged)", err)
	}
	go func() { _ = cmd.Wait() }() // the caller sees the supervisor end when its progress ends
	// The supervisor's first line says that it has claimed the lab. Only then may another Up look at the lab.
	_, _ = progress.Read(make([]byte, 1))
	return progress, nil
}

func (l Lab) populate(settings Settings) error {
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	err = errors.Join(os.Mkdir(l.Dir, 0o700), os.WriteFile(l.Path(settingsFile), data, 0o600),
		os.Mkdir(l.Path(Logs), 0o700), os.Mkdir(l.Path(Share), 0o755))
	if err == nil && settings.Jitter != 0 {
		err = jitter.Seed(l.Path(Share), settings.Jitter)
	}
	if err != nil {
		return err
	}
	// Pods run this program too, and must go on getting this build of it.
	return process.CopyProgram("/proc/self/exe", l.Path(program))
}

func follow(progress io.Reader, step func(string)) error {
	for decoder := json.NewDecoder(progress); ; {
		var line Progress
		switch err := decoder.Decode(&line); {
		case err != nil:
			return errors.New("its supervisor ended")
		case line.Failure != "":
			return errors.New(line.Failure)
		case line.Ready:
			return nil
		}
		step(line.Step)
	}
}

// keepLogs copies the programs' logs, and the hosts' consoles and journals, out of the lab.
func (l Lab) keepLogs() (string, error) {
	kept, err := os.MkdirTemp("", "nodelife-lab-"+l.Name+"-")
	if err != nil {
		return "", err
	}
	hosts, _ := fs.Glob(os.DirFS(l.Dir), Hosts+"/*") // the pattern is valid
	for _, host := range hosts {
		to := filepath.Join(kept, strings.ReplaceAll(host, "/", "-"))
		// A host that never booted has neither a console nor a journal.
		_ = os.CopyFS(to+"-journal", os.DirFS(l.Path(host+"/disk/var/log/journal")))
		_ = os.Rename(l.Path(host+"/console.log"), l.Path(Logs+"/"+filepath.Base(to)+"-console.log"))
	}
	return kept, os.CopyFS(kept, os.DirFS(l.Path(Logs)))
}
