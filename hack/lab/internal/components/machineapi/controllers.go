// Package machineapi runs machine-api-operator's own webhooks, and its controllers around a platform's
// actuator, and builds the objects that they work on.
package machineapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/openshift/api/features"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	"github.com/openshift/machine-api-operator/pkg/controller/machinehealthcheck"
	"github.com/openshift/machine-api-operator/pkg/controller/machineset"
	"github.com/openshift/machine-api-operator/pkg/controller/nodelink"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/component-base/featuregate"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/jitter"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// The lab's hosts boot in seconds, so the controllers' clocks are set to match.
const (
	// resync is ten minutes in a real cluster. It is how a settled Machine learns of a change.
	resync = 10 * time.Second
	// longestRequeue stands for the 20 and 30 seconds that the machine controller asks for.
	longestRequeue = time.Second
	// longestBackoff caps the wait after a failed reconcile.
	longestBackoff = 5 * time.Second
)

// NewActuator builds a platform's actuator from the manager that will run it.
type NewActuator func(manager.Manager, featuregate.MutableFeatureGate) machine.Actuator

// Platform is one that has the Machine API.
type Platform interface {
	// Actuator is called once the platform has started.
	Actuator() NewActuator
}

type operator struct{ platform Platform }

// New returns the Machine API.
func New(platform Platform) component.Component { return operator{platform} }

func (operator) Name() component.Name { return component.MachineAPI }

func (o operator) Start(ctx context.Context, cluster *component.Cluster) error {
	gates := featuregate.NewFeatureGate()
	if err := gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{
		featuregate.Feature(features.FeatureGateMachineAPIMigration):     {},
		featuregate.Feature(features.FeatureGateVSphereHostVMGroupZonal): {},
		featuregate.Feature(features.FeatureGateVSphereMultiDisk):        {},
	}); err != nil {
		return fmt.Errorf("declaring the Machine API's feature gates: %w", err)
	}
	if err := startWebhooks(ctx, cluster, gates); err != nil {
		return fmt.Errorf("starting the Machine API's webhooks: %w", err)
	}
	if err := install.Create(ctx, kube.WritingAs(cluster.Client, kube.MachineAPIOperator), terminationHandler()); err != nil {
		return err
	}
	return startControllers(ctx, cluster.Site, gates, o.platform.Actuator())
}

func (operator) Ready(ctx context.Context, cluster *component.Cluster) error {
	var machines machinev1.MachineList
	var sets machinev1.MachineSetList
	err := errors.Join(cluster.Cache.List(ctx, &machines), cluster.Cache.List(ctx, &sets))
	for _, m := range machines.Items {
		if phase := ptr.Deref(m.Status.Phase, "new"); phase != machinev1.PhaseRunning {
			err = errors.Join(err, fmt.Errorf("the Machine %s is %s %s", m.Name, phase, ptr.Deref(m.Status.ErrorMessage, "")))
		}
	}
	for _, set := range sets.Items {
		if set.Status.AvailableReplicas != ptr.Deref(set.Spec.Replicas, 1) {
			err = errors.Join(err, fmt.Errorf("MachineSet %s has %d available replicas", set.Name, set.Status.AvailableReplicas))
		}
	}
	return err
}

// startControllers runs the machine, drain, MachineSet, nodelink and health-check controllers until ctx ends.
func startControllers(ctx context.Context, s provider.Site, gates featuregate.MutableFeatureGate, newActuator NewActuator) error {
	options := manager.Options{
		Scheme:  kube.Scheme(),
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{
			SyncPeriod:        ptr.To(resync),
			DefaultNamespaces: map[string]cache.Config{install.MachineNamespace: {}},
		},
	}
	config := kube.As(install.Unthrottled(s.Admin), kube.MachineController)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return emptyPatches{next} })
	mgr, err := manager.New(config, options)
	if err != nil {
		return fmt.Errorf("building the Machine API's manager: %w", err)
	}
	views, direct := distortions{s.Faults, mgr.GetAPIReader()}, uncached{mgr, s.Faults}
	actuator := retrying{newActuator(direct, gates), s.Faults}
	brisk := controller.Options{NewQueue: newBriskQueue}
	if err := errors.Join(
		machine.AddWithActuatorOpts(throughout(direct, views.ofMachineController), actuator, brisk, gates),
		machineset.Add(through(mgr, kube.MachineSetController, views.ofMachineSetController), options, gates),
		nodelink.Add(through(mgr, kube.NodeLinkController, views.ofNodeLink), options),
		machinehealthcheck.Add(through(mgr, kube.HealthCheckController, views.ofHealthCheck), options),
	); err != nil {
		return fmt.Errorf("adding the Machine API's controllers: %w", err)
	}
	go func() {
		if err := mgr.Start(ctx); err != nil {
			slog.Error("the Machine API's controllers stopped", "error", err)
		}
	}()
	if !mgr.GetCache().WaitForCacheSync(ctx) {
		return fmt.Errorf("starting the Machine API's controllers: %w", context.Cause(ctx))
	}
	return nil
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// briskQueue shortens the waits that the controller asks for. It adds no reconcile
// that the controller would not have made, so Machines pass through the same states.
type briskQueue struct{ queue }

func newBriskQueue(string, workqueue.TypedRateLimiter[reconcile.Request]) queue {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, longestBackoff)
	return briskQueue{workqueue.NewTypedRateLimitingQueue(backoff)}
}

func (q briskQueue) AddAfter(request reconcile.Request, delay time.Duration) {
	q.queue.AddAfter(request, jitter.Add(min(delay, longestRequeue)))
}
