package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/stage"
	st "github.com/nodelife/nodelife/framework/state/statetest"
)

// measureFleet takes the figures that need many Nodes and no kubelets, on one growing cluster.
func measureFleet(ctx context.Context) ([]figure, error) {
	config, err := labConfig()
	if err != nil {
		return nil, err
	}
	f, err := newFleet(ctx, config)
	if err != nil {
		return nil, err
	}
	first := f.size
	var few, many idleReads
	var latency figure
	var small, large, listing usage
	for _, step := range []func() error{
		func() error { return f.grow(ctx, 5) },
		func() error { return few.measure(ctx, config) },
		func() error { return f.grow(ctx, first+sideBySide) },
		func() (err error) {
			latency, err = f.latency(ctx, config, first)
			return err
		},
		func() error { return f.grow(ctx, 500) },
		func() error { return many.measure(ctx, config) },
		func() (err error) {
			small, err = audit(ctx, 5, 500)
			return err
		},
		func() (err error) { // Merely listing the same objects is the nearest thing to a baseline that an audit has.
			listing, err = weighed(ctx, "bash", "-c", "exec oc get -A -o json nodes,machines.machine.openshift.io,csr >/dev/null")
			return err
		},
		func() error { return f.grow(ctx, 5000) },
		func() (err error) {
			large, err = audit(ctx, 5, 5000)
			return err
		},
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return []figure{latency, {
		Measure:  "API reads in an idle minute, 5 nodes",
		Ours:     fmt.Sprint(few.ours),
		Baseline: fmt.Sprint(few.baseline),
		Target:   "1/5 of the baseline",
		Met:      few.ours*5 <= few.baseline,
	}, {
		Measure:  "the same, 500 nodes",
		Ours:     fmt.Sprint(many.ours),
		Baseline: fmt.Sprint(many.baseline),
		Target:   "no more than at 5",
		Met:      many.ours <= few.ours,
	}, {
		Measure:  "live audit, 500 nodes",
		Ours:     small.String(),
		Baseline: "oc get: " + listing.String(),
		Target:   "5 s, 200 MB",
		Met:      small.Took < 5*time.Second && small.Megabytes < 200,
	}, {
		Measure:  "the same, 5,000 nodes",
		Ours:     large.String(),
		Baseline: "at 500: " + small.String(),
		Target:   "12 times each",
		Met:      large.Took <= 12*small.Took && large.Megabytes <= 12*small.Megabytes,
	}}, nil
}

// audit returns the median of some audits, each of which must find that many nodes and nothing wrong.
func audit(ctx context.Context, runs, nodes int, args ...string) (usage, error) {
	var times []time.Duration
	var peaks []float64
	for range runs {
		ran, err := weighed(ctx, beside("nodelife"), append([]string{"audit", "-o", "json"}, args...)...)
		if err != nil {
			return usage{}, err
		}
		var report struct{ Nodes int }
		if err := json.Unmarshal(ran.Stdout, &report); err != nil || report.Nodes != nodes {
			return usage{}, errors.Join(fmt.Errorf("the audit judged %d of %d nodes", report.Nodes, nodes), err)
		}
		times, peaks = append(times, ran.Took), append(peaks, ran.Megabytes)
	}
	return usage{Took: median(times), Megabytes: median(peaks)}, nil
}

// idleReads counts what two waits for a node that never comes ask of the API in the same minute.
type idleReads struct{ ours, baseline int64 }

func (r *idleReads) measure(ctx context.Context, config *rest.Config) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ourConfig, ours := counting(config)
	watcher, err := node.Watch(ctx, ourConfig)
	if err != nil {
		return err
	}
	baselineConfig, baseline := counting(config)
	kube, err := kubernetes.NewForConfig(baselineConfig)
	if err != nil {
		return err
	}
	ended := make(chan error, 2)
	go func() { ended <- watcher.Await(ctx, node.Named("absent"), node.Joined()...) }()
	go func() { ended <- eventuallyReady(ctx, kube, "absent") }()
	if err := sleep(ctx, time.Second); err != nil {
		return err
	}
	ours.Store(0)
	baseline.Store(0)
	select {
	case err := <-ended:
		return errors.Join(errors.New("a wait did not last the minute"), err)
	case <-time.After(time.Minute):
		*r = idleReads{ours.Load(), baseline.Load()}
		return nil
	}
}

const changes, sideBySide = 100, 10

// latency turns Nodes Ready at random moments, with both waits waiting for the same change.
func (f *fleet) latency(ctx context.Context, config *rest.Config, first int) (figure, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watcher, err := node.Watch(ctx, config, node.WithSettle(0))
	if err != nil {
		return figure{}, err
	}
	ours, baseline := make([]time.Duration, changes), make([]time.Duration, changes)
	group, ctx := errgroup.WithContext(ctx)
	for lane := range sideBySide {
		group.Go(func() (err error) {
			chance := rand.New(rand.NewPCG(1, uint64(lane)))
			for i := lane; i < changes && err == nil; i += sideBySide {
				ours[i], baseline[i], err = f.race(ctx, watcher, st.Node(first+lane).Name, time.Duration(chance.Int64N(int64(pollEvery))))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return figure{}, err
	}
	ourMedian, baselineMedian := median(ours), median(baseline)
	return figure{
		Measure:  "from a change to the wait's return, median of 100",
		Ours:     ourMedian.Round(100 * time.Microsecond).String(),
		Baseline: baselineMedian.Round(time.Millisecond).String(),
		Target:   "1/25 of the baseline",
		Met:      ourMedian*25 <= baselineMedian,
	}, nil
}

// race starts our wait and the baseline's, and makes the Node Ready after a delay. It times both waits from the sending of that change.
func (f *fleet) race(
	ctx context.Context, watcher *node.Watcher, name string, after time.Duration,
) (ours, baseline time.Duration, err error) {
	set := func(status corev1.ConditionStatus) error {
		patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":%q}]}}`, status)
		_, err := f.Kube.CoreV1().Nodes().PatchStatus(ctx, name, patch)
		return err
	}
	if err := errors.Join(set(corev1.ConditionFalse), sleep(ctx, time.Second)); err != nil {
		return 0, 0, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var waits sync.WaitGroup
	var returned [2]time.Time
	var errs [3]error
	waits.Go(func() {
		errs[0] = watcher.Await(ctx, node.Named(name), stage.Ready)
		returned[0] = time.Now()
	})
	waits.Go(func() {
		errs[1] = eventuallyReady(ctx, f.Kube, name)
		returned[1] = time.Now()
	})
	time.Sleep(after)
	sent := time.Now()
	errs[2] = set(corev1.ConditionTrue)
	if errs[2] != nil {
		stop()
	}
	waits.Wait()
	if returned[0].Before(sent) {
		return 0, 0, errors.Join(errors.New("the wait returned before the change"), errs[0])
	}
	return returned[0].Sub(sent), returned[1].Sub(sent), errors.Join(errs[:]...)
}
