package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// mostPatchMiB leaves room for a commit that updates a few vendored libraries.
const mostPatchMiB = 8

// Patch is somebody's own change to the repository of a module, as git diff, git show or git format-patch prints it.
type Patch struct {
	Module string
	// File is where it came from, for messages. Text is bytes, which JSON would not keep in a string.
	File string
	Text []byte
	// Programs names those of the lab's programs that it changes.
	Programs []string
}

var (
	colour     = regexp.MustCompile("\x1b\\[[0-9;]*m")
	fileHeader = regexp.MustCompile(`(?m)^diff --git (\S+) (\S+)$`)
	hunkHeader = regexp.MustCompile(`(?m)^@@ -\d`)
)

// ReadPatch reads a patch, and undoes what an editor, a terminal or a Windows shell may have done to it.
func ReadPatch(module, file string) (Patch, error) {
	opened, err := os.Open(file)
	if err != nil {
		return Patch{}, err
	}
	defer opened.Close()
	decoded := transform.NewReader(opened, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, mostPatchMiB<<20+1))
	if err != nil {
		return Patch{}, fmt.Errorf("reading %s: %w", file, err)
	}
	if len(data) > mostPatchMiB<<20 {
		return Patch{}, fmt.Errorf("%s is larger than %d MiB", file, mostPatchMiB)
	}
	text := strings.ReplaceAll(colour.ReplaceAllString(string(data), ""), "\r\n", "\n")
	if !hunkHeader.MatchString(text) {
		return Patch{}, fmt.Errorf("%s has no unified diff (git show prints none for a merge: use git diff MERGE^ MERGE)", file)
	}
	return Patch{Module: module, File: file, Text: []byte(strings.TrimSuffix(text, "\n") + "\n")}, nil
}

// PatchesIn returns the patches that a program is built with. One patch may rest on another, so that is all of its module's or none.
func (s Store) PatchesIn(p Program) []Patch {
	patches := s.patchesTo(p.Path)
	if !slices.ContainsFunc(patches, func(patch Patch) bool { return slices.Contains(patch.Programs, p.Name()) }) {
		return nil
	}
	return patches
}

func (s Store) patchesTo(module string) []Patch {
	return slices.DeleteFunc(slices.Clone(s.Patches), func(patch Patch) bool { return patch.Module != module })
}

func filesOf(patches []Patch) string {
	var files []string
	for _, patch := range patches {
		files = append(files, patch.File)
	}
	return strings.Join(files, " and ")
}

// outcome is what became of one file of a patch. The error says why it was not changed.
type outcome struct {
	file string
	err  error
}

// patch applies each file of each patch that applies. Files are taken singly,
// as a commit's tests and documents seldom fit another version, and are not built.
func (t *tree) patch(ctx context.Context, patches []Patch) ([][]outcome, error) {
	outcomes := make([][]outcome, len(patches))
	for i, patch := range patches {
		files, err := t.filesIn(ctx, patch)
		if err == nil {
			err = t.copyFor(ctx, files...)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", patch.File, err)
		}
		for _, file := range files {
			err := t.patchFile(ctx, patch, file)
			t.patched[file] = t.patched[file] || err == nil
			outcomes[i] = append(outcomes[i], outcome{file, err})
		}
	}
	return outcomes, context.Cause(ctx)
}

func (t *tree) filesIn(ctx context.Context, patch Patch) (files []string, _ error) {
	if err := t.copyFor(ctx); err != nil {
		return nil, err
	}
	counts, err := t.gitApply(ctx, patch, "--numstat", "-z")
	if err != nil {
		return nil, fmt.Errorf("git apply cannot read it: %w", err)
	}
	for line := range strings.SplitSeq(counts, "\x00") {
		// A series of commits may change a file more than once.
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 && !slices.Contains(files, fields[2]) {
			files = append(files, fields[2])
		}
	}
	return files, nil
}

var (
	errChangedAlready = errors.New("the pinned version is already as the patch would leave it: " +
		"git show -R COMMIT takes out a fix that it has, and --fault one that the lab builds in")
	wildcards = regexp.MustCompile(`[\\*?\[]`)
)

func (t *tree) patchFile(ctx context.Context, patch Patch, file string) error {
	only := "--include=" + wildcards.ReplaceAllString(file, `\$0`)
	// The context must match exactly. With less, a hunk may land in a function that only looks alike.
	_, err := t.gitApply(ctx, patch, only)
	if err == nil {
		return nil
	}
	if _, reverseErr := t.gitApply(ctx, patch, only, "--reverse", "--check"); reverseErr == nil {
		return errChangedAlready
	}
	return fmt.Errorf("git apply: %w", err)
}

func (t *tree) gitApply(ctx context.Context, patch Patch, args ...string) (string, error) {
	if names := fileHeader.FindSubmatch(patch.Text); names != nil && string(names[1]) == string(names[2]) {
		args = append(args, "-p0") // It was made with diff.noprefix.
	}
	cmd := exec.CommandContext(ctx, "git", append([]string{"apply", "--whitespace=nowarn"}, args...)...)
	cmd.Dir, cmd.Stdin = t.path("."), strings.NewReader(string(patch.Text))
	// Inside a repository, such as one that holds the cache, git would pass over every file and report success.
	cmd.Env = []string{"GIT_CEILING_DIRECTORIES=" + t.dir, "GIT_CONFIG_NOSYSTEM=1"}
	return output(cmd)
}
