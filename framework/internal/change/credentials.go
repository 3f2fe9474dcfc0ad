package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// grants holds the permissions that each use was found to lack. EC2 allows few calls for a console, so an answer is kept for the run.
type grants struct {
	sync.Mutex
	missing map[platform.Use][]string
}

// Allowed asks the provider whether its credentials permit a use. refusal names the permissions that they lack.
// If the provider could not tell, refusal is nil and doubt says why.
func (c *Client) Allowed(ctx context.Context, use platform.Use) (refusal, doubt error) {
	missing, err := c.missingPermissions(ctx, use)
	switch {
	case err != nil:
		return nil, fmt.Errorf("could not tell whether the %s credentials are enough for %s: %w", c.Adapter.Name(), use, err)
	case len(missing) > 0:
		return &platform.SettingError{
			Setting: "the least permissions on the platform's page of the docs",
			Err:     fmt.Errorf("the %s credentials lack permissions for %s: %s", c.Adapter.Name(), use, strings.Join(missing, ", ")),
		}, nil
	}
	return nil, nil
}

func (c *Client) missingPermissions(ctx context.Context, use platform.Use) ([]string, error) {
	checker, ok := c.Adapter.(platform.PermissionChecker)
	if !ok {
		return nil, errors.New("the platform offers no dry run")
	}
	kept := &c.common().grants
	kept.Lock()
	defer kept.Unlock()
	if missing, known := kept.missing[use]; known {
		return missing, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	missing, err := checker.MissingPermissions(ctx, use, c.SampleWorker())
	if err != nil {
		return nil, err
	}
	if kept.missing == nil {
		kept.missing = map[platform.Use][]string{}
	}
	kept.missing[use] = missing
	return missing, nil
}

// SampleWorker names a worker that is known to run, one with a providerID if there is any. It is empty if there is none.
func (c *Client) SampleWorker() platform.Ref { return c.sampleOf(facts.IsWorker) }

func (c *Client) sampleOf(kind func(*corev1.Node) bool) (sample platform.Ref) {
	ready := c.Timeline.Nodes(func(node *corev1.Node) bool { return kind(node) && state.IsReady(node) })
	// A Node stays Ready for a while after its instance has gone, and the oldest is the least likely to be leaving.
	slices.SortStableFunc(ready, func(a, b *corev1.Node) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	if len(ready) == 0 {
		return sample
	}
	node := ready[max(0, slices.IndexFunc(ready, func(node *corev1.Node) bool { return node.Spec.ProviderID != "" }))]
	return platform.Ref{ProviderID: node.Spec.ProviderID, Name: node.Name}
}
