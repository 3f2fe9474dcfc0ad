package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/lab"
)

func TestIsolation(t *testing.T) {
	t.Parallel()
	l := newLab(t, "isolation")
	before := machineSettings(t)
	l.must("up", "--platform", "baremetal-upi", "--workers", "0", "--without", "approver")

	l.step("a second up is refused", func(l testLab) { l.shows("already up", []string{"up", "--platform", "aws"}) })

	l.step("the approver can be left out", func(l testLab) {
		l.shows("NotFound", oc("-n openshift-cluster-machine-approver get deploy machine-approver"))
	})

	l.step("there is no route out", func(l testLab) {
		const countRoutes = `echo default routes: $(cut -f2 /proc/net/route | grep -c 00000000)`
		l.shows("default routes: 0", []string{"exec", "--", "bash", "-c", countRoutes})
	})

	l.step("exec passes on a signal and the exit code", func(l testLab) {
		cmd := l.command(l.Context(), "exec", "--", "bash", "-c", "trap 'exit 42' TERM; echo waiting; while sleep 0.1; do :; done")
		stdout, err := cmd.StdoutPipe()
		if err := errors.Join(err, cmd.Start()); err != nil {
			l.Fatal(err)
		}
		bufio.NewScanner(stdout).Scan()
		var exit *exec.ExitError
		if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); !errors.As(err, &exit) || exit.ExitCode() != 42 {
			l.Errorf("got %v, want exit code 42", err)
		}
	})

	l.step("the machine's settings are untouched", func(l testLab) {
		for path, value := range machineSettings(l.T) {
			if value != before[path] {
				l.Errorf("%s went from %q to %q", path, before[path], value)
			}
		}
	})

	// This ends the lab, and so is no step.
	l.crashAndClear()
}

// crashAndClear kills the lab's supervisor, and checks that down clears what that leaves.
func (l testLab) crashAndClear() {
	handle, err := lab.Named(l.name)
	if err != nil {
		l.Fatal(err)
	}
	settings, err := handle.Settings()
	if err != nil {
		l.Fatal(err)
	}
	pid, err := handle.Supervisor()
	if err != nil || pid == 0 {
		l.Fatalf("supervisor %d: %v", pid, err)
	}
	// Holding the namespace keeps its number from going to another lab.
	network, err := os.Open(filepath.Join("/proc", strconv.Itoa(pid), "ns/net"))
	if err != nil {
		l.Fatal(err)
	}
	defer network.Close()
	if len(existing(settings.Cgroup.Dirs)) == 0 || len(processesIn(l.T, network)) == 0 {
		l.Fatal("the running lab's control groups or processes are not where this test looks")
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		l.Fatal(err)
	}
	l.comesToShow("is not up", oc("get nodes"))
	l.must("down")
	if left := append(existing(append(settings.Cgroup.Dirs, handle.Dir)), processesIn(l.T, network)...); len(left) > 0 {
		l.Errorf("left behind: %v", left)
	}
}

func TestBadUsage(t *testing.T) {
	l := newLab(t, "usage")
	for want, args := range map[string][]string{
		"--platform must be one of": {"up", "--platform", "ibm"},
		"unknown fault":             {"up", "--platform", "aws", "--fault", "typo"},
		"has no effect on azure":    {"up", "--platform", "azure", "--fault", "machine-omits-public-dns"},
		"not a valid lab name":      {"down", "--name", "../etc"},
		"has no proof":              {"prove", "cloud-out-of-quota"},
		"unknown command":           {"launch"},
	} {
		l.shows(want, args)
		l.shows("exit status 2", args)
	}
}

// machineSettings returns what a kubelet, kube-proxy or systemd would change if it could.
func machineSettings(t *testing.T) map[string]string {
	t.Helper()
	settings := map[string]string{}
	for _, name := range []string{
		"vm/overcommit_memory", "kernel/panic", "kernel/panic_on_oops", "kernel/keys/root_maxkeys", "kernel/core_pattern",
		"kernel/hostname", "fs/file-max", "fs/nr_open", "net/ipv4/ip_forward",
	} {
		value, err := os.ReadFile("/proc/sys/" + name)
		if err != nil {
			t.Fatal(err)
		}
		settings[name] = string(value)
	}
	return settings
}

func existing(paths []string) (found []string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			found = append(found, path)
		}
	}
	return found
}

func processesIn(t *testing.T, namespace *os.File) (found []string) {
	t.Helper()
	want, err := namespace.Stat()
	paths, globErr := filepath.Glob("/proc/[0-9]*/ns/net")
	if err := errors.Join(err, globErr); err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if got, err := os.Stat(path); err == nil && os.SameFile(got, want) {
			found = append(found, path)
		}
	}
	return found
}
