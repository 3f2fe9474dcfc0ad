package prove

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

const (
	// exitCouldNotTest is the suite's exit code for a run that gave no verdict.
	exitCouldNotTest = 11
	// maxRepeats bounds how often a run that neighbours kept from testing is made again.
	maxRepeats = 3
)

// repeatable reports whether a run gave no verdict while a neighbour did something that could be the reason.
func (o Outcome) repeatable() bool {
	return o.Exit == exitCouldNotTest && o.Repeats < maxRepeats && slices.ContainsFunc(o.Acts, busy.Act.Disturbs)
}

// amongNeighbours lets the neighbours go on, calls run once one of them is at work, and returns the acts that overlapped it.
// The neighbours are not paused again here: under some faults their worker cannot be removed.
func (b bench) amongNeighbours(ctx context.Context, run func() error) ([]busy.Act, error) {
	if !b.busy {
		return nil, run()
	}
	if err := b.ResumeNeighbours(ctx); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	err := kube.Await(waiting, func(ctx context.Context) error {
		record, err := b.Neighbours(ctx)
		if err == nil && len(record.UnderWay()) == 0 {
			err = errors.New("no neighbour does anything")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	started := time.Now()
	if err := run(); err != nil {
		return nil, err
	}
	record, err := b.Neighbours(ctx)
	return record.During(started, time.Now()), err
}

// quieten has the neighbours undo their acts, so that no worker of theirs carries a fault into the next run.
func (b bench) quieten(ctx context.Context) error {
	if !b.busy {
		return nil
	}
	return b.PauseNeighbours(ctx)
}
