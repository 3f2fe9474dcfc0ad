package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"k8s.io/klog/v2"
)

// process keeps a program running, as a kubelet would a static pod.
type process struct {
	path string
	args []string
	log  string

	mu   sync.Mutex
	stop func()
}

func (p *process) start(ctx context.Context) error {
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("opening a log: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	p.stop = func() { cancel(); running.Wait() }
	running.Go(func() {
		defer log.Close()
		for {
			cmd := exec.CommandContext(ctx, p.path, p.args...)
			cmd.Stdout, cmd.Stderr = log, log
			err := cmd.Run()
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				klog.ErrorS(err, "Restarting a program that ended", "program", p.path, "log", p.log)
			}
		}
	})
	return nil
}

// restart kills the program and starts it again after a pause.
func (p *process) restart(ctx context.Context, pause time.Duration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return p.start(ctx)
	}
}
