package scenarios

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// An upgrade leaves a cluster's Ignition stub as it was installed, and often its boot image too. A new worker must get from those
// to the current release in its first boot, which a freshly installed cluster never tries.
var oldBootImage = scenario.Scenario{
	ID:      "old-boot-image",
	Claim:   "a worker joins from the oldest supported Ignition stub, and from a boot image that the user names",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.AddsNode,
	FailsAt: []stage.Stage{stage.Boot, stage.Registered, stage.Ready, stage.MachineConfig},
	Workers: scenario.AddsOne(scenario.NewMachine),
	Alone:   scenario.Nothing,
	Needs:   []scenario.Need{scenario.MachineAPI("nodelife can name a boot image and a stub only in a provider spec"), oldStubAndImage},
	Takes:   15 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("copying the workers' Ignition stub in specification " + oldestStub + ", and cloning a MachineSet that uses the copy")
		stub, err := oldStubOf(ctx, env.Cluster)
		env.Must("copy the Ignition stub", err)
		stub.Name = env.UniqueName()
		env.Create(ctx, stub)
		set := env.CloneMachineSet(ctx, func(_ context.Context, spec []byte) ([]byte, error) { return withUserData(spec, stub.Name) })
		trigger := "a stub of specification " + oldestStub
		if image := env.BootImage(); image != "" {
			giveBootImage(ctx, env, set.Object(ctx), stub)
			trigger += ", and the boot image " + image
		} else {
			env.Unchecked(stage.Boot, "whether a worker joins from an old boot image", "none was named with --boot-image")
		}

		env.By("scaling it up, and following its worker until it is healthy")
		worker, err := set.ScaleUp(ctx)
		Expect(err).To(Succeed())
		env.Must("keep the stub and the image under test", stillOld(env.Cluster, worker.Machine(), stub.Name))
		// Neither the stub nor the image has been read yet. An image that the provider cannot find is the user's mistake.
		env.Must("get an instance", worker.Await(ctx, check.Of(stage.Instance)...))
		env.Triggered("Machine %s has %s", worker.Machine().Name, trigger)
		Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())

		env.By("removing it")
		Expect(worker.Remove(ctx)).To(Succeed())
	},
}

// oldestStub is what the installer of 4.6 wrote, and the operator leaves any stub of specification 3 as it is.
// Earlier installers wrote specification 2, which no supported boot image reads.
const oldestStub = "3.1.0"

var oldStubAndImage = scenario.Need{
	Name:        "boot-image",
	Effect:      "boots it from a copy of the user-data Secret, and from --boot-image if that is set",
	Permissions: []scenario.Permission{{Verbs: "get,create,delete", Resource: "secrets", Namespace: state.MachineNamespace}},
	Check: func(ctx context.Context, c *scenario.Cluster) error {
		source, err := c.SourceMachineSet(ctx)
		if err != nil {
			return err
		}
		if _, err := withBootImage(c, rawSpec(source)); err != nil {
			return err
		}
		if err := mayKeepBootImage(ctx, c); err != nil {
			return err
		}
		_, err = oldStubOf(ctx, c)
		return err
	},
}

// oldStubOf returns a nameless copy of the user-data Secret of the run's clones. No error quotes the Secret's content.
func oldStubOf(ctx context.Context, c *scenario.Cluster) (*corev1.Secret, error) {
	source, err := c.SourceMachineSet(ctx)
	if err != nil {
		return nil, err
	}
	_, reference, err := userDataOf(rawSpec(source))
	if err != nil {
		return nil, err
	}
	name, _ := reference["name"].(string)
	original, err := c.Kube().CoreV1().Secrets(state.MachineNamespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the user data of MachineSet %s: %w", source.Name, err)
	}
	stub, fits := asOldestStub(original.Data["userData"])
	if !fits {
		return nil, platform.NotApplicable("Secret %s is no plain stub of specification 3, and so has no form in %s", name, oldestStub)
	}
	original.Data["userData"] = stub
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace}, Data: original.Data}, nil
}

// asOldestStub gives a stub that version. It does not fit if it configures the host as well as pointing at a server:
// Ignition ignores the keys of a later version, such as those that encrypt a disk.
func asOldestStub(userData []byte) (stub []byte, fits bool) {
	var config map[string]any
	if json.Unmarshal(userData, &config) != nil {
		return nil, false
	}
	header, _ := config["ignition"].(map[string]any)
	current, _ := header["version"].(string)
	delete(config, "ignition")
	if !strings.HasPrefix(current, "3.") || !isBlank(config) {
		return nil, false
	}
	header["version"] = oldestStub
	stub, err := json.Marshal(map[string]any{"ignition": header})
	return stub, err == nil
}

// isBlank is true of JSON that has only empty objects and lists, as some releases write for each section of a stub.
func isBlank(value any) bool {
	switch typed := value.(type) {
	case map[string]any:
		return isBlank(slices.Collect(maps.Values(typed)))
	case []any:
		return !slices.ContainsFunc(typed, func(item any) bool { return !isBlank(item) })
	}
	return value == nil
}

// userDataOf decodes a provider spec, and returns the part of it that names the user-data Secret. Providers have two words for that.
func userDataOf(providerSpec []byte) (spec, reference map[string]any, _ error) {
	if err := json.Unmarshal(providerSpec, &spec); err != nil {
		return nil, nil, fmt.Errorf("reading the provider spec: %w", err)
	}
	for _, key := range []string{"userDataSecret", "userData"} {
		if name, _, _ := unstructured.NestedString(spec, key, "name"); name != "" {
			return spec, spec[key].(map[string]any), nil
		}
	}
	return nil, nil, platform.NotApplicable("the MachineSet's provider spec names no user-data Secret")
}

func withUserData(providerSpec []byte, secret string) ([]byte, error) {
	spec, reference, err := userDataOf(providerSpec)
	if err != nil {
		return nil, err
	}
	reference["name"] = secret
	return json.Marshal(spec)
}

// withBootImage returns a provider spec with the user's image, or as it is if the user has named none.
func withBootImage(c *scenario.Cluster, providerSpec []byte) ([]byte, error) {
	if c.BootImage() == "" {
		return providerSpec, nil
	}
	chooser, can := c.Adapter().(platform.BootImageChooser)
	if !can {
		return nil, errors.New("--boot-image: nodelife cannot choose a Machine's image on this platform")
	}
	edited, err := chooser.WithBootImage(providerSpec, c.BootImage())
	if err != nil {
		return nil, fmt.Errorf("--boot-image: %w", err)
	}
	return edited, nil
}

// giveBootImage changes an empty clone's image, and in the same write takes the clone out of boot-image management.
// That would put the current image back, and on vSphere would overwrite the user's template.
func giveBootImage(ctx context.Context, env *scenario.Env, set *machinev1.MachineSet, owner *corev1.Secret) {
	spec, err := withBootImage(env.Cluster, rawSpec(set))
	env.Must("choose the boot image", err)
	release := releaseOf(ctx, env)
	env.Patch(ctx, set, func() {
		set.Spec.Template.Spec.ProviderSpec.Value.Raw = spec
		exemptFromBootImageUpdates(set, owner, release)
	})
}

// passesOverOwnedSets is the first release in which a MachineSet can leave boot-image management.
// In earlier ones a managed MachineSet that has an owner degrades the machine-config operator.
var passesOverOwnedSets = version.MajorMinor(4, 19)

// exemptFromBootImageUpdates uses whichever way a release has. From 4.22 an owner makes skew enforcement distrust
// the whole cluster's boot images and perhaps block upgrades, which it does not for an unknown OS stream.
func exemptFromBootImageUpdates(set *machinev1.MachineSet, owner *corev1.Secret, release *version.Version) {
	switch {
	case release.AtLeast(version.MajorMinor(4, 22)):
		metav1.SetMetaDataLabel(&set.ObjectMeta, state.MCOPrefix+"osstream", "nodelife")
	case release.AtLeast(passesOverOwnedSets):
		set.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: owner.Name, UID: owner.UID}}
	}
}

// mayKeepBootImage refuses --boot-image where the operator would replace that image, and the clone has no way to opt out.
func mayKeepBootImage(ctx context.Context, c *scenario.Cluster) error {
	if c.BootImage() == "" {
		return nil
	}
	release, err := c.Release(ctx)
	if err != nil || release.AtLeast(passesOverOwnedSets) {
		return err
	}
	config, err := c.Dynamic().Resource(operatorv1.GroupVersion.WithResource("machineconfigurations")).
		Get(ctx, "cluster", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading machineconfiguration/cluster: %w", err)
	}
	if managers, _, _ := unstructured.NestedSlice(config.Object, "spec", "managedBootImages", "machineManagers"); len(managers) > 0 {
		return platform.NotApplicable("boot-image management would replace --boot-image, and before 4.19 a clone cannot opt out of it")
	}
	return nil
}

// stillOld says if a Machine was made without the scenario's stub or the user's image. Its join would then prove nothing.
func stillOld(c *scenario.Cluster, machine *machinev1.Machine, stub string) error {
	actual := machine.Spec.ProviderSpec.Value.Raw
	wanted, err := withUserData(actual, stub)
	if err == nil {
		wanted, err = withBootImage(c, wanted)
	}
	if err != nil {
		return err
	}
	var is, shouldBe any
	if err := errors.Join(json.Unmarshal(actual, &is), json.Unmarshal(wanted, &shouldBe)); err != nil {
		return fmt.Errorf("reading the provider spec of Machine %s: %w", machine.Name, err)
	}
	if !reflect.DeepEqual(is, shouldBe) {
		return fmt.Errorf("something changed the clone's provider spec before it made Machine %s", machine.Name)
	}
	return nil
}
