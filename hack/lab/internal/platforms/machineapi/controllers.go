// Package machineapi runs machine-api-operator's own controllers around a platform's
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

// Start runs the machine, drain, MachineSet, nodelink and health-check controllers until ctx ends.
func Start(ctx context.Context, s provider.Site, newActuator NewActuator) error {
	gates := featuregate.NewFeatureGate()
	if err := gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{
		featuregate.Feature(features.FeatureGateMachineAPIMigration):     {},
		featuregate.Feature(features.FeatureGateVSphereHostVMGroupZonal): {},
		featuregate.Feature(features.FeatureGateVSphereMultiDisk):        {},
	}); err != nil {
		return fmt.Errorf("declaring the Machine API's feature gates: %w", err)
	}
	options := manager.Options{
		Scheme:  kube.Scheme(),
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{
			SyncPeriod:        ptr.To(resync),
			DefaultNamespaces: map[string]cache.Config{install.MachineNamespace: {}},
		},
	}
	config := kube.As(install.Unthrottled(s.Admin), "machine-controller-manager")
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return emptyPatches{next} })
	mgr, err := manager.New(config, options)
	if err != nil {
		return fmt.Errorf("building the Machine API's manager: %w", err)
	}
	views, direct := distortions{s.Faults, mgr.GetAPIReader()}, uncached{mgr, s.Faults}
	actuator := retrying{newActuator(direct, gates), s.Faults}
	if err := errors.Join(
		machine.AddWithActuatorOpts(through(direct, views.ofMachineController), actuator, controller.Options{NewQueue: newBriskQueue}, gates),
		machineset.Add(through(mgr, views.ofMachineSetController), options, gates),
		nodelink.Add(through(mgr, views.ofNodeLink), options),
		machinehealthcheck.Add(through(mgr, views.ofHealthCheck), options),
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
