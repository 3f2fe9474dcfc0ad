package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// usage is what a command printed and cost.
type usage struct {
	Stdout []byte
	Took   time.Duration
	// Megabytes is the peak of its resident memory.
	Megabytes float64
}

func (u usage) String() string { return fmt.Sprintf("%.2f s, %.0f MB", u.Took.Seconds(), u.Megabytes) }

// timed runs a command that must succeed. Its memory is never counted as less than this process's peak.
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

const weighFlag = "--weigh"

// weighed calls [timed] in a new copy of this program, because a child inherits its parent's peak of memory.
func weighed(ctx context.Context, program string, args ...string) (cost usage, err error) {
	ran, err := timed(ctx, self(), append([]string{weighFlag, program}, args...)...)
	if err != nil {
		return cost, err
	}
	return cost, json.Unmarshal(ran.Stdout, &cost)
}
