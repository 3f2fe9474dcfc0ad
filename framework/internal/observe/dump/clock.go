package dump

import (
	"path"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/state"
)

// span is when a gathering ran. A gathering that was interrupted has no end.
type span struct{ start, end time.Time }

// parseSpan reads a timestamp file: lines such as "2021-08-03 12:11:56.9 +0200 CEST m=+1.65".
func parseSpan(data []byte) span {
	data, _ = toUTF8(data) // What cannot be converted holds no times.
	var s span
	for line := range strings.Lines(string(data)) {
		fields := strings.Fields(line)
		if len(fields) < 3 {
			continue
		}
		// The offset is enough, and the zone's name takes forms that Go cannot read back.
		at, err := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(fields[:3], " "))
		if at = at.UTC(); err != nil {
			continue
		}
		if s.start.IsZero() {
			s.start = at
			continue
		}
		if s.end = state.Latest(s.start, s.end, at); at.Before(s.start) {
			s.start = at
		}
	}
	return s
}

// nearestSpan prefers a gathering's own file, written in the cluster, to one above it, written on the user's machine.
func nearestSpan(root string, stamps map[string]span) span {
	for stamps[root].start.IsZero() && root != path.Dir(root) {
		root = path.Dir(root)
	}
	return stamps[root]
}

// clock returns the latest moment at which the objects are known to have been read. Gathering can take
// an hour, so its end would make young work look overdue; but no node's wrong clock may move it past that.
func (s span) clock(newest time.Time) time.Time {
	if !s.end.IsZero() && newest.After(s.end) {
		return s.end.Truncate(time.Second)
	}
	return state.Latest(s.start, newest).Truncate(time.Second).UTC()
}

// lastMention returns the latest time in an object that was in the past when it was written.
func lastMention(object metav1.Object) time.Time {
	latest := state.Latest(object.GetCreationTimestamp().Time, state.TimeOf(object.GetDeletionTimestamp()))
	switch typed := object.(type) {
	case *corev1.Node:
		for _, condition := range typed.Status.Conditions {
			latest = state.Latest(latest, condition.LastHeartbeatTime.Time, condition.LastTransitionTime.Time)
		}
	case *machinev1.Machine:
		latest = state.Latest(latest, state.TimeOf(typed.Status.LastUpdated))
	case *mcfgv1.MachineConfigPool:
		for _, condition := range typed.Status.Conditions {
			latest = state.Latest(latest, condition.LastTransitionTime.Time)
		}
	}
	return latest
}
