package component

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
)

// Workload is a component that is all pods.
type Workload struct {
	Component Name
	// Manifest is a template for openshift.ApplyTemplate, whose DaemonSets and Deployments are in Namespace.
	Manifest, Namespace string
}

// Name implements Component.
func (w Workload) Name() Name { return w.Component }

// Start implements Component.
func (w Workload) Start(ctx context.Context, cluster *Cluster) error {
	return openshift.ApplyTemplate(ctx, cluster.Client, w.Manifest, map[string]any{"DNSAddress": cluster.DNSAddress()})
}

// Ready implements Component.
func (w Workload) Ready(ctx context.Context, cluster *Cluster) error {
	return RolledOut(ctx, cluster.Client, w.Namespace)
}

// RolledOut names the DaemonSets and Deployments of a namespace that lack a ready pod of their latest template.
func RolledOut(ctx context.Context, c client.Reader, namespace string) error {
	var daemonSets appsv1.DaemonSetList
	var deployments appsv1.DeploymentList
	err := errors.Join(c.List(ctx, &daemonSets, client.InNamespace(namespace)), c.List(ctx, &deployments, client.InNamespace(namespace)))
	check := func(object client.Object, observed int64, wanted, updated, ready int32) {
		if observed != object.GetGeneration() || updated != wanted || ready != wanted {
			err = errors.Join(err, fmt.Errorf("%s has %d of %d pods updated and %d ready", object.GetName(), updated, wanted, ready))
		}
	}
	for _, d := range daemonSets.Items {
		check(&d, d.Status.ObservedGeneration, d.Status.DesiredNumberScheduled, d.Status.UpdatedNumberScheduled, d.Status.NumberReady)
	}
	for _, d := range deployments.Items {
		check(&d, d.Status.ObservedGeneration, *d.Spec.Replicas, d.Status.UpdatedReplicas, d.Status.ReadyReplicas)
	}
	return err
}
