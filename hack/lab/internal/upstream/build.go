package upstream

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Store builds programs once, and keeps them.
type Store struct {
	// Pins is a copy of hack/lab/real.
	Pins string
	Dir  string
}

// Name is the program's file name.
func (p Program) Name() string { return path.Base(p.Package) }

func (p Program) own(reverts []Revert) []Revert {
	return slices.DeleteFunc(slices.Clone(reverts), func(r Revert) bool { return r.Program != p })
}

// Path says where the store keeps a program, with those of the reverts that concern it.
// Any change to the pin or to the reverts gives another path.
func (s Store) Path(p Program, reverts []Revert) (string, error) {
	sum, pin := sha256.New(), os.DirFS(filepath.Join(s.Pins, p.Pin))
	fmt.Fprintf(sum, "%q %q", p, p.own(reverts))
	err := fs.WalkDir(pin, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(pin, name)
		fmt.Fprintf(sum, "%q %q", name, content)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("reading the pin of %s in %s: %w", p.Name(), s.Pins, err)
	}
	return filepath.Join(s.Dir, fmt.Sprintf("%s-%x", p.Name(), sum.Sum(nil)[:6]), p.Name()), nil
}

// Build builds a program unless the store has it, and says so first. It needs Go, and a module proxy the first time.
func (s Store) Build(ctx context.Context, p Program, reverts []Revert, say func(string)) error {
	target, err := s.Path(p, reverts)
	if err != nil || exists(target) {
		return err
	}
	title := p.Name()
	if len(p.own(reverts)) > 0 {
		title += " with a fix taken out or put in"
	}
	say("building " + title + ", which takes minutes the first time")
	if err := s.build(ctx, p, p.own(reverts), target); err != nil {
		return fmt.Errorf("building %s: %w", title, err)
	}
	return nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func (s Store) build(ctx context.Context, p Program, reverts []Revert, target string) error {
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if exists(target) {
		return nil // Another lab built it meanwhile.
	}
	// One name for every build, so that the next one clears what a killed one left.
	work := filepath.Join(s.Dir, ".work")
	pin, built := filepath.Join(work, "pin"), filepath.Join(work, "built")
	defer os.RemoveAll(work)
	if err := errors.Join(os.RemoveAll(work), os.CopyFS(pin, os.DirFS(filepath.Join(s.Pins, p.Pin)))); err != nil {
		return err
	}
	if len(reverts) > 0 {
		if err := revert(ctx, pin, filepath.Join(work, "module"), p.Module, reverts); err != nil {
			return err
		}
	}
	binary := filepath.Join(built, p.Name())
	if _, err := goCommand(ctx, pin, "build", "-buildvcs=false", "-tags="+p.Tags, "-ldflags=-s -w", "-o", binary, p.Package); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(filepath.Dir(target)), os.Rename(built, filepath.Dir(target)))
}

// lock lets one build run at a time, so that labs that start together compile their common packages once.
func (s Store) lock(ctx context.Context) (*os.File, error) {
	if err := os.MkdirAll(s.Dir, 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(s.Dir, ".lock"))
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextCancel(ctx, time.Second/4, true, func(context.Context) (bool, error) {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("waiting for another build: %w", err), file.Close())
	}
	return file, nil
}

// revert copies a module, edits the copy, and points the pin at it.
func revert(ctx context.Context, pin, copied string, module Module, reverts []Revert) error {
	if _, err := goCommand(ctx, pin, "mod", "download", module.Path); err != nil {
		return err
	}
	original, err := goCommand(ctx, pin, "list", "-m", "-f={{.Dir}}", module.Path)
	if err != nil {
		return err
	}
	if err := os.CopyFS(copied, os.DirFS(original)); err != nil {
		return err
	}
	for _, r := range reverts {
		file := filepath.Join(copied, r.File)
		source, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if n := strings.Count(string(source), r.Fixed); n != 1 {
			return fmt.Errorf("%s of %s has %q %d times, not once: the revert does not fit the pinned version",
				r.File, module.Path, r.Fixed, n)
		}
		if err := os.WriteFile(file, []byte(strings.Replace(string(source), r.Fixed, r.Unfixed, 1)), 0o644); err != nil {
			return err
		}
	}
	_, err = goCommand(ctx, pin, "mod", "edit", "-replace="+module.Path+"="+copied)
	return err
}

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	// A static program runs on the nodes, and in a chroot. The caller's GOFLAGS may ask for a vendor directory.
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=readonly")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
