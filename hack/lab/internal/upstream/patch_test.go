package upstream

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func diffOf(file, hunk string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n%s", file, hunk)
}

func greeting(from, to string) string {
	const hunk = "@@ -1,3 +1,3 @@\n package main\n \n-func main() { print(%s) }\n+func main() { print(%s) }\n"
	return diffOf("cmd/greet/main.go", fmt.Sprintf(hunk, from, to))
}

func misfit(file string) string { return diffOf(file, "@@ -1 +1 @@\n-old\n+new\n") }

func mail(diff string) string {
	const head = "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Greet\n\n---\n"
	return head + diff + "-- \n2.39.5\n\n"
}

var (
	patchedGreeting = greeting(`"fixed"`, `"patched"`)
	absentTest      = misfit("cmd/greet/main_test.go")
)

// runPatched does what up does with some patches, and runs the program. said is all that the user was told.
func runPatched(t *testing.T, store Store, reverts []Revert, texts ...string) (printed, said string, err error) {
	t.Helper()
	for _, text := range texts {
		file := filepath.Join(t.TempDir(), "my.patch")
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		patch, err := ReadPatch(greeter.Path, file)
		if err != nil {
			return "", "", err
		}
		store.Patches = append(store.Patches, patch)
	}
	say := func(line string) { said += line + "\n" }
	if store.Patches, err = store.Fit(t.Context(), []Program{greeter}, reverts, say); err != nil {
		return "", said, err
	}
	if err := store.Build(t.Context(), greeter, reverts, say); err != nil {
		return "", said, err
	}
	path, err := store.Path(greeter, reverts)
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), path).CombinedOutput()
	return string(out), said, err
}

func TestAPatchIsBuiltIn(t *testing.T) {
	store, _ := newStore(t)
	// The cache may lie in somebody's repository.
	if out, err := exec.CommandContext(t.Context(), "git", "init", filepath.Dir(store.Dir)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	shown := "commit 0123\n\n    Greet\n\n" + patchedGreeting + absentTest
	vendored := diffOf("vendor/example.invalid/library/name/name.go",
		"@@ -1 +1,2 @@\n package name\n+func init() { print(\"library \") }\n")
	for _, c := range []struct {
		name         string
		patches      []string
		prints, says string
	}{
		{"git diff", []string{patchedGreeting}, "patched", "my.patch changes greet"},
		{"git show with a test", []string{shown}, "patched", "them: cmd/greet/main_test.go"},
		{"a series", []string{mail(patchedGreeting) + mail(greeting(`"patched"`, `"twice"`))}, "twice", ""},
		{"two files", []string{patchedGreeting, greeting(`"patched"`, `"twice"`)}, "twice", ""},
		{"no prefix", []string{strings.NewReplacer(" a/", " ", " b/", " ").Replace(patchedGreeting)}, "patched", ""},
		{"vendor", []string{vendored + misfit("vendor/modules.txt")}, "library fixed", "them: vendor/modules.txt"},
	} {
		printed, said, err := runPatched(t, store, nil, c.patches...)
		if err != nil || printed != c.prints || !strings.Contains(said, c.says) {
			t.Errorf("%s: printed %q, and said %q: %v", c.name, printed, said, err)
		}
	}
}

func TestAPatchAsPeopleSaveItIsTheSameBuild(t *testing.T) {
	store, _ := newStore(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(patchedGreeting)
	if err != nil {
		t.Fatal(err)
	}
	for i, text := range []string{
		patchedGreeting, utf16, "\ufeff" + strings.ReplaceAll(patchedGreeting, "\n", "\r\n"),
		strings.TrimSpace(patchedGreeting), "\x1b[1m" + strings.ReplaceAll(patchedGreeting, "\n", "\x1b[m\n"),
	} {
		printed, said, err := runPatched(t, store, nil, text)
		if built := strings.Contains(said, "building"); err != nil || printed != "patched" || built != (i == 0) {
			t.Errorf("%q: printed %q, and said %q: %v", text, printed, said, err)
		}
	}
}

func TestABadPatchIsRefused(t *testing.T) {
	store, _ := newStore(t)
	for says, text := range map[string]string{
		"has no unified diff": "commit 0123\nMerge: 45 67\n",
		"larger than 8 MiB":   patchedGreeting + strings.Repeat("\n", 8<<20),
		"cannot read it":      diffOf("cmd/greet/main.go", "@@ -1,3 +1,3 @@\n package main\n"),
		"does not apply to cmd/greet/main.go of example.invalid/greeter v1.0.0": greeting(`"other"`, `"patched"`),
		"does not apply to cmd/greet/newer.go":                                  patchedGreeting + misfit("cmd/greet/newer.go"),
		"already as the patch would leave it":                                   greeting(`"unfixed"`, `"fixed"`),
		"no program of example.invalid/greeter from cmd/greet/main_test.go":     absentTest,
		"no program of example.invalid/greeter from cmd/other/main.go":          strings.ReplaceAll(patchedGreeting, "/greet/", "/other/"),
		"undefined: typo": greeting(`"fixed"`, "typo"),
	} {
		if _, _, err := runPatched(t, store, nil, text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestAPatchMeetsTheLabsOwnEdits(t *testing.T) {
	store, _ := newStore(t)
	const file = "cmd/greet/main.go"
	for _, c := range []struct {
		edit         Revert
		prints, says string
	}{
		{Revert{greeter, file, "print(", `print("backported ", `, "bug"}, "backported patched", "which --fault bug takes out"},
		{Revert{greeter, file, `"fixed"`, `"backported"`, "bug"}, "patched", "displaces the lab's own fix for the fault bug"},
		{Revert{greeter, file, `"fixed"`, `"unfixed"`, ""}, "", "a patch has changed the place in " + file + " that a fault edits"},
	} {
		printed, said, err := runPatched(t, store, []Revert{c.edit}, patchedGreeting)
		if printed != c.prints || !strings.Contains(cmp.Or(said, fmt.Sprint(err)), c.says) {
			t.Errorf("%q: printed %q, and said %q: %v", c.edit, printed, said, err)
		}
	}
}
