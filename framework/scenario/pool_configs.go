package scenario

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// Config is what a worker takes in one update.
type Config struct {
	// Objects are MachineConfigs, KubeletConfigs and ContainerRuntimeConfigs, typed or unstructured. Where they disagree the last wins.
	// Only their specs count: the pool makes its own copy of each, which selects that pool and no other.
	Objects []state.Object
	// Pool, if set, changes the pool's own spec, as to another osImageStream. The change must give the pool another rendered config.
	Pool func(*mcfgv1.MachineConfigPoolSpec)
}

// ConfigOf is a [Config] with those objects.
func ConfigOf(objects ...state.Object) Config { return Config{Objects: objects} }

// MachineConfigOf returns a MachineConfig. Sections are the JSON members of its Ignition config, such as "systemd": {...}.
func MachineConfigOf(sections ...string) *mcfgv1.MachineConfig {
	members := append([]string{`"ignition": {"version": "3.2.0"}`}, sections...)
	return &mcfgv1.MachineConfig{Spec: mcfgv1.MachineConfigSpec{
		Config: runtime.RawExtension{Raw: []byte("{" + strings.Join(members, ", ") + "}")},
	}}
}

// MachineConfigWithFile returns a MachineConfig that writes one file, with mode 0644.
func MachineConfigWithFile(path, contents string) *mcfgv1.MachineConfig {
	const storage = `"storage": {"files": [{"path": %q, "mode": 420, "overwrite": true, "contents": {"source": "data:;base64,%s"}}]}`
	return MachineConfigOf(fmt.Sprintf(storage, path, base64.StdEncoding.EncodeToString([]byte(contents))))
}

const (
	machineConfigKind = "MachineConfig"
	kubeletConfigKind = "KubeletConfig"
	runtimeConfigKind = "ContainerRuntimeConfig"
)

// kindOfConfig returns "" for an object that is none of the three kinds.
func kindOfConfig(object state.Object) string {
	kinds, _, err := cluster.Scheme.ObjectKinds(object)
	if err != nil || kinds[0].GroupVersion() != mcfgv1.GroupVersion {
		return ""
	}
	if kind := kinds[0].Kind; kind == machineConfigKind || kind == kubeletConfigKind || kind == runtimeConfigKind {
		return kind
	}
	return ""
}

func hasKernelArguments(object state.Object) bool {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // Pool.Add reports an object that cannot be encoded.
	arguments, _, _ := unstructured.NestedStringSlice(fields, "spec", "kernelArguments")
	return len(arguments) > 0
}

// poolConfig is one of a pool's config objects.
type poolConfig struct {
	// given is the scenario's object, and made is the pool's copy as the API stored it.
	given   state.Object
	made    *unstructured.Unstructured
	removed bool
}

// Add creates a copy of each MachineConfig, KubeletConfig or ContainerRuntimeConfig that selects the pool and no other.
// It does not wait, so it suits a config that the operator should refuse. Each object may start an update of its own: see [Pool.Apply].
func (p *Pool) Add(ctx context.Context, objects ...state.Object) {
	ginkgo.GinkgoHelper()
	const doing = "give the pool a config"
	for _, object := range objects {
		made, err := aimedAt(p.Name(), len(p.configs), object)
		p.env.Must(doing, err)
		p.env.Read(func(c *state.Cluster) { err = noOtherPoolTakes(c, p.Name(), p.env.client.Ledger.Mark()) })
		p.env.Must(doing, err)
		p.env.Create(ctx, made)
		p.env.AssumeUnchanged(made, rolloutStages...)
		p.configs = append(p.configs, poolConfig{given: object, made: made})
	}
}

// Remove deletes the pool's copies of objects that [Pool.Add] was given, and does not wait.
func (p *Pool) Remove(ctx context.Context, objects ...state.Object) {
	ginkgo.GinkgoHelper()
	for _, object := range objects {
		i := slices.IndexFunc(p.configs, func(config poolConfig) bool { return config.given == object && !config.removed })
		if i < 0 {
			p.env.Must("take a config away", fmt.Errorf("pool %s does not have this %s", p.Name(), kindOfConfig(object)))
		}
		p.env.Delete(ctx, p.configs[i].made.DeepCopy())
		p.configs[i].removed = true
	}
}

// aimedAt copies an object's spec into a new object for one pool, without the labels, owners and finalizers that tie it to others.
// The operator merges MachineConfigs in the order of their names, which the serial number keeps.
func aimedAt(pool string, serial int, object state.Object) (*unstructured.Unstructured, error) {
	kind := kindOfConfig(object)
	if kind == "" {
		return nil, fmt.Errorf("a %T is no MachineConfig, KubeletConfig or ContainerRuntimeConfig", object)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, fmt.Errorf("encoding a %s: %w", kind, err)
	}
	spec, isObject := fields["spec"].(map[string]any)
	if !isObject {
		return nil, fmt.Errorf("the %s has no spec", kind)
	}
	made := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	made.SetGroupVersionKind(mcfgv1.GroupVersion.WithKind(kind))
	made.SetName(strings.TrimSuffix(fmt.Sprintf("%s-%02d-%s", pool, serial, object.GetName()), "-"))
	if kind == machineConfigKind {
		made.SetLabels(map[string]string{configRole: pool})
	} else {
		spec["machineConfigPoolSelector"] = map[string]any{"matchLabels": map[string]any{poolLabelPrefix + pool: ""}}
	}
	return made, nil
}
