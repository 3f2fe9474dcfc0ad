package main

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// Each container runs in a systemd scope. A runtime that ends one wrongly leaves the scope failed, and they pile up.
var podsLeaveNoFailedUnits = scenario.Scenario{
	ID:      "pods-leave-no-failed-units",
	Claim:   "a deleted pod leaves no failed systemd unit on its worker",
	Owner:   scenario.Kubelet,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{systemdUnits.Stage},
	Workers: scenario.SharesOne(scenario.SpareWorker),
	Needs:   []scenario.Need{quietAlerts},
	Takes:   10 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		By("telling the team's alerting that a test is under way")
		// The namespace was there before the run, so the suite takes the annotation off again.
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}}
		env.Patch(ctx, namespace, func() { metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, "example.com/quiet-alerts", "true") })

		By("starting a pod on a worker, and deleting it")
		worker := env.TakeWorker(ctx)
		pod := worker.StartPod(ctx)
		env.Delete(ctx, pod)
		Eventually(ctx, func() error { return env.Get(ctx, pod) }).Within(5 * time.Minute).ProbeEvery(time.Second).
			Should(MatchError(apierrors.IsNotFound, "is gone"))
		env.Triggered("pod %s ran on %s and is gone", pod.Name, worker.Name())

		By("checking that the worker is healthy, and has no failed unit")
		worker.Uncordon(ctx)
		Expect(worker.Settle(ctx, append(check.Healthy(), systemdUnits.Check)...)).To(Succeed())
	},
}

var quietAlerts = scenario.Need{
	Name:        "quiet-alerts",
	Effect:      "annotates the namespace default until it ends",
	Permissions: []scenario.Permission{{Verbs: "patch", Resource: "namespaces"}},
}
