package scenarios

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The host-config stage shows only that the generated files are on the disk. The running programs say whether those hold what was asked.
var kubeletConfig = scenario.Scenario{
	ID:      "kubelet-config",
	Claim:   "a KubeletConfig and a ContainerRuntimeConfig reach a worker's running kubelet and CRI-O, and go again",
	Owner:   scenario.Kubelet,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.HostConfig, stage.MachineConfig, stage.Ready, stage.Drain},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs: []scenario.Need{
		scenario.OwnPool(scenario.RebootsForFile(kubeletConfigFile)),
		scenario.KubeletAndRuntimeConfigs, kubeletSettings,
	},
	Takes: 25 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("creating a pool and a disposable worker, and asking its kubelet and CRI-O for their settings")
		pool, worker := env.NewPool(ctx), env.TakeWorker(ctx)
		maxPods, err := maxPodsOf(ctx, env.Kube(), worker.Name())
		env.Must("ask the kubelet for its configuration", err)
		config := scenario.ConfigOf(&mcfgv1.KubeletConfig{Spec: mcfgv1.KubeletConfigSpec{
			KubeletConfig: &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"maxPods": %d}`, maxPods-1)},
		}})
		before, after := []check.Check{kubeletHas(maxPods)}, []check.Check{kubeletHas(maxPods - 1)}
		if level, canChange := changeableLogLevel(ctx, env, worker); canChange {
			other := "debug"
			if level == other {
				other = "info"
			}
			config.Objects = append(config.Objects, &mcfgv1.ContainerRuntimeConfig{Spec: mcfgv1.ContainerRuntimeConfigSpec{
				ContainerRuntimeConfig: &mcfgv1.ContainerRuntimeConfiguration{LogLevel: other},
			}})
			before, after = append(before, crioHas(level)), append(after, crioHas(other))
		}

		env.By("lowering the kubelet's maxPods by one, and changing CRI-O's log level")
		Expect(pool.Apply(ctx, worker, config)).To(Succeed())
		env.Triggered("%s is Done with what was generated for pool %s", worker.Name(), pool.Name())
		Expect(worker.Await(ctx, check.Of(stage.Ready, stage.Workload, stage.Identity)...)).To(Succeed())
		Expect(worker.Await(ctx, after...)).To(Succeed())

		env.By("deleting both, and following the worker back")
		Expect(pool.Revert(ctx, worker, config)).To(Succeed())
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, before...)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

const (
	kubeletConfigFile = "/etc/kubernetes/kubelet.conf"
	// logLevelDropin is the file that the operator generates. CRI-O reads those beside it in the order of their names.
	logLevelDropin = "/etc/crio/crio.conf.d/01-ctrcfg-logLevel"
)

var kubeletSettings = scenario.Need{
	Name:        "kubelet-settings",
	Permissions: []scenario.Permission{{Verbs: "get", Resource: "nodes/proxy"}},
	Check: func(_ context.Context, c *scenario.Cluster) (err error) {
		c.Read(func(all *state.Cluster) { err = hasNoKubeletConfig(all.Pools["worker"]) })
		return err
	},
}

// hasNoKubeletConfig is for the worker pool, which may be nil. Each KubeletConfig gives a whole kubelet.conf, and only one of those counts.
func hasNoKubeletConfig(pool *mcfgv1.MachineConfigPool) error {
	generated := func(source corev1.ObjectReference) bool {
		return strings.HasPrefix(source.Name, "99-worker-generated-kubelet")
	}
	if pool != nil && slices.ContainsFunc(pool.Spec.Configuration.Source, generated) {
		return platform.NotApplicable("the worker pool has a KubeletConfig, and the operator does not merge two: " +
			"the worker would lose either the cluster's settings or the scenario's")
	}
	return nil
}

// changeableLogLevel returns the level that CRI-O runs with, unless an administrator's own drop-in would rightly win over the scenario's.
func changeableLogLevel(ctx context.Context, env *scenario.Env, worker *scenario.Worker) (level string, canChange bool) {
	setting, _ := worker.ReadStatus(ctx, `grep -ls '^\s*log_level' /etc/crio/crio.conf.d/*`)
	for file := range strings.Lines(setting) {
		if file = strings.TrimSpace(file); file >= logLevelDropin {
			env.Unchecked(stage.HostConfig, "whether a ContainerRuntimeConfig reaches CRI-O", file+" sets its log level already")
			return "", false
		}
	}
	return crioValue(worker.Read(ctx, askCRIO("log_level"))), true
}

func maxPodsOf(ctx context.Context, kube kubernetes.Interface, node string) (int, error) {
	var running struct {
		Config struct{ MaxPods int } `json:"kubeletconfig"`
	}
	answer, err := kube.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("configz").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(answer, &running)
	}
	if err != nil {
		return 0, fmt.Errorf("reading /configz of %s: %w", node, err)
	}
	return running.Config.MaxPods, nil
}

func kubeletHas(wanted int) check.Check {
	ask := func(ctx context.Context, access check.Access, host state.Host) (int, error) {
		return maxPodsOf(ctx, access.Kube, host.Name)
	}
	return check.Polled(stage.HostConfig, "kubelet", ask, func(_ state.Host, found int) check.Verdict {
		if found != wanted {
			return check.NewFault("kubelet-differs-from-config", "the running kubelet does not have its pool's settings").
				Unmet(check.Blocked, fmt.Sprintf("its /configz has maxPods %d, not %d", found, wanted))
		}
		return check.Met()
	})
}

func crioHas(wanted string) check.Check {
	ask := func(ctx context.Context, access check.Access, _ state.Host) (string, error) {
		return access.OnHost(ctx, askCRIO("log_level"))
	}
	return check.Polled(stage.HostConfig, "crio", ask, func(_ state.Host, line string) check.Verdict {
		if found := crioValue(line); found != wanted {
			return check.NewFault("runtime-differs-from-config", "the running CRI-O does not have its pool's settings").
				Unmet(check.Blocked, fmt.Sprintf("its log_level is %q, not %q", found, wanted))
		}
		return check.Met()
	})
}

// askCRIO is a script that prints a setting of the running CRI-O. It asks the socket, as the command for that has changed its name.
func askCRIO(setting string) string {
	const request = "curl --silent --show-error --fail --max-time 30 --noproxy '*' --unix-socket /var/run/crio/crio.sock http://crio/config"
	return `set -o pipefail; ` + request + ` | grep '^\s*` + setting + ` *='`
}

var tomlString = regexp.MustCompile(`"[^"]*"`)

// crioValue returns the string in a line that askCRIO has printed.
func crioValue(line string) string { return strings.Trim(tomlString.FindString(line), `"`) }
