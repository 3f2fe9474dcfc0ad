package mco

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// generatedBy is the annotation of a generated MachineConfig. The real renderer waits while that names another version than its own.
var generatedBy = map[string]string{machineconfig.Prefix + "generated-by-controller-version": "was-not-built-properly"}

// generator is a controller that turns each object of one kind into a MachineConfig for every pool that the object selects.
type generator struct {
	client client.Client
	kind   string
	// subject ends the names of its MachineConfigs.
	subject string
	files   func(generatorSpec) (ignition.Config, error)
}

// generatorSpec has the fields of both kinds.
type generatorSpec struct {
	Pools   *metav1.LabelSelector                `json:"machineConfigPoolSelector"`
	Kubelet map[string]any                       `json:"kubeletConfig"`
	Runtime mcfgv1.ContainerRuntimeConfiguration `json:"containerRuntimeConfig"`
}

func (g generator) loop() kube.Loop {
	kind := &unstructured.Unstructured{}
	kind.SetGroupVersionKind(mcfgv1.GroupVersion.WithKind(g.kind))
	return kube.Loop{Name: g.subject, Watch: []client.Object{kind}, Sync: g.sync}
}

// sync takes the objects one by one, so that no two get the same name.
func (g generator) sync(ctx context.Context, _ string) error {
	var sources unstructured.UnstructuredList
	sources.SetGroupVersionKind(mcfgv1.GroupVersion.WithKind(g.kind + "List"))
	err := g.client.List(ctx, &sources)
	for _, source := range sources.Items {
		if source.GetDeletionTimestamp() != nil {
			err = errors.Join(err, g.release(ctx, &source))
			continue
		}
		failure := g.generate(ctx, &source)
		err = errors.Join(err, failure, g.report(ctx, &source, failure))
	}
	return err
}

func (g generator) generate(ctx context.Context, source *unstructured.Unstructured) error {
	var spec generatorSpec
	fields, _ := source.Object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec); err != nil {
		return err
	}
	config, err := g.files(spec)
	if err != nil {
		return err
	}
	var pools mcfgv1.MachineConfigPoolList
	if err := g.client.List(ctx, &pools); err != nil {
		return err
	}
	selected := slices.DeleteFunc(pools.Items, func(pool mcfgv1.MachineConfigPool) bool { return !selects(spec.Pools, pool.Labels) })
	if len(selected) == 0 {
		return fmt.Errorf("could not find any MachineConfigPool set for %s", g.kind)
	}
	for _, pool := range selected {
		err = errors.Join(err, g.write(ctx, source, pool.Name, config))
	}
	return err
}

// write gives the source a finalizer that names the MachineConfig, as the original does.
func (g generator) write(ctx context.Context, source *unstructured.Unstructured, pool string, config ignition.Config) error {
	name, err := g.nameFor(ctx, source, pool)
	if err != nil {
		return err
	}
	if controllerutil.AddFinalizer(source, name) {
		if err := g.client.Update(ctx, source); err != nil {
			return err
		}
	}
	mc := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
	_, err = controllerutil.CreateOrUpdate(ctx, g.client, mc, func() (err error) {
		mc.Labels, mc.Annotations = map[string]string{roleKey: pool}, generatedBy
		mc.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(source, source.GroupVersionKind())}
		mc.Spec.Config, err = encode(config, baseVersion)
		return err
	})
	return err
}

// nameFor keeps the name that a source has for a pool. A new source gets the next number, so that it wins over the earlier ones.
func (g generator) nameFor(ctx context.Context, source *unstructured.Unstructured, pool string) (string, error) {
	first := "99-" + pool + "-generated-" + g.subject
	for _, name := range source.GetFinalizers() {
		if strings.HasPrefix(name, first) {
			return name, nil
		}
	}
	var existing mcfgv1.MachineConfigList
	if err := g.client.List(ctx, &existing, client.MatchingLabels{roleKey: pool}); err != nil {
		return "", err
	}
	const most = 10
	names := []string{first}
	for suffix := 1; suffix < most; suffix++ {
		names = append(names, fmt.Sprint(first, "-", suffix))
	}
	next := 0
	for _, mc := range existing.Items {
		next = max(next, slices.Index(names, mc.Name)+1)
	}
	if next == most {
		return "", fmt.Errorf("max number of supported %s config (%d) has been reached", g.subject, most)
	}
	return names[next], nil
}

func (g generator) release(ctx context.Context, source *unstructured.Unstructured) error {
	for _, name := range source.GetFinalizers() {
		if !strings.Contains(name, "-generated-"+g.subject) {
			continue
		}
		generated := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if err := g.client.Delete(ctx, generated); client.IgnoreNotFound(err) != nil {
			return err
		}
		controllerutil.RemoveFinalizer(source, name)
	}
	return client.IgnoreNotFound(g.client.Update(ctx, source))
}

// report appends a condition, unless the last one says the same.
func (g generator) report(ctx context.Context, source *unstructured.Unstructured, failure error) error {
	condition := map[string]any{"type": "Success", "status": "True", "message": "Success"}
	if failure != nil {
		condition = map[string]any{"type": "Failure", "status": "False", "message": "Error: " + failure.Error()}
	}
	conditions, _, _ := unstructured.NestedSlice(source.Object, "status", "conditions")
	if len(conditions) > 0 && equality.Semantic.DeepDerivative(condition, conditions[len(conditions)-1]) {
		return nil
	}
	const kept = 2
	condition["lastTransitionTime"] = time.Now().UTC().Format(time.RFC3339)
	source.Object["status"] = map[string]any{"conditions": append(conditions[max(0, len(conditions)-kept):], condition)}
	return client.IgnoreNotFound(g.client.Status().Update(ctx, source))
}
