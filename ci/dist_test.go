package ci

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// compiler stands in for go build: the binary that it builds prints its arguments, and holds a note of how it was built.
const compiler = `#!/bin/bash
[[ $1 == build ]] || PATH=${PATH#*:} exec go "$@"
[[ "${GOOS}" != broken ]] || exit 1
printf '#!/bin/sh\necho "$@"\n# %s\n' "${GOOS}/${GOARCH} cgo=${CGO_ENABLED} $*" >"${*: -2:1}"
chmod +x "${*: -2:1}"
`

// withCompiler returns the environment in which a job's bin/go comes before the real one.
func withCompiler(j *job) []string {
	return append(os.Environ(), "PATH="+j.path("bin")+":"+os.Getenv("PATH"))
}

func TestDist(t *testing.T) {
	j := newJob(t, map[string]string{"bin/go": compiler, "dist/nodelife_v0_linux_amd64.tar.gz": "stale"})
	dist := func(targets string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "../hack/dist.sh")
		cmd.Env = append(withCompiler(j), "VERSION=v1.2.3", "DIST_DIR="+j.path("dist"), "DIST_TARGETS="+targets)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	if output, err := dist(""); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	// Neither failure may disturb the archives that are there.
	if _, err := dist("linux/amd64,broken/amd64"); err == nil {
		t.Error("a failed build went unnoticed")
	}
	if output, err := dist("linux"); err == nil || !strings.Contains(output, "not OS/ARCH") {
		t.Errorf("a bad target gave %v: %s", err, output)
	}

	var sums string
	for _, target := range []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64"} {
		name := "nodelife_v1.2.3_" + strings.ReplaceAll(target, "/", "_") + ".tar.gz"
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, j.path("dist/"+name)))), name)
		archive := j.path("dist/" + name)
		files, err := exec.CommandContext(t.Context(), "tar", "-xzOf", archive, "nodelife", "LICENSE", "completions/nodelife.zsh").Output()
		wanted := []string{target + " cgo=0", "-s -w", "internal/version.stamp=v1.2.3", "Apache License", "completion zsh"}
		for _, want := range wanted {
			if err != nil || !strings.Contains(string(files), want) {
				t.Errorf("%s lacks %q (%v)", name, want, err)
			}
		}
	}
	unpacked := t.TempDir()
	run(t, nil, "tar", "-xzf", j.path("dist/nodelife_v1.2.3_linux_amd64.tar.gz"), "-C", unpacked)
	for file, sameAs := range map[string]string{
		"oc-nodelife":              unpacked + "/nodelife",
		"oc_complete-nodelife":     unpacked + "/nodelife",
		"examples/stuck-node.yaml": "../examples/stuck-node.yaml",
	} {
		if read(t, unpacked+"/"+file) != read(t, sameAs) {
			t.Errorf("the archive's %s is not %s", file, sameAs)
		}
	}
	if got := read(t, j.path("dist/SHA256SUMS")); got != sums || j.has("dist/nodelife_v0_linux_amd64.tar.gz") {
		t.Errorf("dist should hold exactly these:\n%sand its checksums are:\n%s", sums, got)
	}
}

// run returns the output of a command that must succeed.
func run(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = env
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v:\n%s", cmd, err, output)
	}
	return string(output)
}

func TestTheImageShipsTheReleaseBinary(t *testing.T) {
	if text := read(t, "Containerfile"); !strings.Contains(text, `RUN hack/release-binary.sh /out/nodelife "${VERSION}"`) {
		t.Errorf("the image builds nodelife in a way of its own:\n%s", text)
	}
}

// This is the one real link. Its binary has the plugin's name, under which oc runs it with no other change.
func TestTheReleaseBinary(t *testing.T) {
	plugin := filepath.Join(t.TempDir(), "oc-nodelife")
	run(t, nil, "../hack/release-binary.sh", plugin, "v1.2.3")

	t.Run("knows its version", func(t *testing.T) {
		if got := run(t, nil, plugin, "version"); got != "nodelife v1.2.3\n" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("is stripped and static", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("only Linux has ELF files")
		}
		file, err := elf.Open(plugin)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		for _, section := range file.Sections {
			if section.Name == ".symtab" || section.Name == ".interp" || strings.Contains(section.Name, "debug_") {
				t.Errorf("it has the section %s", section.Name)
			}
		}
	})
	t.Run("gives oc's name in its help", func(t *testing.T) {
		for _, command := range []string{"audit", "cleanup", "history", "list", "plan", "replay", "run", "verify", "watch"} {
			help := run(t, nil, plugin, command, "--help")
			asPlugin := strings.Count(help, "oc nodelife "+command)
			if asPlugin == 0 || asPlugin != strings.Count(help, "nodelife "+command) {
				t.Errorf("each command line should start with oc nodelife:\n%s", help)
			}
		}
	})
	t.Run("completes for oc", func(t *testing.T) {
		completer := filepath.Join(filepath.Dir(plugin), "oc_complete-nodelife")
		if err := os.Symlink(plugin, completer); err != nil {
			t.Fatal(err)
		}
		if got := run(t, nil, completer, "audit", "--fr"); !strings.HasPrefix(got, "--from\t") {
			t.Errorf("got %q", got)
		}
	})
}
