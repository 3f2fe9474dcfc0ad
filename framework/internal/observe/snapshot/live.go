package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// pageSize keeps a page of Nodes, with their lists of images, to a few MB.
const pageSize = 250

// Take lists a running cluster, by its API server's clock. It reads no evidence.
func Take(ctx context.Context, from *cluster.Cluster) (*Snapshot, error) {
	c := state.New(from.Platform())
	c.Taken = from.Now()
	s := New(c)
	s.Infrastructure, s.Version = from.Infrastructure, from.Version
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, kind := range Kinds {
		if kind.Use == Describes || kind.Use == Explains || !from.Serves(kind.Group) {
			continue
		}
		group.Go(func() error {
			err := list(ctx, from, kind, func(object state.Object) {
				mu.Lock()
				defer mu.Unlock()
				s.Add(object)
			})
			mu.Lock()
			defer mu.Unlock()
			return s.allowFor(kind, err)
		})
	}
	err := group.Wait()
	s.LeasesRead = from.Serves(Leases.Group) && !slices.Contains(s.Unread, Leases)
	slices.SortFunc(s.Unread, func(a, b *Kind) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return s, err
}

// allowFor notes a list's error as a gap, or returns it if no audit can be made.
func (s *Snapshot) allowFor(kind *Kind, err error) error {
	switch {
	case err == nil:
	case kind != Nodes && apierrors.IsNotFound(err):
		// A hosted cluster serves some of a group's kinds and not others.
	case kind.Use == Surrounds, kind.Use == TellsOfRuns:
		s.Unread = append(s.Unread, kind)
	case kind != Nodes && apierrors.IsForbidden(err):
		s.Cluster.Gaps[kind.Name] = state.Partial
	default:
		return fmt.Errorf("listing %s: %w", kind.Name, err)
	}
	return nil
}

func list(ctx context.Context, from *cluster.Cluster, kind *Kind, each func(state.Object)) error {
	page := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// Which versions Cluster API serves depends on the release.
		resource := kind.GroupVersion().WithResource(kind.Plural)
		found, err := from.Dynamic.Resource(resource).Namespace(kind.Namespace).List(ctx, options)
		if resource.Version = "v1beta2"; apierrors.IsNotFound(err) {
			return from.Dynamic.Resource(resource).Namespace(kind.Namespace).List(ctx, options)
		}
		return found, err
	}
	if kind != ClusterAPIMachines {
		client, err := from.ListWatch(kind.Resource)
		if err != nil {
			return err
		}
		page = client.ListWithContext
	}
	pages := pager.New(page)
	pages.PageSize, pages.PageBufferSize = pageSize, 1
	return pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if object, ok := item.(state.Object); ok {
			each(object)
		}
		return nil
	})
}

// logTail is how many lines are asked for, of each log.
const logTail = 5000

// Investigate reads the pods, the events and the logs that concern some hosts of a running cluster.
// Whatever cannot be read is left out: evidence only ever adds to a finding.
func Investigate(ctx context.Context, from *cluster.Cluster, hosts []state.Host) Evidence {
	s, core := New(state.New("")), from.Kube.CoreV1()
	where := func(field, value string) metav1.ListOptions {
		return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(field, value).String()}
	}
	var logged []corev1.Pod
	if hosts = slices.DeleteFunc(slices.Clone(hosts), func(host state.Host) bool { return host.Name == "" }); len(hosts) == 0 {
		return Evidence{}
	}
	for _, host := range hosts {
		if pods, err := core.Pods("").List(ctx, where("spec.nodeName", host.Name)); err == nil {
			for _, pod := range pods.Items {
				s.Add(&pod)
				if logger, ok := LogOf(pod.Namespace, pod.Name); ok && logger.PerNode {
					logged = append(logged, pod)
				}
			}
		}
		// A kubelet's events carry the Node's name where its UID should be.
		for namespace, name := range map[string]string{corev1.NamespaceDefault: host.Name, state.MachineNamespace: host.MachineName} {
			if name == "" {
				continue
			}
			if events, err := core.Events(namespace).List(ctx, where("involvedObject.name", name)); err == nil {
				for _, event := range events.Items {
					s.Add(&event)
				}
			}
		}
	}
	sandboxes := where("reason", noSandbox)
	sandboxes.Limit = pageSize
	if events, err := core.Events("").List(ctx, sandboxes); err == nil {
		for _, event := range events.Items {
			s.Add(&event)
		}
	}
	for _, pod := range append(logged, controllerPods(ctx, from)...) {
		logger, _ := LogOf(pod.Namespace, pod.Name)
		stream, err := core.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
			Container: logger.Container, Timestamps: true, TailLines: new(int64(logTail)),
		}).Stream(ctx)
		if err == nil {
			log, _ := logger.Read(pod.Name, stream)
			s.Logs = append(s.Logs, log)
			stream.Close()
		}
	}
	return s.Evidence
}

// controllerPods returns the running pods of the loggers that serve the whole cluster.
func controllerPods(ctx context.Context, from *cluster.Cluster) (found []corev1.Pod) {
	// The daemons share a namespace with their controller, and there may be thousands.
	options := metav1.ListOptions{LabelSelector: "k8s-app!=" + state.DaemonName, FieldSelector: "status.phase=Running", Limit: pageSize}
	for _, logger := range Loggers {
		if logger.PerNode {
			continue
		}
		if pods, err := from.Kube.CoreV1().Pods(logger.Namespace).List(ctx, options); err == nil {
			found = append(found, slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !strings.Contains(pod.Name, logger.Pods) })...)
		}
	}
	return found
}
