package scenario

import (
	"context"
	"errors"
	"fmt"

	"github.com/onsi/ginkgo/v2"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/stage"
)

const runningScript = "run a script on the worker"

// Run runs a bash script as root on a disposable worker, in the host's own file system, and returns up to 4 KB of its output.
// Nothing undoes what the script changes, so a scenario that passes its worker on must see the worker healthy afterwards.
//
// If the script exits non-zero, the scenario could not test. Use [Worker.RunStatus] where that would be the bug.
func (w *Worker) Run(ctx context.Context, script string) (output string) {
	ginkgo.GinkgoHelper()
	w.askRestart(runningScript)
	w.actOnDisposable(ctx, runningScript, "ran a script on "+w.Name(), func() error {
		output = w.mustSucceed(ctx, script, "RunStatus")
		return nil
	})
	return output
}

// RunStatus is [Worker.Run] for a script whose exit status is to be asserted on. See [Worker.ReadStatus].
func (w *Worker) RunStatus(ctx context.Context, script string) (output string, status int) {
	ginkgo.GinkgoHelper()
	w.askRestart(runningScript)
	w.actOnDisposable(ctx, runningScript, "ran a script on "+w.Name(), func() error {
		output, status = w.ReadStatus(ctx, script)
		return nil
	})
	return output, status
}

// Read is [Worker.Run] for a script that only reads, and works on a borrowed worker too.
//
// If the script exits non-zero, the scenario could not test. Commands such as systemctl is-active, grep and test
// answer by their exit status, so use [Worker.ReadStatus] for them.
func (w *Worker) Read(ctx context.Context, script string) string {
	ginkgo.GinkgoHelper()
	return w.mustSucceed(ctx, script, "ReadStatus")
}

// ReadStatus is [Worker.Read] for a script whose exit status is to be asserted on. The scenario could not test
// only if the pod that carries the script could not run. Given both results, Expect fails unless the status is 0:
//
//	Expect(worker.ReadStatus(ctx, "systemctl is-active tuning.service")).To(Equal("active\n"))
func (w *Worker) ReadStatus(ctx context.Context, script string) (output string, status int) {
	ginkgo.GinkgoHelper()
	output, err := w.onHost(ctx, script)
	if exited, ok := errors.AsType[*check.ScriptError](err); ok {
		// The scenario is given only the output, and the reason for a status is often in standard error.
		w.env.Observe("a script on %s exited with status %d, and its standard error was %q", w.Name(), exited.Status, exited.Stderr)
		return output, exited.Status
	}
	w.env.Must(runningScript, err)
	return output, 0
}

// mustSucceed names the method to call instead, since the author of a test may never have seen it meet its bug.
func (w *Worker) mustSucceed(ctx context.Context, script, instead string) string {
	ginkgo.GinkgoHelper()
	output, err := w.onHost(ctx, script)
	if errors.As(err, new(*check.ScriptError)) {
		err = fmt.Errorf("%w\n\n  hint: if that exit status is the bug, call worker.%s and assert on the status", err, instead)
	}
	w.env.Must(runningScript, err)
	return output
}

func (w *Worker) onHost(ctx context.Context, script string) (string, error) {
	ginkgo.GinkgoHelper()
	ctx, cancel := context.WithTimeout(ctx, w.env.client.Timeouts[stage.Workload])
	defer cancel()
	return pods.RunOnHost(ctx, w.env.pods(ctx), w.Node().Name, script)
}
