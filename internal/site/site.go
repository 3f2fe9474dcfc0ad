// Package site is one cluster as a run sees it, and the only way in which a run changes it:
// each change here is written to the ledger first.
package site

import (
	"context"
	"fmt"
	"maps"
	"os"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/text"
	"github.com/nodelife/nodelife/internal/timeline"
	"github.com/nodelife/nodelife/internal/wait"
)

// Adapters returns the adapter for a cluster's platform, or nil if there is none.
type Adapters func(platform.Cluster) platform.Adapter

// For returns a cluster's adapter, which takes its settings from the environment.
func (a Adapters) For(c *cluster.Cluster) platform.Adapter {
	return a(platform.Cluster{Infrastructure: c.Infrastructure, Kube: c.Kube, Dynamic: c.Dynamic, Getenv: os.Getenv})
}

// Site is safe for concurrent use once its fields are set.
type Site struct {
	*wait.Waiter
	Cluster *cluster.Cluster
	// Adapter is nil on a platform that has none.
	Adapter platform.Adapter
	// Ledger is nil until the lease is held, and so for commands that only read.
	Ledger *ledger.Ledger
	// Image overrides the machine-config daemon's image for pods.
	Image string
	// Unchecked, if set, is told of each claim that could not be checked.
	Unchecked func(claim string)

	spaceMu sync.Mutex
	space   *pods.Space
	// spaces counts the namespaces that the run has asked for.
	spaces int

	provider providerProof
}

// Open connects and starts the timeline, which runs until ctx ends. It changes nothing.
func Open(ctx context.Context, config *rest.Config, adapters Adapters, timeouts wait.Budgets) (*Site, error) {
	c, err := cluster.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	line, err := timeline.Start(ctx, c)
	if err != nil {
		return nil, err
	}
	budgets := wait.DefaultBudgets(c.Platform())
	maps.Copy(budgets, timeouts)
	return &Site{
		Waiter:  &wait.Waiter{Timeline: line, Budgets: budgets},
		Cluster: c,
		Adapter: adapters.For(c),
	}, nil
}

// NoteUnchecked says that a claim at a stage could not be checked, and why.
func (s *Site) NoteUnchecked(at stage.Stage, claim, why string) {
	if s.Unchecked != nil {
		s.Unchecked(fmt.Sprintf("%s: %s: %s", at, claim, text.Line(why)))
	}
}

// Act makes a change to something that another entry will remove or restore.
func (s *Site) Act(ctx context.Context, scenario, what string, act func() error) error {
	if _, err := s.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Act: &ledger.Act{What: what}}); err != nil {
		return err
	}
	return act()
}

// Create makes an object that carries the run's mark.
func (s *Site) Create(ctx context.Context, scenario string, object *unstructured.Unstructured) error {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	labels := map[string]string{}
	maps.Copy(labels, object.GetLabels())
	labels[ledger.MarkLabel] = s.Ledger.Mark()
	object.SetLabels(labels)

	entry, err := s.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Object: &ledger.Object{
		Group: resource.Group, Version: resource.Version, Resource: resource.Resource, Namespace: object.GetNamespace(), Name: object.GetName(),
	}})
	if err != nil {
		return err
	}
	client := s.Cluster.Dynamic.Resource(resource).Namespace(object.GetNamespace())
	if _, err = client.Create(ctx, object, metav1.CreateOptions{}); err != nil {
		// A repeated request finds its own work; anything else of that name is not ours to use.
		if found, getErr := client.Get(ctx, object.GetName(), metav1.GetOptions{}); getErr != nil || found.GetLabels()[ledger.MarkLabel] != entry.Run {
			return fmt.Errorf("creating %s: %w", entry, err)
		}
	}
	return nil
}
