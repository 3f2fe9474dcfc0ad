package driver

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/platform"
)

// HostPlain calls scenarios, which runs any number of them with [Plain] drivers, within the current spec.
// Call it last in the body of an It.
//
// Those scenarios must leave Ginkgo alone, since it could not tell one from another. When the spec is over,
// done is called with an error that names each call that they made all the same, or with nil.
func HostPlain(scenarios func(), done func(misuse error)) {
	useGomega(stopAtFailure)
	// The first cleanup to be deferred is the last to run.
	ginkgo.DeferCleanup(func() { done(misuseIn(ginkgo.CurrentSpecReport())) })
	scenarios()
}

func misuseIn(report ginkgo.SpecReport) error {
	var calls []string
	add := func(at types.CodeLocation, call, instead string) {
		if line := fmt.Sprintf("%s: %s; %s", where(at), call, instead); !slices.Contains(calls, line) {
			calls = append(calls, line)
		}
	}
	for _, event := range report.SpecEvents {
		switch {
		case event.SpecEventType == types.SpecEventByStart:
			add(event.CodeLocation, "By", "use env.By")
		case event.SpecEventType == types.SpecEventNodeEnd && event.NodeType == types.NodeTypeCleanupAfterEach:
			add(event.CodeLocation, "DeferCleanup", "use env.Defer")
		}
	}
	switch failure := report.Failure; report.State {
	case types.SpecStateSkipped:
		add(failure.Location, fmt.Sprintf("Skip(%q)", failure.Message), "use env.Skip")
	case types.SpecStateFailed:
		add(failure.Location, fmt.Sprintf("Fail(%q)", failure.Message), "use env.Fail")
	case types.SpecStatePanicked:
		add(failure.Location, fmt.Sprintf("GinkgoRecover caught %q", failure.ForwardedPanic), "assert in the scenario's own goroutine")
	}
	if len(calls) == 0 {
		return nil
	}
	return fmt.Errorf("a scenario that may run beside others (Alone: scenario.Nothing) has called Ginkgo, which runs one spec at a time"+
		"\n\n  %s", strings.Join(calls, "\n  "))
}

// endedByGinkgo keeps the verdict of a scenario that has called Fail or Skip all the same. Call it while recovering from their panic.
// Both panic with one value that lacks their message, so the stack must tell them apart. The message comes with [HostPlain]'s error.
func endedByGinkgo(at types.CodeLocation) error {
	if bytes.Contains(debug.Stack(), []byte("ginkgo/v2.Skip(")) {
		return &platform.NotApplicableError{Reason: "it called Ginkgo's Skip at " + where(at) + ", in place of env.Skip"}
	}
	return &Failure{Message: "it called Ginkgo's Fail, in place of env.Fail", Where: where(at)}
}
