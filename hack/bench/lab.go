package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/nodelife/nodelife/internal/result"
)

// beside returns the path of one of the programs that are built with this one.
func beside(program string) string {
	self, _ := os.Executable() // Without it the program is looked for on the PATH.
	return filepath.Join(filepath.Dir(self), program)
}

// usage is what a command printed and cost.
type usage struct {
	stdout []byte
	took   time.Duration
	// megabytes is the peak of its resident memory.
	megabytes float64
}

func (u usage) String() string { return fmt.Sprintf("%.2f s, %.0f MB", u.took.Seconds(), u.megabytes) }

// timed runs a command that must succeed.
func timed(ctx context.Context, program string, args ...string) (usage, error) {
	var stdout bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, os.Stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, stdout.Bytes()[max(0, stdout.Len()-4000):])
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return usage{stdout.Bytes(), time.Since(started), peak / 1e6}, nil
}

// lab is the name of a lab that is up.
type lab string

// onLab gives body a new lab.
func onLab(ctx context.Context, purpose string, up []string, body func(lab) error) (err error) {
	l := lab(fmt.Sprintf("bench-%d-%s", os.Getpid(), purpose))
	defer func() {
		_, downErr := l.do(context.WithoutCancel(ctx), "down")
		err = errors.Join(err, downErr)
	}()
	if _, err := l.do(ctx, append([]string{"up"}, up...)...); err != nil {
		return err
	}
	return body(l)
}

func (l lab) do(ctx context.Context, args ...string) (usage, error) {
	return timed(ctx, beside("nodelife-lab"), append([]string{"--name", string(l)}, args...)...)
}

// run has the suite pass on the lab, and returns its account of that.
func (l lab) run(ctx context.Context, args ...string) (*result.Run, error) {
	dir, err := os.MkdirTemp("", "nodelife-bench-")
	if err != nil {
		return nil, err
	}
	if _, err := l.do(ctx, append([]string{"exec", "--", "nodelife", "run", "--artifact-dir", dir}, args...)...); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return result.Load(dir)
}

// inside makes a measure that runs this program again, in the network of a new lab.
func inside(name string, up ...string) func(context.Context) ([]figure, error) {
	return func(ctx context.Context) (figures []figure, err error) {
		err = onLab(ctx, name, up, func(l lab) error {
			ran, err := l.do(ctx, "exec", "--", beside(filepath.Base(os.Args[0])), insideFlag, name)
			if err != nil {
				return err
			}
			return json.Unmarshal(ran.stdout, &figures)
		})
		return figures, err
	}
}
