package lab

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/nodelife/nodelife/hack/lab/internal/thread"
)

// Exec replaces the calling process with a command in the lab's network. The command
// keeps the process ID, so signals and the exit code need no passing on.
func (l Lab) Exec(ctx context.Context, argv []string) error {
	env, err := l.environment(ctx)
	if err != nil {
		return err
	}
	for _, variable := range env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			err = os.Setenv("PATH", path) // for LookPath
		}
	}
	path, lookErr := exec.LookPath(argv[0])
	if err := errors.Join(err, lookErr); err != nil {
		return err
	}
	return l.within(unix.CLONE_NEWNET, func() error { return syscall.Exec(path, argv, env) })
}

// StartOnHost starts a command as root on a node, with the caller's standard streams.
func (l Lab) StartOnHost(ctx context.Context, node string, terminal bool, argv []string) (*exec.Cmd, error) {
	var shell []string
	if err := l.call(ctx, "shell", url.Values{"node": {node}, "terminal": {fmt.Sprint(terminal)}}, &shell); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, shell[0], append(shell[1:], argv...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// runc passes a signal on to the command. Killed itself, it would leave the command running.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd, l.within(unix.CLONE_NEWNET|unix.CLONE_NEWNS|unix.CLONE_NEWPID, cmd.Start)
}

// within runs f on a thread that has joined some of the supervisor's namespaces.
func (l Lab) within(namespaces int, f func() error) error {
	pid, err := l.running()
	if err != nil {
		return err
	}
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return fmt.Errorf("finding the supervisor: %w", err)
	}
	defer unix.Close(process)
	return thread.Disposable(func() error {
		// A thread cannot join a mount namespace while it shares its root directory with other threads.
		if err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(process, namespaces)); err != nil {
			return fmt.Errorf("entering lab %s: %w", l.Name, err)
		}
		return f()
	})
}
