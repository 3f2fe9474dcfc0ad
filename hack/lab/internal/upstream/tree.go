package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// tree is the source of one build: a copy of the pin, and copies of the modules that are changed for it.
type tree struct {
	Program
	dir string
	// patched holds the files that a patch has changed.
	patched map[string]bool
}

func (t *tree) pinDir() string { return filepath.Join(t.dir, "pin") }

// path takes a path in the program's repository.
func (t *tree) path(file string) string { return filepath.Join(t.dir, "module", file) }

// copyModule copies a module to a directory of the program's repository, and points the pin at the copy. It does so once.
func (t *tree) copyModule(ctx context.Context, module, dir string) error {
	copied := t.path(dir)
	goMod := filepath.Join(copied, "go.mod")
	if exists(goMod) {
		return nil
	}
	if _, err := t.goCommand(ctx, "mod", "download", module); err != nil {
		return err
	}
	original, err := t.goCommand(ctx, "list", "-m", "-f={{.Dir}}", module)
	if err != nil {
		return err
	}
	if err := os.CopyFS(copied, os.DirFS(original)); err != nil {
		return err
	}
	if !exists(goMod) { // The project is older than Go's modules.
		if err := os.WriteFile(goMod, []byte("module "+module+"\n"), 0o644); err != nil {
			return err
		}
	}
	_, err = t.goCommand(ctx, "mod", "edit", "-replace="+module+"="+copied)
	return err
}

// copyConfig copies the manifests of the program's module into a directory.
func (t *tree) copyConfig(ctx context.Context, to string) error {
	module, err := t.goCommand(ctx, "list", "-m", "-f={{.Dir}}", t.Path)
	if err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(to, ConfigDir), os.DirFS(filepath.Join(module, ConfigDir)))
}

// copyFor copies the modules that hold some files of the repository.
// A module comes without its vendor directory, so each library that is wanted from there is put in its place.
func (t *tree) copyFor(ctx context.Context, files ...string) error {
	if err := t.copyModule(ctx, t.Path, "."); err != nil {
		return err
	}
	text, err := t.goCommand(ctx, "mod", "edit", "-json")
	if err != nil {
		return err
	}
	var pin struct{ Require []struct{ Path string } }
	if err := json.Unmarshal([]byte(text), &pin); err != nil {
		return fmt.Errorf("reading the pin's go.mod: %w", err)
	}
	for _, file := range files {
		var library string
		for _, required := range pin.Require {
			if strings.HasPrefix(file, "vendor/"+required.Path+"/") && len(required.Path) > len(library) {
				library = required.Path
			}
		}
		if library == "" {
			continue
		}
		if err := t.copyModule(ctx, library, "vendor/"+library); err != nil {
			return err
		}
	}
	return nil
}

// edit makes the lab's own edits, after any patches. It returns what a user should know of the fixes that it puts into a patched file.
func (t *tree) edit(ctx context.Context, reverts []Revert) (notes []string, _ error) {
	for _, r := range reverts {
		if err := t.copyFor(ctx, r.File); err != nil {
			return nil, err
		}
		source, err := os.ReadFile(t.path(r.File))
		if err != nil && !t.patched[r.File] {
			return nil, err
		}
		switch n := strings.Count(string(source), r.Fixed); {
		case n == 1:
		case !t.patched[r.File]:
			return nil, fmt.Errorf("%s of %s has %q %d times, not once: the revert does not fit the pinned version",
				r.File, t.Path, r.Fixed, n)
		case r.Fault == "":
			return nil, fmt.Errorf("a patch has changed the place in %s that a fault edits, which was %q", r.File, r.Fixed)
		default:
			notes = append(notes, fmt.Sprintf("a patch to %s displaces the lab's own fix for the fault %s", r.File, r.Fault))
			continue
		}
		if t.patched[r.File] && r.Fault != "" {
			notes = append(notes, fmt.Sprintf("%s also has a fix of the lab's own, which --fault %s takes out", r.File, r.Fault))
		}
		if err := os.WriteFile(t.path(r.File), []byte(strings.Replace(string(source), r.Fixed, r.Unfixed, 1)), 0o644); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

// inputs returns a test of whether the program is built from a file of the repository, or would be if the file existed.
func (t *tree) inputs(ctx context.Context) (func(file string) bool, error) {
	const format = "-f={{.Dir}}{{range .EmbedFiles}}\n{{$.Dir}}/{{.}}{{end}}"
	listed, err := t.goCommand(ctx, "list", "-e", "-deps", "-buildvcs=false", "-tags="+t.Tags, format, t.Package)
	paths := map[string]bool{}
	for path := range strings.SplitSeq(listed, "\n") {
		paths[path] = true
	}
	return func(file string) bool {
		compiled := strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go")
		return paths[t.path(file)] || (compiled && paths[filepath.Dir(t.path(file))])
	}, err
}

func (t *tree) goCommand(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = t.pinDir()
	// A static program runs on the nodes, and in a chroot. The caller's GOFLAGS may ask for a vendor directory.
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=readonly")
	out, err := output(cmd)
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

// output runs a command, and puts its standard error into the error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
