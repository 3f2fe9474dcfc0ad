package ci

import (
	"os/exec"
	"strings"
	"testing"
)

// copyOfCheckout makes a repository of the checkout's files, with all of them committed.
func copyOfCheckout(t *testing.T) string {
	dir := t.TempDir()
	run(t, nil, "bash", "-c", `set -euo pipefail
		tar -C .. --exclude=./.git --exclude=./bin --exclude=./dist --exclude=nodelife-artifacts -cf - . | tar -C "$0" --no-same-owner -xf -
		cd "$0"
		export GIT_CONFIG_GLOBAL=/dev/null
		git init --quiet
		git add --all
		git -c user.name=test -c user.email=test@example.com commit --quiet --message=copy`, dir)
	return dir
}

func TestAMovedRepositoryKeepsItsImportsAndItsVersionStamp(t *testing.T) {
	// The old address is read, as a move would rewrite it in this file too.
	old := strings.Fields(read(t, "../go.mod"))[1]
	const address = "git.example.com/a-team/node-suite"
	dir := copyOfCheckout(t)
	refuses := func(given, want string) {
		t.Helper()
		output, err := exec.CommandContext(t.Context(), dir+"/hack/move.sh", given).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%q gave %v, want %q: %s", given, err, want, output)
		}
	}
	refuses("a-team/node-suite", "not an address")
	refuses("example.com/a|b", "not an address")
	refuses(old, "already at")
	run(t, nil, dir+"/hack/move.sh", "https://"+address+".git")
	refuses("example.com/again", "commit or stash")

	// git grep exits 1 when it finds nothing.
	if left, _ := exec.CommandContext(t.Context(), "git", "-C", dir, "grep", "-F", old).CombinedOutput(); len(left) > 0 {
		t.Errorf("the old address is left:\n%s", left)
	}
	// Resolving every import takes a second, where compiling would take minutes.
	for module, patterns := range map[string][]string{".": {"-test", "./..."}, "e2e/testdata/outside": {"."}} {
		packages := run(t, nil, "go", append([]string{"-C", dir + "/" + module, "list", "-deps"}, patterns...)...)
		if !strings.Contains(packages, address+"/framework/suite\n") {
			t.Errorf("%s does not use the moved framework:\n%s", module, packages)
		}
	}

	j := newJob(t, map[string]string{"bin/go": compiler})
	run(t, withCompiler(j), dir+"/hack/release-binary.sh", j.path("nodelife"), "v1.2.3")
	if built := read(t, j.path("nodelife")); !strings.Contains(built, "-X "+address+"/framework/internal/version.stamp=v1.2.3") {
		t.Errorf("the version is not stamped into the moved package: %s", built)
	}
}
