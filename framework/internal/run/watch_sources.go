package run

import (
	"context"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/monitor"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/state"
)

// This file has what a watch learns besides the events of its objects.

const (
	versionEvery = 3 * time.Second
	// investigationTime fits the grace period that CI gives a step after its signal.
	investigationTime = 10 * time.Second
	// evidenceAge is how far back a log counts.
	evidenceAge = time.Hour
)

func versionOf(v *configv1.ClusterVersion) recording.Version {
	// Progressing is also true while the operator merely reconciles a change of capabilities. The history tells of upgrades alone.
	history := v.Status.History
	return recording.Version{
		Desired: v.Status.Desired.Version, Image: v.Status.Desired.Image, Completed: len(history) == 0 || history[0].State == configv1.CompletedUpdate,
	}
}

func (w *watcher) followVersion(ctx context.Context) {
	last := versionOf(w.cluster.Version)
	for cluster.Sleep(ctx, versionEvery) == nil {
		// If the API is away, the watches say so.
		read, err := w.cluster.OpenShift.ClusterVersions().Get(ctx, "version", metav1.GetOptions{})
		if err == nil && versionOf(read) != last {
			last = versionOf(read)
			w.note(time.Now(), recording.Note{Version: new(last)})
		}
	}
}

// investigate reads the logs and events about each test's first finding, if the user may. It does not wait for them.
func (w *watcher) investigate() {
	w.with(func(m *monitor.Monitor) {
		for test, host := m.Unexplained(); test != ""; test, host = m.Unexplained() {
			w.helpers.Go(func() {
				ctx, cancel := context.WithTimeout(cluster.WithRetryFor(w.signals.Cleanup, 0), investigationTime)
				defer cancel()
				evidence := snapshot.Investigate(ctx, w.cluster, []state.Host{host})
				w.note(time.Now(), recording.Note{Clues: &recording.Clues{Test: test, Lines: evidence.CluesOf(host, w.cluster.Now().Add(-evidenceAge))}})
			})
		}
	})
}

// sight tells when a watch loses sight of the cluster, and when it has it back.
type sight struct {
	feed   *timeline.Timeline
	seeing bool
	// looked is the last look, and outage and suspended are the sums by then.
	looked            time.Time
	outage, suspended time.Duration
}

func newSight(feed *timeline.Timeline) *sight {
	s := &sight{feed: feed, seeing: true, looked: time.Now()}
	s.outage, _ = feed.Outage()
	return s
}

// look reports whether seeing has changed, and since when. The renewal of a watch is too short to count.
func (s *sight) look(now time.Time) (since time.Time, changed bool) {
	const renewal = 500 * time.Millisecond
	outage, cutOff := s.feed.Outage()
	process := s.feed.Wakefulness()
	lost := (cutOff && (!s.seeing || outage-s.outage > renewal)) || process.Suspended > s.suspended || process.CatchingUp > 0
	if since = now; lost {
		since = s.looked
	}
	changed = lost == s.seeing
	s.seeing, s.looked, s.outage, s.suspended = !lost, now, outage, process.Suspended
	return since, changed
}
