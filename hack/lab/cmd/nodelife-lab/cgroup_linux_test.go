package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/cgroup"
	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

const (
	// guestVariable is set by the guest's run.sh.
	guestVariable = "NODELIFE_TEST_GUEST"
	guestImages   = "/lab/images.tar"
)

// TestCgroupV2 boots a guest, whatever this machine's own control groups are. The guest runs this test again,
// beside its systemd and then in a container.
func TestCgroupV2(t *testing.T) {
	if os.Getenv(guestVariable) != "" {
		nodeRunsContainersAndReboots(t)
		return
	}
	t.Parallel()
	console := newVM(t).boot()
	for _, check := range []string{
		"a node under systemd", "systemd's processes stay in their groups", "a node in a container", "a later exec into the container",
	} {
		if !strings.Contains(console, "passed: "+check+"\n") {
			t.Errorf("did not pass: %s", check)
		}
	}
}

func nodeRunsContainersAndReboots(t *testing.T) {
	group := groupAmongOtherLabs(t)
	must(t, hardware.SetUpNetwork(provider.V4))
	rack := hardware.NewRack(t.Context(), hardware.Config{
		Tools: tools.Cache{Usr: "/usr", Images: guestImages, Bin: emptyPrograms(t)}, Dir: t.TempDir(), Cgroup: group,
		Share:     shareWithoutDaemon(t),
		FirstBoot: func(*hardware.Host, *ignition.Config) {},
	})
	address, err := rack.Lease(provider.WorkerSubnet)
	must(t, err)
	must(t, rack.Create(t.Context(), provider.HostSpec{ID: "node", Address: address, UserData: userDataWithoutCluster(t)}))
	must(t, rack.PowerOn(t.Context(), "node"))
	t.Cleanup(func() { must(t, rack.Destroy(context.Background(), "node")) })
	host := rack.Hosts()[0]

	awaitBoot(t, rack, 1)
	runLimitedContainer(t, host)
	// The command may be ended by the reboot that it asks for. The console tells whether that has come.
	if err := host.Run(t.Context(), "systemctl", "reboot"); err != nil {
		t.Log(err)
	}
	awaitBoot(t, rack, 2)
	runLimitedContainer(t, host)

	if len(existing(group.Dirs)) == 0 {
		t.Fatalf("the running node's control groups are not in %v", group.Dirs)
	}
	must(t, rack.PowerOff(t.Context(), "node"))
	must(t, group.Remove())
	if left := existing(group.Dirs); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// groupAmongOtherLabs asks for a group as several labs do that start at once, while other processes come and go.
func groupAmongOtherLabs(t *testing.T) cgroup.Group {
	ctx, stop := context.WithCancel(t.Context())
	forking := exec.CommandContext(ctx, "bash", "-c", "while :; do sleep 0.01; done")
	must(t, forking.Start())
	groups := make([]cgroup.Group, 4)
	var labs sync.WaitGroup
	for i := range groups {
		labs.Go(func() {
			var err error
			if groups[i], err = cgroup.New(ctx, fmt.Sprint("lab-", i)); err != nil {
				t.Error(err)
			}
		})
	}
	labs.Wait()
	stop()
	_ = forking.Wait() // it was killed
	if t.Failed() {
		t.FailNow()
	}
	return groups[0]
}

// emptyPrograms stands for the Kubernetes programs, which a node mounts. This node runs none of them.
func emptyPrograms(t *testing.T) string {
	dir := t.TempDir()
	for _, program := range []string{"kubelet", "oc", "kube-proxy", "coredns"} {
		must(t, os.WriteFile(filepath.Join(dir, program), nil, 0o600))
	}
	return dir
}

// shareWithoutDaemon stands for the lab's program, whose first-boot service has nothing to do on a node without a MachineConfig.
func shareWithoutDaemon(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, programName), []byte("#!/bin/sh\n"), 0o755))
	return dir
}

// userDataWithoutCluster turns off the units that need an API server, and gives the runtime the time that emulation takes.
func userDataWithoutCluster(t *testing.T) []byte {
	const never = "[Unit]\nConditionPathExists=/cluster\n"
	var config ignition.Config
	config.Ignition.Version = "3.2.0"
	for unit, dropin := range map[string]string{
		"kube-proxy.service": never, "pod-network.service": never, "containerd.service": "[Service]\nTimeoutStartSec=infinity\n",
	} {
		dropins := []ignition.Dropin{{Name: "test.conf", Contents: dropin}}
		config.Systemd.Units = append(config.Systemd.Units, ignition.Unit{Name: unit, Dropins: dropins})
	}
	userData, err := json.Marshal(config)
	must(t, err)
	return userData
}

// awaitBoot waits until the node has started its container runtime in that many boots.
func awaitBoot(t *testing.T, rack *hardware.Rack, boots int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	must(t, kube.Await(ctx, func(context.Context) error {
		console, err := rack.Console("node")
		if strings.Contains(console, "Entering emergency mode") {
			t.Fatalf("boot %d failed:\n%s", boots, console)
		}
		if err == nil && strings.Count(console, "Reached target multi-user.target") < boots {
			return fmt.Errorf("boot %d has not finished:\n%s", boots, console)
		}
		return err
	}))
	t.Logf("boot %d has finished", boots)
}

// runLimitedContainer checks that the controllers which a pod's limits need reach all the way down to its container.
func runLimitedContainer(t *testing.T, host *hardware.Host) {
	t.Helper()
	const check = `cd /sys/fs/cgroup$(sed s/^0::// /proc/self/cgroup) && set -x &&
		[[ $(<memory.max) == 67108864 && $(<cpu.max) == "200000 100000" && -e pids.max && -e cpuset.cpus ]]`
	must(t, host.Run(t.Context(), "/usr/libexec/runtime/ctr", "--namespace=k8s.io", "run", "--rm", "--memory-limit=67108864", "--cpus=2",
		"--mount=type=bind,src=/sys/fs/cgroup,dst=/sys/fs/cgroup,options=rbind:ro", tools.DaemonImage, "limited", "bash", "-c", check))
}
