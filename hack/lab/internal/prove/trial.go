package prove

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
)

// Runner runs series with the suite that a user would run, each on a lab of its own.
type Runner struct {
	// Program is nodelife-lab.
	Program string
	// Prefix begins the names of the labs.
	Prefix string
	// Artifacts gets a directory for each series, with one for each of its runs.
	Artifacts string
	// Busy seeds the labs' neighbours. With 0 the labs are quiet.
	Busy uint64
	Log  func(format string, args ...any)

	labs, repeats atomic.Int32
}

// bench is the lab of one series.
type bench struct {
	lab.Lab
	program, scenario string
	interrupt         string
	busy              bool
	// log gets what is done between the runs.
	log *os.File
}

// Try runs a series. After an error that may have left the lab broken, the remaining runs have that error as their outcome.
func (r *Runner) Try(ctx context.Context, series Series) []Outcome {
	title := series.Platform + "_" + series.Scenario
	if series.Real != "" {
		title += "_real-" + string(series.Real)
	}
	if series.Interrupt != "" {
		title += "_" + series.Interrupt
	}
	dir := filepath.Join(r.Artifacts, title)
	b, err := r.start(ctx, series, dir)
	if err == nil {
		defer func() {
			if err := errors.Join(b.Down(context.WithoutCancel(ctx)), b.log.Close()); err != nil {
				r.Log("%s: %v", title, err)
			}
		}()
	}
	outcomes := make([]Outcome, len(series.Faults))
	for i, name := range series.Faults {
		outcome, started := &outcomes[i], time.Now()
		if err == nil {
			err = r.decide(ctx, b, name, filepath.Join(dir, fmt.Sprintf("%02d_%s", i+1, cmp.Or(name, "healthy"))), outcome)
		} else {
			outcome.Error = err.Error()
		}
		outcome.Seconds = time.Since(started).Round(time.Second).Seconds()
		ending := cmp.Or(outcome.Error, strings.TrimSpace(fmt.Sprint("exit ", outcome.Exit, " ", outcome.Stage)))
		r.Log("%s, %s: %s after %.0f s", title, cmp.Or(name, "healthy"), ending, outcome.Seconds)
	}
	return outcomes
}

// decide makes one run of a series, and heals the lab after it. A run that a neighbour may have kept
// from testing is made again, with its reports in a directory beside the first. After an error the lab may be broken.
func (r *Runner) decide(ctx context.Context, b bench, name, dir string, outcome *Outcome) error {
	*outcome = Outcome{Artifacts: dir}
	for {
		if err := b.try(ctx, name, outcome); err != nil {
			outcome.Error = err.Error()
			return err
		}
		if name == "" && !b.busy {
			return nil
		}
		if err := b.heal(ctx, name, outcome.Artifacts); err != nil || !outcome.repeatable() {
			return err
		}
		r.repeats.Add(1)
		r.Log("%s could not test while a neighbour acted, and is repeated: %s", outcome.Artifacts, outcome.Message)
		*outcome = Outcome{Artifacts: fmt.Sprintf("%s_repeat-%d", dir, outcome.Repeats+1), Repeats: outcome.Repeats + 1}
	}
}

// Repeats counts the runs that were made again, in all series.
func (r *Runner) Repeats() int { return int(r.repeats.Load()) }

func (r *Runner) start(ctx context.Context, series Series, dir string) (b bench, err error) {
	if err := context.Cause(ctx); err != nil {
		return b, err
	}
	b = bench{program: r.Program, scenario: series.Scenario, interrupt: series.Interrupt, busy: r.Busy != 0}
	if b.Lab, err = lab.Named(fmt.Sprint(r.Prefix, "-", r.labs.Add(1))); err != nil {
		return b, err
	}
	// An earlier run's result must not pass for this one's.
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return b, err
	}
	if b.log, err = os.Create(filepath.Join(dir, "lab.log")); err != nil {
		return b, err
	}
	options := lab.Options{Platform: series.Platform, Workers: lab.DefaultWorkers, Tethered: true}
	if series.Real != "" {
		options.Real = append(options.Real, series.Real)
	}
	if b.busy {
		// Each series gets a schedule of its own, whichever lab comes up first.
		options.Busy = r.Busy<<32 | uint64(crc32.ChecksumIEEE([]byte(series.Platform+series.Scenario)))
	}
	if err := b.Up(ctx, options, b.say); err != nil {
		return b, errors.Join(err, b.log.Close())
	}
	return b, nil
}

func (b bench) say(text string) { fmt.Fprintln(b.log, text) }

// nodelife is killed when ctx ends: its cluster is about to go, so it has nothing to clean up.
func (b bench) nodelife(ctx context.Context, output io.Writer, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.program, append([]string{"exec", "--name", b.Name, "--", "nodelife"}, args...)...)
	cmd.Stdout, cmd.Stderr = output, output
	return cmd
}

// try runs the scenario once, under the named fault if there is one.
func (b bench) try(ctx context.Context, name string, outcome *Outcome) error {
	if err := os.Mkdir(outcome.Artifacts, 0o755); err != nil {
		return err
	}
	output, err := os.Create(filepath.Join(outcome.Artifacts, "output.log"))
	if err != nil {
		return err
	}
	defer output.Close()
	args := []string{"run", b.scenario, "--allow-disruption", "--artifact-dir", outcome.Artifacts}
	if b.interrupt != "" && name == "" {
		args = append(args, "--interrupt", b.interrupt)
	} else if b.interrupt != "" {
		args = append(args, "--interrupt", "sweep")
	}
	if name != "" {
		// Some faults keep a Machine from ever going, so cleanup comes after the clearing.
		args = append(args, "--keep-on-failure")
		if err := b.SetFault(ctx, name, true, b.say); err != nil {
			return err
		}
	}
	cmd := b.nodelife(ctx, output, args...)
	outcome.Acts, err = b.amongNeighbours(ctx, func() error {
		if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	outcome.Exit = cmd.ProcessState.ExitCode()
	status, err := b.Status(ctx)
	if err != nil {
		return err
	}
	outcome.victims = map[fault.Victim][]string{fault.Newcomer: status.Newcomers, fault.FirstWorker: status.Workers[:1]}
	if err := readResult(b.scenario, outcome); err != nil {
		return fmt.Errorf("the suite exited %d with no result (see %s): %w", outcome.Exit, output.Name(), err)
	}
	return nil
}

// heal clears the named fault if there is one, has the suite clean up,
// and waits until the scenario could run again.
func (b bench) heal(ctx context.Context, name, artifacts string) error {
	var err error
	if name != "" {
		err = b.SetFault(ctx, name, false, b.say)
	}
	if err == nil {
		err = b.quieten(ctx)
	}
	if err == nil {
		err = b.nodelife(ctx, b.log, "cleanup", "--artifact-dir", artifacts).Run()
	}
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
		defer cancel()
		err = kube.Await(ctx, func(ctx context.Context) error {
			var plan strings.Builder
			err := b.nodelife(ctx, &plan, "plan", b.scenario).Run()
			if err != nil || !strings.Contains(plan.String(), b.scenario+": runs") {
				return errors.Join(err, errors.New(plan.String()))
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("the lab did not recover from %s (see %s): %w", cmp.Or(name, "a healthy run"), b.log.Name(), err)
	}
	return nil
}

var resembles = regexp.MustCompile(`(?m)^  resembles +bug (.*)$`)

func readResult(id string, outcome *Outcome) error {
	data, err := os.ReadFile(filepath.Join(outcome.Artifacts, "result.json"))
	if err != nil {
		return err
	}
	type bug struct {
		ID      string
		FailsAt []string
	}
	type scenario struct {
		ID, Stage, Node, Message, LikelyCause, Interrupt string
		FailsAt                                          []string
		Bugs                                             []bug
	}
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
	outcome.Stage, outcome.Node, outcome.LikelyCause = ran.Stage, ran.Node, ran.LikelyCause
	outcome.Interrupt = ran.Interrupt
	if named := resembles.FindStringSubmatch(ran.Message); named != nil {
		outcome.resembles = strings.Split(named[1], ", ")
	}
	outcome.accepted = map[string][]string{"": ran.FailsAt}
	for _, bug := range ran.Bugs {
		outcome.accepted[bug.ID] = bug.FailsAt
	}
	outcome.Message, _, _ = strings.Cut(cmp.Or(ran.Message, result.Message), "\n")
	return nil
}
