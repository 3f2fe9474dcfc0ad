package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodelife/nodelife/framework/internal/released"
	"github.com/nodelife/nodelife/framework/internal/report/variant"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// Read finds every result below the directories, and tells what they show together.
// A file that cannot be read is named in the report. It is an error if none can.
func Read(ctx context.Context, dirs []string) (*Report, error) {
	paths, unreadable, err := find(ctx, dirs)
	if err != nil {
		return nil, err
	}
	runs, errs := make([]*run, len(paths)), make([]error, len(paths))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		group.Go(func() error {
			if ctx.Err() == nil {
				runs[i], errs[i] = load(path)
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if err != nil {
			unreadable = append(unreadable, Unreadable{paths[i], strings.TrimPrefix(err.Error(), paths[i]+": ")})
		}
	}
	runs = slices.DeleteFunc(runs, func(r *run) bool { return r == nil })
	switch {
	case len(runs) == 0 && len(unreadable) > 0:
		return nil, fmt.Errorf("no result can be read: %s: %s", unreadable[0].Path, unreadable[0].Reason)
	case len(runs) == 0:
		return nil, fmt.Errorf("there is no %s below %s: name the directories that hold the runs' artifacts",
			result.FileName, strings.Join(dirs, ", "))
	}
	report := judge(runs)
	report.Unreadable = append(report.Unreadable, unreadable...)
	return report, nil
}

// find follows a link that is named, and a link to a result, but none to a directory on the way, which could lead in a circle.
func find(ctx context.Context, dirs []string) (paths []string, unreadable []Unreadable, _ error) {
	for _, dir := range dirs {
		info, err := os.Stat(dir)
		if err != nil {
			return nil, nil, fmt.Errorf("looking for results: %w", err)
		}
		if !info.IsDir() {
			paths = append(paths, filepath.Clean(dir))
			continue
		}
		if err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				unreadable = append(unreadable, Unreadable{path, err.Error()})
			} else if entry.Name() == result.FileName && !entry.IsDir() {
				paths = append(paths, path)
			}
			return context.Cause(ctx)
		}); err != nil {
			return nil, nil, err
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), unreadable, nil
}

// run is what a history needs of one result.
type run struct {
	path    string
	cluster result.Cluster
	variant variant.Variant
	// recordsVariant is false for the result of an older nodelife, whose variant is only what can be inferred.
	recordsVariant bool
	started        time.Time
	seconds        float64
	// planned names all its scenarios, which tells the shards of one job apart.
	planned string
	// points has those of the scenarios that were not skipped, by ID.
	points map[string]Point
}

func load(path string) (*run, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // Opening a pipe would wait for a writer.
		return nil, errors.New("it is not a regular file")
	}
	record, err := result.Load(path)
	if err != nil {
		return nil, err
	}
	return reduce(path, record), nil
}

func reduce(path string, record *result.Run) *run {
	r := &run{
		path: path, cluster: record.Cluster, variant: variant.Of(record), recordsVariant: record.Variant != nil,
		started: record.Started.UTC(), seconds: record.Seconds, points: map[string]Point{},
	}
	for _, s := range record.Scenarios {
		r.planned += s.ID + " "
		point := Point{Started: r.started, Path: path, Result: s.Result, Bug: record.Bug}
		switch s.Result {
		case result.Skipped:
			continue
		case result.Passed:
			point.Seconds = stageTimes(s.Spans)
		case result.Failed:
			point.Failure = failureOf(s)
		default:
			point.Result, point.Failure = result.Inconclusive, whyUntested(s, record)
		}
		r.points[s.ID] = point
	}
	return r
}

func failureOf(s result.Scenario) Failure {
	cause := causeOf(s)
	return Failure{
		Stage:       s.Stage,
		Code:        cmp.Or(s.Code, released.Code(cause)),
		Cause:       cmp.Or(cause, "no cause was recorded"),
		LikelyCode:  cmp.Or(s.LikelyCode, released.LikelyCode(s.LikelyCause)),
		LikelyCause: s.LikelyCause,
	}
}

// whyUntested takes the message's first line for the cause, as that also says what the scenario was trying to do.
func whyUntested(s result.Scenario, record *result.Run) Failure {
	headline, _ := text.SplitFirstLine(cmp.Or(s.Message, record.Message, "no reason was recorded"))
	return Failure{Code: cmp.Or(s.Code, released.Code(causeOf(s))), Cause: headline, untestedAt: s.Stage}
}

// causeOf also reads the results of the first release, which wrote the cause only in the message.
func causeOf(s result.Scenario) string {
	headline, _ := text.SplitFirstLine(s.Message)
	headline = strings.TrimPrefix(headline, "node stuck at "+string(s.Stage)+": ")
	headline = strings.TrimPrefix(headline, "could not judge "+string(s.Stage)+": ")
	return cmp.Or(s.Cause, headline)
}

// stageTimes takes the longest wait for each stage, which depends least on how many repeats a run had.
func stageTimes(spans []result.Span) map[stage.Stage]float64 {
	times := map[stage.Stage]float64{}
	for _, span := range spans {
		if span.Met && !span.From.IsZero() && !span.To.Before(span.From) {
			times[span.Stage] = max(times[span.Stage], span.To.Sub(span.From).Round(time.Second/10).Seconds())
		}
	}
	return times
}
