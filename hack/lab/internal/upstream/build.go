package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	// Patches are built into the programs that they change. They come from [Store.Fit].
	Patches []Patch `json:"-"`
}

func (s Store) pin(p Program) fs.FS {
	return os.DirFS(filepath.Join(s.Pins, p.Pin))
}

// Name is the program's file name.
func (p Program) Name() string { return path.Base(strings.TrimSuffix(p.Package, "/v2")) }

func (p Program) own(reverts []Revert) []Revert {
	return slices.DeleteFunc(slices.Clone(reverts), func(r Revert) bool { return r.Program != p })
}

// Path says where the store keeps a program, with those of the reverts that concern it.
// Any change to the pin, the reverts or the patches' contents gives another path.
func (s Store) Path(p Program, reverts []Revert) (string, error) {
	sum, pin := sha256.New(), s.pin(p)
	fmt.Fprintf(sum, "%q %q", p, p.own(reverts))
	for _, patch := range s.PatchesIn(p) {
		fmt.Fprintf(sum, "%q", patch.Text)
	}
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
	if patches := s.PatchesIn(p); len(patches) > 0 {
		title += " with " + filesOf(patches)
	} else if len(p.own(reverts)) > 0 {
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
	return s.inTree(ctx, p, func(t *tree) error {
		if exists(target) {
			return nil // Another lab built it meanwhile.
		}
		if _, err := t.patch(ctx, s.PatchesIn(p)); err != nil {
			return err
		}
		if _, err := t.edit(ctx, reverts); err != nil {
			return err
		}
		built := filepath.Join(t.dir, "built")
		binary := filepath.Join(built, p.Name())
		if _, err := t.goCommand(ctx, "build", "-buildvcs=false", "-tags="+p.Tags, "-ldflags=-s -w", "-o", binary, p.Package); err != nil {
			return err
		}
		if p.keepsConfig() {
			if err := t.copyConfig(ctx, built); err != nil {
				return err
			}
		}
		return errors.Join(os.RemoveAll(filepath.Dir(target)), os.Rename(built, filepath.Dir(target)))
	})
}

// inTree calls use with a fresh copy of a program's pin.
func (s Store) inTree(ctx context.Context, p Program, use func(*tree) error) error {
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	// One name for every build, so that Go's cache serves the next one, which also clears what a killed one left.
	t := &tree{Program: p, dir: filepath.Join(s.Dir, ".work"), patched: map[string]bool{}}
	defer os.RemoveAll(t.dir)
	if err := errors.Join(os.RemoveAll(t.dir), os.CopyFS(t.pinDir(), s.pin(p))); err != nil {
		return err
	}
	return use(t)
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
