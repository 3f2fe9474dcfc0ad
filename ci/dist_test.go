package ci

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// compiler stands in for go: the binary that it builds prints its arguments, and holds a note of how it was built.
const compiler = `#!/bin/bash
[[ "${GOOS}" != broken ]] || exit 1
printf '#!/bin/sh\necho "$@"\n# %s\n' "${GOOS}/${GOARCH} cgo=${CGO_ENABLED} $*" >"${*: -2:1}"
chmod +x "${*: -2:1}"
`

func TestDist(t *testing.T) {
	j := newJob(t, map[string]string{"bin/go": compiler, "dist/nodelife_v0_linux_amd64.tar.gz": "stale"})
	dist := func(targets string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "../hack/dist.sh")
		cmd.Env = []string{
			"PATH=" + j.path("bin") + ":" + os.Getenv("PATH"),
			"VERSION=v1.2.3",
			"DIST_DIR=" + j.path("dist"),
			"DIST_TARGETS=" + targets,
		}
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
		wanted := []string{target + " cgo=0", "internal/version.stamp=v1.2.3", "./e2e/cmd/nodelife", "Apache License", "completion zsh"}
		for _, want := range wanted {
			if err != nil || !strings.Contains(string(files), want) {
				t.Errorf("%s lacks %q (%v)", name, want, err)
			}
		}
	}
	if got := read(t, j.path("dist/SHA256SUMS")); got != sums || j.has("dist/nodelife_v0_linux_amd64.tar.gz") {
		t.Errorf("dist should hold exactly these:\n%sand its checksums are:\n%s", sums, got)
	}
}
