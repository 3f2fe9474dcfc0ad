package scenarios

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

var osImage = scenario.Scenario{
	ID:      "os-image",
	Claim:   "a worker moves to the other OS stream, or to an OS image that the user names, and back",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.HostConfig, stage.MachineConfig, stage.Boot, stage.Ready, stage.Drain},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs:   []scenario.Need{scenario.OwnPool(), anotherOSImage},
	Takes:   32 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("creating a pool and a disposable worker")
		target, err := otherOS(ctx, env.Cluster)
		env.Must("choose another OS image", err)
		pool, worker := env.NewPool(ctx), env.TakeWorker(ctx)
		// The operator rightly refuses to render such a config.
		if target.Name != "" && !strings.HasSuffix(target.Name, "-9") && crioValue(worker.Read(ctx, askCRIO("default_runtime"))) == "runc" {
			env.Skip("the workers' default runtime is runc, which the stream %s does not have", target.Name)
		}
		original := renderedConfigOf(ctx, env, worker.Node()).Spec.OSImageURL

		env.By("moving it to " + target.String())
		config := target.config()
		update, err := pool.StartApply(ctx, worker, config)
		Expect(err).To(Succeed())
		Expect(update.AwaitAssigned(ctx)).To(Succeed())
		env.Triggered("%s, which runs %s, was given %s", worker.Name(), worker.Node().Status.NodeInfo.OSImage, target)
		Expect(worker.Await(ctx, renderedWith(update.To, target.OSImage))).To(Succeed())
		Expect(update.Await(ctx, target.pullable())).To(Succeed())
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		env.Observe("%s is healthy on %s", worker.Name(), worker.Node().Status.NodeInfo.OSImage)

		env.By("moving it back")
		update, err = pool.StartRevert(ctx, worker, config)
		Expect(err).To(Succeed())
		Expect(worker.Await(ctx, renderedWith(update.To, original))).To(Succeed())
		Expect(update.Await(ctx)).To(Succeed())

		env.By("waiting until it is healthy and its pool has settled")
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

var anotherOSImage = scenario.Need{
	Name:        "os-image",
	Effect:      "has that worker pull and boot another OS image",
	Permissions: []scenario.Permission{{Verbs: "get", Resource: "osimagestreams.machineconfiguration.openshift.io"}},
	Check: func(ctx context.Context, c *scenario.Cluster) error {
		_, err := otherOS(ctx, c)
		return err
	},
}

// osTarget is a stream of the release. Without a name it is the user's image.
type osTarget struct {
	Name    string `json:"name"`
	OSImage string `json:"osImage"`
}

func (t osTarget) String() string {
	if t.Name == "" {
		return "the image " + t.OSImage
	}
	return "the stream " + t.Name
}

func (t osTarget) config() scenario.Config {
	if t.Name != "" {
		return scenario.Config{Pool: func(spec *mcfgv1.MachineConfigPoolSpec) { spec.OSImageStream.Name = t.Name }}
	}
	override := scenario.MachineConfigOf()
	override.Spec.OSImageURL = t.OSImage
	return scenario.ConfigOf(override)
}

// pullable ends a wait as "could not test" if the host cannot fetch the user's image. That of a stream comes with the release.
func (t osTarget) pullable() check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if reason := host.Node.Annotations[state.ConfigReason]; t.Name == "" && pullFailure.MatchString(reason) {
			return check.NewFault("os-image-not-pulled", "the worker cannot pull the image that --os-image names").
				CouldNotTest(check.Terminal, reason)
		}
		return silent
	})}
}

// pullFailure is how rpm-ostree passes on that it could not open an image in its registry.
var pullFailure = regexp.MustCompile(`failed to invoke method OpenImage|Creating importer`)

// otherOS returns the user's image, or else a stream that the workers do not run.
func otherOS(ctx context.Context, c *scenario.Cluster) (osTarget, error) {
	var pool *mcfgv1.MachineConfigPool
	c.Read(func(all *state.Cluster) { pool = all.Pools["worker"].DeepCopy() })
	if pool == nil {
		return osTarget{}, platform.NotApplicable("the cluster has no worker pool")
	}
	current := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: pool.Spec.Configuration.Name}}
	if err := c.Get(ctx, current); err != nil {
		return osTarget{}, err
	}
	switch named := c.OSImage(); {
	case named != "" && named == current.Spec.OSImageURL:
		return osTarget{}, errors.New("--os-image names the image that the workers run already")
	case named != "":
		return osTarget{OSImage: named}, nil
	case hasCustomImage(current):
		return osTarget{}, platform.NotApplicable(
			"the workers have a custom OS image, which rules out a stream: name another with --os-image")
	}
	streams, err := osStreams(ctx, c)
	if err != nil {
		return osTarget{}, err
	}
	i := slices.IndexFunc(streams, func(stream osTarget) bool { return stream.OSImage != current.Spec.OSImageURL })
	if i < 0 {
		return osTarget{}, platform.NotApplicable("the release has no second OS stream, and no image was named with --os-image")
	}
	return streams[i], nil
}

// osStreams returns none on a release that has no such kind. It was v1alpha1 while it was a Technology Preview.
func osStreams(ctx context.Context, c *scenario.Cluster) ([]osTarget, error) {
	for _, version := range []string{"v1", "v1alpha1"} {
		resource := mcfgv1.Resource("osimagestreams").WithVersion(version)
		object, err := c.Dynamic().Resource(resource).Get(ctx, "cluster", metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		var streams struct {
			Status struct {
				Available []osTarget `json:"availableStreams"`
			} `json:"status"`
		}
		if err == nil {
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &streams)
		}
		if err != nil {
			return nil, fmt.Errorf("reading osimagestream/cluster: %w", err)
		}
		return streams.Status.Available, nil
	}
	return nil, nil
}

// renderedWith holds if a rendered config names an OS image. The host-config stage takes that config on trust.
func renderedWith(rendered, wanted string) check.Check {
	read := func(ctx context.Context, access check.Access, _ state.Host) (string, error) {
		config, err := access.Dynamic.Resource(mcfgv1.GroupVersion.WithResource("machineconfigs")).Get(ctx, rendered, metav1.GetOptions{})
		if err != nil {
			return "", fmt.Errorf("reading MachineConfig %s: %w", rendered, err)
		}
		image, _, err := unstructured.NestedString(config.Object, "spec", "osImageURL")
		return image, err
	}
	return check.Polled(stage.MachineConfig, "os-image", read, func(_ state.Host, found string) check.Verdict {
		if found != wanted {
			return check.NewFault("wrong-os-image-rendered", "the pool's rendered config names another OS image than was asked for").
				Unmet(check.Terminal, fmt.Sprintf("%s has %s, not %s", rendered, found, wanted))
		}
		return check.Met()
	})
}
