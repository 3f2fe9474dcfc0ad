package ostree

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

type host struct {
	*testing.T
	Sysroot
	usr string
}

func newHost(t *testing.T) host {
	disk, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { disk.Close() })
	h := host{t, Sysroot{disk}, filepath.Join(t.TempDir(), "usr")}
	h.powerCycle()
	return h
}

func (h host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h host) powerCycle() {
	h.must(h.Disk.RemoveAll("run"))
	h.must(h.Boot(h.usr, fstest.MapFS{}))
}

func (h host) reboot() {
	_, err := h.Finalize()
	h.must(err)
	h.powerCycle()
}

func (h host) run(command string) string {
	h.Helper()
	var out strings.Builder
	h.must(h.Sysroot.Run(&out, strings.Fields(command)...))
	return out.String()
}

func (h host) has(file, text string) bool {
	content, err := os.ReadFile(filepath.Join(h.usr, file))
	h.must(err)
	return strings.Contains(string(content), text)
}

func TestOnlyACleanRebootBootsWhatIsStaged(t *testing.T) {
	h := newHost(t)
	changes := map[string][2]string{
		"kargs --append=a=b":                {"lib/ostree-boot/cmdline", " a=b"},
		"update --install usbguard":         {"share/rpm/packages", "usbguard"},
		"rebase " + transport + RHEL10Image: {"lib/os-release", `VERSION_ID="10.`},
	}
	for _, step := range []struct {
		name   string
		end    func()
		booted bool
	}{{"a power cut", h.powerCycle, false}, {"a reboot", h.reboot, true}} {
		for command := range changes {
			h.run(command)
		}
		if status := h.run("status --json"); strings.Index(status, `"booted" : false`) > strings.Index(status, `"booted" : true`) {
			t.Error("the staged deployment is not the first")
		}
		step.end()
		for command, effect := range changes {
			if h.has(effect[0], effect[1]) != step.booted {
				t.Errorf("after %s, the effect of %q should be there: %t", step.name, command, step.booted)
			}
		}
	}
	if !strings.Contains(h.run("status"), BaseImage) || strings.Contains(h.run("cleanup -r")+h.run("status"), BaseImage) {
		t.Error("the last deployment should stay until it is cleaned up")
	}
}

func TestARefusalStagesNothing(t *testing.T) {
	h := newHost(t)
	h.run("kargs --append=twice=1 --append=twice=2")
	h.run("install usbguard")
	h.reboot()
	for command, want := range map[string]string{
		"kargs --append=new --delete=gone":        "No key 'gone' found",
		"kargs --delete=twice=3":                  "No karg 'twice=3' found",
		"kargs --delete=twice":                    "Multiple values for key 'twice' found",
		"install usbguard":                        "is already requested",
		"install sysstat emacs":                   "Packages not found: emacs",
		"uninstall sysstat":                       "is not currently requested",
		"override remove kernel-core":             "Unable to find kernel",
		"override reset kernel":                   "No overrides for package 'kernel'",
		"rebase " + transport + BaseImage:         "Old and new refs are equal",
		"rebase " + transport + "other.invalid/a": "pinging container registry other.invalid",
		"apply-live":                              "unknown command",
	} {
		if err := h.Sysroot.Run(io.Discard, strings.Fields(command)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
	h.run("kargs --delete-if-present=gone")
	if staged, err := h.Finalize(); staged || err != nil {
		t.Errorf("something is staged (%v)", err)
	}
}
