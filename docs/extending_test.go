package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// A block that the test follows comes after a comment, which holds "run" or the name of a file.
// With "below" and the start of a line, the block is added to that file.
var guideBlock = regexp.MustCompile("(?s)<!-- (run|\\w+\\.go)(?: below (\\S+))? -->\n```\\w+\n(.*?)```")

// The reader has a clone and no network, and works in a directory outside the clone.
func TestAReaderCanFollowTheGuide(t *testing.T) {
	g, home := NewWithT(t), t.TempDir()
	clone, err := filepath.Abs("..")
	g.Expect(err).To(Succeed())
	// Building the clone has not fetched the go.mod of every module that it requires. After the first time, this does nothing.
	shell(t, clone, "go mod download")

	dir, output := home, ""
	for _, block := range guideBlock.FindAllStringSubmatch(page(t, "extending.md"), -1) {
		name, below, text := block[1], block[2], block[3]
		if name == "run" {
			output += shell(t, dir, text, "CLONE="+clone, "GOPROXY=off", "GOSUMDB=off")
			dir = filepath.Join(home, "outside") // The first commands make it, and enter it.
			continue
		}
		path := filepath.Join(dir, name)
		if below != "" {
			before := page(t, path)
			line := regexp.MustCompile(`(?m)^(\t*)` + below + `.*\n`).FindStringSubmatch(before)
			g.Expect(line).NotTo(BeNil(), "%s has no line that starts with %s", name, below)
			text = strings.Replace(before, line[0], line[0]+line[1]+text, 1)
		}
		g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	}
	g.Expect(output).To(And(ContainSubstring("pods-leave-no-failed-units"), ContainSubstring("node-reregister")))

	// The lab's tests run the module in testdata, so the reader must end with the same code.
	tested, err := filepath.Glob("../e2e/testdata/outside/*.go")
	g.Expect(tested, err).NotTo(BeEmpty())
	g.Expect(filepath.Glob(dir + "/*.go")).To(HaveLen(len(tested)))
	for _, path := range tested {
		g.Expect(page(t, filepath.Join(dir, filepath.Base(path)))).To(Equal(page(t, path)), path)
	}
}

// shell returns the output of commands that must all succeed.
func shell(t *testing.T, dir, commands string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", commands)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	NewWithT(t).Expect(err).To(Succeed(), "%s\n%s", commands, output)
	return string(output)
}
