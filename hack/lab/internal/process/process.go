// Package process keeps the lab's programs running, as a kubelet would static pods.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"k8s.io/klog/v2"
)

// Process is a program that is started again whenever it ends.
type Process struct {
	Path string
	Args []string
	// Env is added to the lab's own.
	Env []string
	// Root, if set, is the directory that the program sees as /, and that Path is in.
	Root string
	Log  string

	mu   sync.Mutex
	stop func()
}

// Start runs the program until ctx ends. If it is running, it is killed first.
func (p *Process) Start(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		p.stop()
	}
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("opening a log: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	p.stop = func() {
		cancel()
		running.Wait()
	}
	running.Go(func() {
		defer log.Close()
		for {
			cmd := exec.CommandContext(ctx, p.Path, p.Args...)
			cmd.Stdout, cmd.Stderr, cmd.Env = log, log, append(os.Environ(), p.Env...)
			cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: p.Root}
			err := cmd.Run()
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				klog.ErrorS(err, "Restarting a program that ended", "program", p.Path, "log", p.Log)
			}
		}
	})
	return nil
}

// Stop kills the program until it is started again.
func (p *Process) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
}

// Restart kills the program and starts it again after a pause.
func (p *Process) Restart(ctx context.Context, pause time.Duration) error {
	p.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return p.Start(ctx)
	}
}
