package scenarios

import (
	"context"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The way back starts from a host that has lost one of the arguments, as it does when a staged deployment is not finalized.
// The force file is the documented way out of that. It skips the daemon's check of the host, and changes nothing else in the update.
var osChanges = scenario.Scenario{
	ID:      "os-changes",
	Claim:   "kernel arguments, an extension and another kernel arrive on a worker, and go again even if one argument has gone already",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.HostConfig, stage.MachineConfig, stage.Boot, stage.Ready, stage.Drain},
	BugSignatures: map[string][]result.Signature{
		"OCPBUGS-65645": {{Stage: stage.HostConfig, Code: "extensions-differ-from-config"}},
		"OCPBUGS-75894": {{Stage: stage.MachineConfig, Code: "lost-argument-blocks-update"}},
	},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs:   []scenario.Need{scenario.OwnPool(), scenario.DegradesPool},
	Takes:   40 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("giving a disposable worker kernel arguments, an extension and another kernel, through a pool of its own")
		pool, worker := env.NewPool(ctx), env.TakeWorker(ctx)
		changes := osChangesFor(ctx, env, worker.Node())
		config := scenario.ConfigOf(changes)
		update, err := pool.StartApply(ctx, worker, config)
		Expect(err).To(Succeed())
		Expect(update.AwaitAssigned(ctx)).To(Succeed())
		env.Triggered("%s was given the kernel arguments %q, the extensions %q and the kernel type %q",
			worker.Name(), changes.Spec.KernelArguments, changes.Spec.Extensions, changes.Spec.KernelType)
		Expect(update.Await(ctx)).To(Succeed())
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())

		env.By("deleting one argument on the host and rebooting it, which the daemon must notice")
		boot := worker.Node().Status.NodeInfo.BootID
		worker.Run(ctx, "rpm-ostree kargs --delete="+lostArgument)
		worker.Reboot(ctx)
		Expect(worker.Await(ctx, check.NewBoot(boot))).To(Succeed())
		// A reboot accounts for a Degraded daemon only until the worker has run a pod again, so no pod may come first.
		Expect(worker.Await(ctx, append(check.Of(stage.Ready), noticesLostArgument())...)).To(Succeed())
		Expect(worker.Await(ctx, check.Of(stage.Workload)...)).To(Succeed())

		env.By("deleting the MachineConfig, forcing the update, and following the worker back")
		update, err = pool.StartRevert(ctx, worker, config)
		Expect(err).To(Succeed())
		Expect(update.AwaitAssigned(ctx)).To(Succeed())
		worker.Run(ctx, "touch /run/machine-config-daemon-force")
		// The daemon stays Degraded throughout this update, so its own stage would allow too little time for the reboot.
		Expect(worker.Await(ctx, toleratesLostArgument(), check.WhilePodsEnd(check.NewBoot(update.Boot)))).To(Succeed())
		Expect(update.Await(ctx)).To(Succeed())

		env.By("waiting until it is healthy and its pool has settled")
		Expect(worker.Await(ctx, notDegraded(pool.Name()))).To(Succeed())
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

// lostArgument, like the others, is for a module that does not exist, so the kernel ignores it.
const lostArgument = "nodelife.lost=1"

// osChangesFor returns a MachineConfig with all that the worker's OS can take, and records the rest as unchecked.
func osChangesFor(ctx context.Context, env *scenario.Env, node *corev1.Node) *mcfgv1.MachineConfig {
	host := osFacts{system: node.Status.NodeInfo, config: renderedConfigOf(ctx, env, node), release: releaseOf(ctx, env)}
	env.Read(func(c *state.Cluster) { host.supports64kPages = c.Supports64kPages() })
	changes := scenario.MachineConfigOf()
	changes.Spec.KernelArguments = []string{"nodelife.flag nodelife.twice=a", "nodelife.twice=b", lostArgument}
	if extension, whyNone := host.extension(); whyNone == "" {
		changes.Spec.Extensions = []string{extension}
	} else {
		env.Unchecked(stage.HostConfig, "whether an extension arrives and goes", whyNone)
	}
	if kernel, whyNone := host.otherKernel(); whyNone == "" {
		changes.Spec.KernelType = kernel
	} else {
		env.Unchecked(stage.HostConfig, "whether another kernel arrives and goes", whyNone)
	}
	return changes
}

// osFacts decide which changes a worker's OS supports.
type osFacts struct {
	system           corev1.NodeSystemInfo
	config           *mcfgv1.MachineConfig
	release          *version.Version
	supports64kPages bool
}

const packagesMayConflict = "the workers have a custom OS image, with which the release's packages may conflict"

func (f osFacts) extension() (name, whyNone string) {
	switch {
	case strings.Contains(f.system.OSImage, "Fedora"):
		return "", "Fedora CoreOS takes extensions from Fedora's repositories, and not from the release"
	case hasCustomImage(f.config):
		return "", packagesMayConflict
	}
	// Every release has these for every architecture, and neither starts a service.
	for _, name := range []string{"usbguard", "kerberos"} {
		if !slices.Contains(f.config.Spec.Extensions, name) {
			return name, ""
		}
	}
	return "", "the workers have both of the harmless extensions already"
}

func (f osFacts) otherKernel() (kernelType, whyNone string) {
	switch current := f.config.Spec.KernelType; {
	case strings.Contains(f.system.OSImage, "Fedora"), strings.Contains(f.system.OSImage, "CentOS"):
		return "", "OKD does not support another kernel type"
	case hasCustomImage(f.config):
		return "", packagesMayConflict
	case current != "" && current != "default":
		return "", "the workers have the kernel type " + current + ", which no further MachineConfig can take away"
	case slices.Contains(f.config.Spec.Extensions, "kernel-devel"):
		return "", "the workers have the extension kernel-devel, which goes only with the default kernel"
	case f.system.Architecture == "amd64":
		return "realtime", ""
	case f.system.Architecture != "arm64":
		return "", "there is no other kernel for " + f.system.Architecture
	case !f.release.AtLeast(version.MajorMinor(4, 15)):
		return "", "arm64 has another kernel only from OpenShift 4.15"
	case !f.supports64kPages:
		return "", "the kernel with 64k pages is not supported on this platform"
	}
	return "64k-pages", ""
}

// noticesLostArgument holds once the daemon is Degraded, and names the argument.
func noticesLostArgument() check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: check.OnNode(func(host state.Host) check.Verdict {
		daemon, reason := host.Node.Annotations[state.ConfigState], host.Node.Annotations[state.ConfigReason]
		if daemon != "Degraded" || !strings.Contains(reason, lostArgument) {
			return check.NewFault("lost-argument-unnoticed", "the host has booted without one of its config's kernel arguments, unnoticed").
				Unmet(check.Waiting, lostArgument, "the daemon is "+daemon, reason)
		}
		return silent
	})}
}

func toleratesLostArgument() check.Check {
	key, _, _ := strings.Cut(lostArgument, "=")
	blocked := check.NewFault("lost-argument-blocks-update", "the daemon fails to delete a kernel argument that has gone already")
	return daemonNeverSays("No key '"+key+"' found", blocked)
}
