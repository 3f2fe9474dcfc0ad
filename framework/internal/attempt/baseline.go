package attempt

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// Baseline lets scenarios that begin together share one probe of the other nodes. Each would otherwise
// start its own pods on every node at the same moment. It is safe for concurrent use.
type Baseline struct {
	mu       sync.Mutex
	underWay *baselineProbe
}

type baselineProbe struct {
	nodes []*corev1.Node
	// flawless may be read once done is closed.
	flawless bool
	done     chan struct{}
}

// share calls probe, unless a probe of the same nodes is under way and finds every stage held.
// A flaw is not shared, since each scenario must record it for itself.
func (b *Baseline) share(ctx context.Context, nodes []*corev1.Node, probe func() (flawless bool)) {
	own := &baselineProbe{nodes: nodes, done: make(chan struct{})}
	first := b.join(own)
	if first == own {
		defer b.finish(own)
		own.flawless = probe()
		return
	}
	select {
	case <-first.done:
		if first.flawless && slices.EqualFunc(first.nodes, nodes, func(x, y *corev1.Node) bool { return x.UID == y.UID }) {
			return
		}
	case <-ctx.Done():
	}
	probe()
}

// join returns the probe that is under way, which is own if there was none.
func (b *Baseline) join(own *baselineProbe) *baselineProbe {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.underWay == nil {
		b.underWay = own
	}
	return b.underWay
}

func (b *Baseline) finish(own *baselineProbe) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.underWay = nil
	close(own.done)
}
