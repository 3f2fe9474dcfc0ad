package suitetest

import (
	"context"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
)

// extraMachines follows the suite's Machines until stop, which returns the most that there were at a time and were not being deleted.
// A bare watch would not do: the API server may end it at any time, and the count would then stay too low.
func (l lab) extraMachines() (stop func() int) {
	l.Helper()
	machines := schema.GroupVersionResource{Group: "machine.openshift.io", Version: "v1beta1", Resource: "machines"}
	factory := dynamicinformer.NewFilteredDynamicSharedInformerFactory(l.dynamic, 0, metav1.NamespaceAll,
		func(options *metav1.ListOptions) { options.LabelSelector = "nodelife.github.io/run" })
	live, most := map[string]bool{}, 0
	see := func(object any, gone bool) {
		name, _ := cache.DeletionHandlingMetaNamespaceKeyFunc(object)
		live[name] = true
		if gone || object.(metav1.Object).GetDeletionTimestamp() != nil {
			delete(live, name)
		}
		most = max(most, len(live))
	}
	_, err := factory.ForResource(machines).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { see(object, false) },
		UpdateFunc: func(_, object any) { see(object, false) },
		DeleteFunc: func(object any) { see(object, true) },
	})
	l.check(err)
	ctx, cancel := context.WithCancel(l.Context())
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return func() int {
		cancel()
		factory.Shutdown()
		return most
	}
}

// withinLimit runs the suite, which must pass with no more than the default of two extra workers,
// and must order none during a scenario that depends on the worker pool.
func (l lab) withinLimit(run *process) ended {
	l.Helper()
	peak := l.extraMachines()
	end := run.wait()
	if most := peak(); most > 2 {
		l.Errorf("there were %d extra workers at a time:\n%s", most, end.output)
	}
	for _, scenario := range end.is(0).result().Scenarios {
		if scenario.ID == "node-reregister" && scenario.observed(orderedAhead) {
			l.Errorf("a worker was ordered during %s", scenario.ID)
		}
	}
	return end
}

const orderedAhead, servesAgain = "a worker for later use boots", "serves again"

func (s scenarioResult) observed(text string) bool {
	return strings.Contains(strings.Join(s.Observations, "\n"), text)
}

func sharedWorkers(l lab) {
	l.longStep("a shared worker's failure is its own scenario's, and it serves no other", func(l lab) {
		l.awaitFit("serving-cert-renewal")
		before := l.snapshot()
		l.fault("drain-ignores-hook")
		end := l.disrupt("serving-cert-renewal", "drain-respects-budget", "kubelet-restart").wait().is(10)
		ran := end.result().Scenarios
		first, failed, last := ran[0], ran[1], ran[2]
		if first.Result != "passed" || failed.Stage != "drain" || last.Result != "passed" {
			l.Fatalf("want only the drain to fail:\n%s", end.output)
		}
		if !strings.Contains(first.Trigger, failed.Node) || !failed.observed(servesAgain) {
			l.Errorf("the drain did not fail on the worker that was handed on:\n%s", end.output)
		}
		// The worker that was ordered for the last scenario was there during the failure too.
		sets := regexp.MustCompile(orderedAhead + `.* MachineSet (\S+)`).FindStringSubmatch(end.output)
		untilLast, _, _ := strings.Cut(end.output, "\nkubelet-restart: ")
		if sets == nil || !strings.Contains(untilLast, "cleaning up: MachineSet "+sets[1]) || strings.Contains(last.Trigger, failed.Node) {
			l.Errorf("the last scenario did not get a fresh worker:\n%s", end.output)
		}
		l.unchanged(before)
	})
	l.step("a limit that a scenario cannot keep skips it", func(l lab) {
		l.nodelife("plan", "-o=wide", "--max-extra-workers=1").wait().
			is(0, "at most 1 extra", "machine-replace: runs", "scale-down-victim: skipped: it takes --max-extra-workers of at least 2")
		l.nodelife("plan", "-o=wide", "--max-extra-workers=0", "--node", l.workers()[0]).wait().
			is(0, "machineset-scale: skipped", "node-reboot: runs")
		l.nodelife("plan", "--max-extra-workers=-1").wait().is(2, "must not be negative")
	})
}
