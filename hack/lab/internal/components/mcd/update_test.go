package mcd

import (
	"slices"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/ostree"
)

// give creates a config, and tells the daemon to take it. Sections are members of its Ignition config.
func (h *host) give(name, sections string, spec mcfgv1.MachineConfigSpec) {
	spec.Config.Raw = []byte(`{"ignition": {"version": "3.2.0"}, ` + sections + `}`)
	h.must(h.api.Create(h.Context(), &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}))
	h.desire(name)
}

func (h *host) booted() *ostree.Deployment {
	booted, err := h.sysroot().Booted()
	h.must(err)
	return booted
}

const (
	someUnits = `"systemd": {"units": [{"name": "on.service", "enabled": true, "contents": "x"}, {"name": "masked.service", "mask": true},
		{"name": "empty.service", "enabled": true}]}`
	someLogin = `"passwd": {"users": [{"name": "core", "passwordHash": "*new", "sshAuthorizedKeys": ["key"]}]}`
)

func TestUnitsAndTheOSComeAndGo(t *testing.T) {
	h := settledHost(t)
	installed := h.booted()
	h.give("all", someUnits, mcfgv1.MachineConfigSpec{
		KernelArguments: []string{"a=b c"}, Extensions: []string{"usbguard"}, OSImageURL: ostree.RHEL10Image,
	})
	h.syncsTo(machineconfig.Working, "old", "")
	h.syncsTo(machineconfig.Done, "all", "")
	if now := h.booted(); now.Image != ostree.RHEL10Image || !slices.Contains(now.KernelArguments, "c") || len(now.Layered) != 1 {
		t.Errorf("the host has booted %v", now)
	}
	link, _ := h.disk.Readlink(unitDir + "/masked.service")
	if link != "/dev/null" || !slices.Contains(h.ran, "systemctl enable on.service") {
		t.Errorf("the mask is %q, and the daemon ran %q", link, h.ran)
	}
	h.desire("old")
	h.syncsTo(machineconfig.Working, "all", "")
	h.syncsTo(machineconfig.Done, "old", "")
	now := h.booted()
	if now.Image != installed.Image || !slices.Equal(now.KernelArguments, installed.KernelArguments) || len(now.Layered) > 0 {
		t.Errorf("the host has booted %v, not %v", now, installed)
	}
	if h.unitExists("on.service") || h.unitExists("masked.service") || !slices.Contains(h.ran, "systemctl preset on.service") {
		t.Errorf("a unit is left, and the daemon ran %q", h.ran)
	}
}

func TestAFailedOSUpdateIsRolledBack(t *testing.T) {
	h := settledHost(t)
	h.give("bad", someUnits+", "+someLogin, mcfgv1.MachineConfigSpec{KernelArguments: []string{"a"}, Extensions: []string{"unknown"}})
	h.syncsTo(machineconfig.Degraded, "old", "invalid extensions found")
	keys, err := h.disk.ReadFile(keyFile)
	h.must(err)
	staged, err := h.sysroot().Finalize()
	h.must(err)
	usermods := slices.DeleteFunc(h.ran, func(command string) bool { return !strings.HasPrefix(command, "usermod") })
	setAndUnset := []string{"usermod -p *new core", "usermod -p  core"}
	if len(keys) > 0 || staged || h.unitExists("on.service") || !slices.Equal(usermods, setAndUnset) {
		t.Errorf("left the keys %q, a deployment (%t), a unit (%t), or a password: %q", keys, staged, h.unitExists("on.service"), usermods)
	}
}

func TestALoginTakesNoReboot(t *testing.T) {
	h := settledHost(t)
	h.give("login", someLogin, mcfgv1.MachineConfigSpec{})
	h.syncsTo(machineconfig.Done, "login", "")
	if keys, _ := h.disk.ReadFile(keyFile); string(keys) != "key\n" || h.reboots > 0 {
		t.Errorf("got the keys %q after %d reboots", keys, h.reboots)
	}
}

func TestALostArgumentDegradesTheNodeUntilAnUpdateIsForced(t *testing.T) {
	h := settledHost(t)
	h.give("argument", `"storage": {}`, mcfgv1.MachineConfigSpec{KernelArguments: []string{"a"}})
	h.syncsTo(machineconfig.Working, "old", "")
	h.syncsTo(machineconfig.Done, "argument", "")
	h.must(h.rpmOstree("kargs", "--delete=a"))
	h.must(h.reboot(t.Context()))
	h.desire("old")
	h.syncsTo(machineconfig.Degraded, "argument", "missing expected kernel arguments: [a]")
	h.must(h.disk.WriteFile(forceFile, nil, 0o644))
	h.must(h.sync(t.Context(), ""))
	h.syncsTo(machineconfig.Done, "old", "")
}
