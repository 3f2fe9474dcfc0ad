package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

// Down removes the lab, or what a crash left of it. It does nothing if there is none.
func (l Lab) Down(ctx context.Context) error {
	unlock, err := l.lockLabs()
	if err != nil {
		return err
	}
	defer unlock()
	if err := l.remove(ctx); err != nil {
		return fmt.Errorf("removing lab %s: %w", l.Name, err)
	}
	return nil
}

func (l Lab) remove(ctx context.Context) error {
	settings, err := l.Settings()
	if errors.Is(err, fs.ErrNotExist) {
		// Only an empty directory goes: with no settings, what it holds is not a lab's.
		if err := os.Remove(l.Dir); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	// Settings that a full disk cut short are of a lab that never started.
	if err != nil && !errors.As(err, new(*json.SyntaxError)) {
		return err
	}
	pid, err := l.Supervisor()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	gone := func() error { return nil }
	if pid != 0 {
		process, err := unix.PidfdOpen(pid, 0)
		if err != nil {
			return fmt.Errorf("finding the supervisor: %w", err)
		}
		defer unix.Close(process)
		if err := unix.PidfdSendSignal(process, unix.SIGKILL, nil, 0); err != nil {
			return fmt.Errorf("killing the supervisor: %w", err)
		}
		// The first process of a namespace is the last to end.
		gone = func() error {
			if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, 0); n < 1 {
				return errors.New("the lab still has processes")
			}
			return nil
		}
	}
	err = kube.Await(ctx, func(context.Context) error {
		settings.Cgroup.Thaw()
		if err := gone(); err != nil {
			return err
		}
		return settings.Cgroup.Remove()
	})
	if err != nil {
		return err
	}
	// The settings go last, so that a removal that is interrupted can be run again.
	entries, err := os.ReadDir(l.Dir)
	for _, entry := range entries {
		if entry.Name() != settingsFile {
			err = errors.Join(err, os.RemoveAll(l.Path(entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(l.Dir)
}

// lockLabs keeps anyone else from creating or removing a lab beside this one.
func (l Lab) lockLabs() (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(l.Dir), 0o700); err != nil {
		return nil, err
	}
	labs, err := os.Open(filepath.Dir(l.Dir))
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(labs.Fd()), unix.LOCK_EX); err != nil {
		labs.Close()
		return nil, fmt.Errorf("locking %s: %w", labs.Name(), err)
	}
	return func() { labs.Close() }, nil
}
