package check

import (
	"context"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Probe finds out something about a host that the API's watched objects do not say.
type Probe struct {
	// Name is the key of its findings. It must be unique within a wait.
	Name string
	// Ask is called every few seconds. It is nil for the built-in probes, which the suite knows by name.
	Ask func(context.Context, Access, state.Host) (any, error)
}

// InstanceProbe asks the provider about the host, if the run has credentials. Its finding is the host's Seen.Instance.
var InstanceProbe = Probe{Name: "instance"}

// Access is what a probe may use to look.
type Access struct {
	// Kube and Dynamic refuse every write.
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface
	// OnHost runs a bash script as root in the host's own file system, and returns up to 4 KB of its output.
	// If the script exits non-zero, the error is a [*ScriptError]: return it from ask only if that status says nothing of the host.
	// The script must only read, as nothing undoes what it changes.
	OnHost func(ctx context.Context, script string) (string, error)
}

// Polled returns a check that brings its own probe. The suite calls ask every few seconds, and gives judge
// the latest answer. While ask fails the verdict is [Unknown], so an error of ask never counts as a regression.
func Polled[T any](
	s stage.Stage, name string, ask func(context.Context, Access, state.Host) (T, error), judge func(state.Host, T) Verdict,
) Check {
	return Check{
		Stage: s,
		Judge: func(host state.Host) Verdict {
			return onObserved(Finding[T](host, name), func(answer T) Verdict { return judge(host, answer) })
		},
		Probes: []Probe{{Name: name, Ask: func(ctx context.Context, access Access, host state.Host) (any, error) {
			return ask(ctx, access, host)
		}}},
	}
}

// Finding returns the latest result of the probe with that name, or nil if that probe is not running.
// It is for a check to which a probe's silence means something. Any other check is simpler with [Polled].
func Finding[T any](host state.Host, name string) *state.Observed[T] {
	seen := host.Seen.Polled[name]
	if seen == nil {
		return nil
	}
	value, _ := seen.Value.(T) // There is none while the probe has no answer.
	return &state.Observed[T]{
		Value: value, Unavailable: seen.Unavailable, Permanent: seen.Permanent, NotStarted: seen.NotStarted, Rejected: seen.Rejected,
	}
}

// NoFinding is the verdict where a probe has no result. It is never a regression.
func NoFinding[T any](seen *state.Observed[T]) Verdict {
	switch {
	case seen == nil:
		return NewFault("no-probe-run", "it takes a probe on the node, and none was run").Unmet(Unknown)
	case seen.Permanent:
		return ProbeNeverRan.CouldNotTest(Blocked, seen.Unavailable)
	}
	return NewFault("probe-gave-no-result", "the probe gave no result").Unmet(Unknown, seen.Unavailable)
}

// onObserved guards a stage that rests on a probe alone.
func onObserved[T any](seen *state.Observed[T], judge func(T) Verdict) Verdict {
	if seen == nil || seen.Permanent || seen.Unavailable != "" {
		return NoFinding(seen)
	}
	return judge(seen.Value)
}
