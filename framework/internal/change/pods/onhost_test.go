package pods

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
)

// inContainer runs the pod's command here, with the given body for chroot. It returns what the kubelet would keep of the termination log.
func inContainer(t *testing.T, chroot, script string) (terminationLog string, exit error) {
	t.Helper()
	log, stderr := filepath.Join(t.TempDir(), "log"), filepath.Join(t.TempDir(), "stderr")
	NewWithT(t).Expect(os.WriteFile(log, nil, 0o600)).To(Succeed())
	command := strings.NewReplacer("/dev/termination-log", log, "/dev/shm/stderr", stderr).Replace(inHostRoot)
	exit = exec.CommandContext(t.Context(), "bash", "-c", "chroot() { "+chroot+"; }\n"+command, "on-host", script).Run()
	written, err := os.ReadFile(log)
	NewWithT(t).Expect(err).To(Succeed())
	return string(written[max(0, len(written)-4096):]), exit
}

const workingChroot = `shift; "$@"`

func TestAScriptThatFailsDoesNotFailItsPod(t *testing.T) {
	for script, want := range map[string]struct {
		status         int
		output, stderr string
	}{
		"echo inactive; exit 3":          {3, "inactive\n", ""},
		"printf x; echo oops >&2; false": {1, "x", "oops"},
		"no-such-tool":                   {127, "", "no-such-tool"},
		"seq 9000; seq 9000 >&2; exit 2": {2, "8999\n9000\n", "1\n2\n"},
	} {
		g := NewWithT(t)
		log, exit := inContainer(t, workingChroot, script)
		g.Expect(exit).To(Succeed(), script)
		output, err := outputOf(log)
		g.Expect(output).To(HaveSuffix(want.output), script)
		g.Expect(err).To(BeAssignableToTypeOf(&check.ScriptError{}), script)
		g.Expect(err).To(And(HaveField("Status", want.status), HaveField("Stderr", ContainSubstring(want.stderr))), script)
	}
}

func TestAScriptThatSucceedsGivesOnlyItsOutput(t *testing.T) {
	log, exit := inContainer(t, workingChroot, "echo active; echo a warning >&2")
	NewWithT(t).Expect(exit).To(Succeed())
	NewWithT(t).Expect(outputOf(log)).To(Equal("active\n"))
}

func TestAPodThatCannotEnterTheHostFails(t *testing.T) {
	log, exit := inContainer(t, "return 125", "true")
	NewWithT(t).Expect(exit).To(MatchError("exit status 125"))
	NewWithT(t).Expect(log).To(BeEmpty())
}
