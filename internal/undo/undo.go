// Package undo reverses what the ledger lists. One idempotent routine serves the end of a
// scenario, the end of a run and a later cleanup, wherever the writer of an entry was stopped.
package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/site"
)

// Order returns entries as they are undone: newest first, with three exceptions. A pool and its
// config go after every worker, as a node that outlived them would degrade the worker pool. Health
// checks resume once every node is back or gone. The namespace, which undoing may need, goes last.
func Order(entries []ledger.Entry) []ledger.Entry {
	rank := func(entry ledger.Entry) int {
		switch {
		case isPoolOrConfig(entry):
			return 1
		case entry.HealthCheck != nil, entry.NodeHealthCheck != nil:
			return 2
		case entry.Namespace != nil:
			return 3
		}
		return 0
	}
	ordered := slices.Clone(entries)
	slices.Reverse(ordered)
	slices.SortStableFunc(ordered, func(a, b ledger.Entry) int { return rank(a) - rank(b) })
	return ordered
}

func isPoolOrConfig(entry ledger.Entry) bool {
	return entry.Object != nil && entry.Object.Group == mcfgv1.GroupName
}

// All undoes entries, calling starting before each. One that fails stays open and does not stop
// the rest, except that a pool and its config stay for as long as an added worker does.
func All(ctx context.Context, s *site.Site, entries []ledger.Entry, starting func(ledger.Entry)) error {
	var errs []error
	var acts []int
	var workerStays bool
	for _, entry := range Order(entries) {
		if ctx.Err() != nil {
			return errors.Join(append(errs, context.Cause(ctx))...)
		}
		if entry.Act != nil {
			acts = append(acts, entry.ID)
			continue
		}
		if workerStays && isPoolOrConfig(entry) {
			errs = append(errs, fmt.Errorf("%s: it stays until the added workers have gone", entry))
			continue
		}
		starting(entry)
		if err := One(ctx, s, entry); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", entry, err))
			workerStays = workerStays || entry.MachineSet != nil || entry.Host != nil
		}
	}
	if len(acts) > 0 {
		errs = append(errs, s.Ledger.Close(ctx, acts...))
	}
	return errors.Join(errs...)
}

// One undoes an entry, and closes it once the thing is seen gone or restored.
func One(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	var err error
	switch {
	case entry.Namespace != nil:
		err = namespace(ctx, s, entry)
	case entry.MachineSet != nil:
		err = machineSet(ctx, s, entry)
	case entry.Host != nil:
		err = addedHost(ctx, s, entry)
	case entry.Object != nil:
		err = object(ctx, s, entry)
	case entry.Worker != nil:
		err = worker(ctx, s, entry.Worker)
	case entry.HealthCheck != nil:
		err = healthCheck(ctx, s, entry)
	case entry.NodeHealthCheck != nil:
		err = s.SetPauseRequest(ctx, entry.NodeHealthCheck.Name, ledger.NameOf(entry.Run), false)
	case entry.Restart != nil:
		err = restart(ctx, s, entry)
	default:
		err = errors.New("use a newer nodelife")
	}
	if err != nil {
		return err
	}
	return s.Ledger.Close(ctx, entry.ID)
}

func ours(object metav1.Object, entry ledger.Entry) bool {
	return object.GetLabels()[ledger.MarkLabel] == entry.Run
}

// bounded limits a step that is not a wait for a stage, and so has no budget of its own.
func bounded(ctx context.Context, s *site.Site) (context.Context, context.CancelFunc) {
	return within(ctx, s.Budgets[stage.Removed])
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was not done after %s", limit))
}

func namespace(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	ctx, cancel := bounded(ctx, s)
	defer cancel()
	core, name := s.Cluster.Kube.CoreV1(), entry.Namespace.Name
	found, err := core.Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil || !ours(found, entry) {
		return cluster.IgnoreNotFound(err)
	}
	// A pod on a dead node would hold the namespace for ever.
	err = core.Pods(name).DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting its pods: %w", err)
	}
	if err := cluster.DeleteExactly(ctx, found, core.Namespaces().Delete); err != nil {
		return err
	}
	return cluster.Until(ctx, core.Namespaces(), name, func(now *corev1.Namespace) bool { return now == nil || now.UID != found.UID })
}

func object(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	ctx, cancel := bounded(ctx, s)
	defer cancel()
	o := entry.Object
	client := s.Cluster.Dynamic.Resource(schema.GroupVersionResource{Group: o.Group, Version: o.Version, Resource: o.Resource}).Namespace(o.Namespace)
	found, err := client.Get(ctx, o.Name, metav1.GetOptions{})
	if err != nil || !ours(found, entry) {
		return cluster.IgnoreNotFound(err)
	}
	if err := cluster.DeleteExactly(ctx, found, func(ctx context.Context, name string, options metav1.DeleteOptions) error {
		return client.Delete(ctx, name, options)
	}); err != nil {
		return err
	}
	return cluster.Until(ctx, client, o.Name, func(now *unstructured.Unstructured) bool { return now == nil || now.GetUID() != found.GetUID() })
}
