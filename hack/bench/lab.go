package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/nodelife/nodelife/framework/result"
)

// self returns this program's path.
func self() string {
	path, err := os.Executable()
	if err != nil {
		return os.Args[0]
	}
	return path
}

// beside returns the path of one of the programs that are built with this one.
func beside(program string) string { return filepath.Join(filepath.Dir(self()), program) }

// lab is the name of a lab that is up.
type lab string

// onLab brings up a new lab, and calls body with it.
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

// run runs the suite on the lab, and returns the result. It fails unless the suite passes.
func (l lab) run(ctx context.Context, args ...string) (*result.Run, error) {
	return l.runTo(ctx, result.ExitPassed, args...)
}

// runTo is like run, and expects the given exit code.
func (l lab) runTo(ctx context.Context, exit int, args ...string) (*result.Run, error) {
	command := []string{beside("nodelife-lab"), "--name", string(l), "exec", "--", "nodelife", "run"}
	return runSuite(ctx, exit, slices.Concat(command, args)...)
}

// runSuite runs a command that starts with nodelife run. If the exit code is not the given one, the reports are kept.
func runSuite(ctx context.Context, exit int, command ...string) (*result.Run, error) {
	dir, err := os.MkdirTemp("", "nodelife-bench-")
	if err != nil {
		return nil, err
	}
	_, ranErr := timed(ctx, command[0], append(command[1:], "--artifact-dir", dir)...)
	run, err := result.Load(dir)
	if err != nil || run.ExitCode() != exit {
		return nil, errors.Join(fmt.Errorf("the suite did not exit %d; see %s", exit, dir), ranErr, err)
	}
	return run, os.RemoveAll(dir)
}

// inside makes a measure that runs this program again, in the network of a new lab.
func inside(name string, up ...string) func(context.Context) ([]figure, error) {
	return func(ctx context.Context) (figures []figure, err error) {
		err = onLab(ctx, name, up, func(l lab) error {
			ran, err := l.do(ctx, "exec", "--", self(), insideFlag, name)
			if err != nil {
				return err
			}
			return json.Unmarshal(ran.Stdout, &figures)
		})
		return figures, err
	}
}
