package scenario

import (
	"context"

	"github.com/onsi/ginkgo/v2"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/hostconfig"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// AwaitHostConfig is the host-config stage. It waits until the host is as the rendered config wanted says, in everything in which
// that differs from the rendered config other, whatever the Node's annotations say. What cannot be judged is recorded as unchecked.
//
// [Update.Await] ends with it. After an update that has failed, assert that the host is as it was:
//
//	Expect(worker.AwaitHostConfig(ctx, update.From, update.To)).To(Succeed())
func (w *Worker) AwaitHostConfig(ctx context.Context, wanted, other string, guards ...check.Check) error {
	ginkgo.GinkgoHelper()
	_, err := w.awaitHostConfig(ctx, wanted, other, guards)
	return err
}

func (w *Worker) awaitHostConfig(ctx context.Context, wanted, other string, guards []check.Check) (found probed.HostConfig, _ error) {
	var rendered [2]*mcfgv1.MachineConfig
	for i, name := range []string{wanted, other} {
		rendered[i] = &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if err := w.env.Get(ctx, rendered[i]); err != nil {
			return found, err
		}
	}
	plan, err := hostconfig.Compare(rendered[0], rendered[1], w.argumentsBefore)
	if err != nil {
		return found, attempt.UntestedUnlessStuck(err)
	}
	onHost := check.HostConfig(func(ctx context.Context, access check.Access) (probed.HostConfig, error) {
		return plan.Look(ctx, access.OnHost)
	})
	noting := check.Check{Stage: onHost.Stage, Probes: onHost.Probes, Judge: func(host state.Host) check.Verdict {
		if seen := check.Finding[probed.HostConfig](host, probed.HostConfigProbe); seen != nil {
			found = seen.Value
		}
		return onHost.Judge(host)
	}}
	if err := w.Await(ctx, append([]check.Check{noting}, guards...)...); err != nil {
		return found, err
	}
	for _, each := range found.Unjudged {
		w.env.Unchecked(stage.HostConfig, "whether "+each.Subject+" is as the config says", each.Detail)
	}
	return found, nil
}

// noteArguments reads the kernel command line before the worker is first given an argument, which its OS image may have already.
func (w *Worker) noteArguments(ctx context.Context) {
	if w.argumentsBefore != nil {
		return
	}
	var err error
	w.argumentsBefore, err = hostconfig.ReadArguments(ctx, w.onHost)
	w.env.Must("read the worker's kernel arguments", err)
}
