package prove

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
)

// Runner runs trials with the suite that a user would run, each on a lab of its own.
type Runner struct {
	// Program is nodelife-lab.
	Program string
	// Prefix begins the names of the labs.
	Prefix string
	// Artifacts gets a directory for each trial.
	Artifacts string
	Log       func(format string, args ...any)

	labs atomic.Int32
}

func (t Trial) String() string {
	return fmt.Sprintf("%s_%s_%s", t.Platform, t.Scenario, cmp.Or(t.Fault, "healthy"))
}

// Try runs one trial.
func (r *Runner) Try(ctx context.Context, trial Trial) Outcome {
	started := time.Now()
	r.Log("%s: starting", trial)
	outcome := Outcome{Artifacts: filepath.Join(r.Artifacts, trial.String())}
	if err := r.try(ctx, trial, &outcome); err != nil {
		outcome.Error = err.Error()
	}
	outcome.Seconds = time.Since(started).Round(time.Second).Seconds()
	r.Log("%s: %s after %.0f s", trial, cmp.Or(outcome.Error, fmt.Sprint("exit ", outcome.Exit)), outcome.Seconds)
	return outcome
}

func (r *Runner) try(ctx context.Context, trial Trial, outcome *Outcome) (err error) {
	l, err := lab.Named(fmt.Sprint(r.Prefix, "-", r.labs.Add(1)))
	if err != nil {
		return err
	}
	// An earlier run's result must not pass for this one's.
	if err := errors.Join(os.RemoveAll(outcome.Artifacts), os.MkdirAll(outcome.Artifacts, 0o755)); err != nil {
		return err
	}
	output, err := os.Create(filepath.Join(outcome.Artifacts, "output.log"))
	if err != nil {
		return err
	}
	defer output.Close()
	options := lab.Options{Platform: trial.Platform, Workers: lab.DefaultWorkers, Faults: strings.Fields(trial.Fault), Tethered: true}
	if err := l.Up(ctx, options, func(step string) { fmt.Fprintln(output, step) }); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Down(context.WithoutCancel(ctx))) }()

	// When ctx ends the suite is killed: its cluster is about to go, so it has nothing to clean up.
	cmd := exec.CommandContext(ctx, r.Program, "exec", "--name", l.Name, "--",
		"nodelife", "run", trial.Scenario, "--allow-disruption", "--artifact-dir", outcome.Artifacts)
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return err
	}
	outcome.Exit = cmd.ProcessState.ExitCode()
	status, err := l.Status(ctx)
	if err != nil {
		return err
	}
	outcome.victims = map[fault.Victim][]string{fault.Newcomer: status.Newcomers, fault.FirstWorker: status.Workers[:1]}
	if err := readResult(trial.Scenario, outcome); err != nil {
		return fmt.Errorf("the suite exited %d with no result (see %s): %w", outcome.Exit, output.Name(), err)
	}
	return nil
}

func readResult(id string, outcome *Outcome) error {
	data, err := os.ReadFile(filepath.Join(outcome.Artifacts, "result.json"))
	if err != nil {
		return err
	}
	type scenario struct{ ID, Stage, Node, Message string }
	var result struct {
		Message   string
		Scenarios []scenario
	}
	if err := json.Unmarshal(data, &result); err != nil {
		return err
	}
	i := slices.IndexFunc(result.Scenarios, func(s scenario) bool { return s.ID == id })
	if i < 0 {
		return errors.New(cmp.Or(result.Message, "the scenario did not run"))
	}
	ran := result.Scenarios[i]
	outcome.Stage, outcome.Node = ran.Stage, ran.Node
	outcome.Message, _, _ = strings.Cut(cmp.Or(ran.Message, result.Message), "\n")
	return nil
}
