package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	machineclient "github.com/openshift/client-go/machine/clientset/versioned/typed/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/state"
)

// measureVerdict takes the figures of a whole run that waits for a host which is slow to boot.
func measureVerdict(ctx context.Context) ([]figure, error) {
	config, err := labConfig()
	if err != nil {
		return nil, err
	}
	// The bench has a client of its own, so that the audit log tells its requests from the suite's.
	client, err := machineclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	chance := rand.New(rand.NewPCG(1, 0))
	var ours, baseline []time.Duration
	var idle int
	for i := range 5 {
		a, b, err := failMachine(ctx, client.Machines(state.MachineNamespace), func() (err error) {
			if i == 0 {
				idle, err = readsInAMinute(ctx)
			}
			return errors.Join(err, sleep(ctx, time.Duration(chance.Int64N(int64(pollEvery)))))
		})
		if err != nil {
			return nil, err
		}
		ours, baseline = append(ours, a), append(baseline, b)
	}
	polls, slowest := int(time.Minute/pollEvery), slices.Max(ours)
	return []figure{{
		Measure:  "from a Failed Machine to the printed verdict, slowest of 5",
		Ours:     slowest.Round(time.Millisecond).String(),
		Baseline: slices.Max(baseline).Round(time.Millisecond).String(),
		Target:   "2 s",
		Met:      slowest < 2*time.Second,
	}, {
		Measure:  "API reads of a whole run in an idle minute",
		Ours:     fmt.Sprint(idle),
		Baseline: fmt.Sprint(polls, " by its interval"),
		Target:   "1/5 of the baseline",
		Met:      idle*5 <= polls,
	}}, nil
}

// failMachine starts a run, calls meanwhile once the run waits for a boot, and then fails the Machine.
// It times the run's verdict, evidence included, and a baseline that looks for the same phase.
func failMachine(
	ctx context.Context, machines machineclient.MachineInterface, meanwhile func() error,
) (ours, baseline time.Duration, err error) {
	dir, err := os.MkdirTemp("", "nodelife-bench-")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, "nodelife", "run", "machineset-scale", "--allow-disruption", "--artifact-dir", dir)
	stdout, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		return 0, 0, err
	}
	lines := bufio.NewScanner(stdout)
	reach := func(text string) error {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return nil
			}
		}
		return fmt.Errorf("the run never printed %q", text)
	}
	if err := reach("ok   instance"); err != nil {
		return 0, 0, err
	}
	marked := metav1.ListOptions{LabelSelector: state.MarkLabel}
	made, err := machines.List(ctx, marked)
	if err != nil || len(made.Items) != 1 {
		return 0, 0, errors.Join(errors.New("the run has not exactly one Machine"), err)
	}
	noticed := make(chan time.Time, 1)
	go func() {
		defer close(noticed)
		if eventually(ctx, func(ctx context.Context) (bool, error) {
			now, err := machines.List(ctx, marked)
			if err != nil {
				return false, err
			}
			// The run's cleanup may delete the Machine before the next poll.
			cleanedUp := len(now.Items) == 0 || now.Items[0].DeletionTimestamp != nil
			return cleanedUp || state.Phase(&now.Items[0]) == machinev1.PhaseFailed, nil
		}) == nil {
			noticed <- time.Now()
		}
	}()
	if err := meanwhile(); err != nil {
		return 0, 0, err
	}

	sent := time.Now()
	patch := []byte(`{"status":{"phase":"Failed","errorMessage":"the instance was refused"}}`)
	if _, err = machines.Patch(ctx, made.Items[0].Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"); err == nil {
		err = reach("node stuck at instance")
	}
	ours = time.Since(sent)
	if err != nil {
		return 0, 0, err
	}
	_, _ = io.Copy(io.Discard, stdout)
	err = cmd.Wait()
	if cmd.ProcessState.ExitCode() != result.ExitRegression {
		return 0, 0, errors.Join(errors.New("the run did not end as a regression"), err)
	}
	at, ok := <-noticed
	if !ok {
		return 0, 0, errors.New("the baseline never saw the failure")
	}
	return ours, at.Sub(sent), nil
}

// readsInAMinute counts the reads that the API server logs for nodelife.
func readsInAMinute(ctx context.Context) (count int, err error) {
	from := time.Now()
	if err := sleep(ctx, time.Minute); err != nil {
		return 0, err
	}
	log, err := timed(ctx, "nodelife-lab", "audit-log")
	if err != nil {
		return 0, err
	}
	var ever int
	for line := range strings.Lines(string(log.Stdout)) {
		var event struct {
			Verb, UserAgent          string
			RequestReceivedTimestamp time.Time
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			return 0, fmt.Errorf("reading the audit log: %w", err)
		}
		if !strings.HasPrefix(event.UserAgent, "nodelife/") || !slices.Contains([]string{"get", "list", "watch"}, event.Verb) {
			continue
		}
		ever++
		if event.RequestReceivedTimestamp.After(from) {
			count++
		}
	}
	if ever == 0 {
		return 0, errors.New("the audit log shows no read of nodelife's at all")
	}
	return count, nil
}
