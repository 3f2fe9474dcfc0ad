package run

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/run/preflight"
	"github.com/nodelife/nodelife/framework/result"
)

// Plan prints what a run with consent would do, changing nothing, and returns the exit code.
// Its errors are wrong usage.
func Plan(ctx context.Context, request Request) (int, error) {
	options := request.Options
	if err := options.validatePlan(); err != nil {
		return 0, err
	}
	config, err := cluster.LoadKubeconfig(options.Kubeconfig, options.Context)
	if err != nil {
		return 0, err
	}
	redactor := cluster.Redactor(config)
	say := func(format string, args ...any) {
		_, _ = io.WriteString(request.Out, redactor.Clean(fmt.Sprintf(format, args...))+"\n")
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, err := change.Open(ctx, config, options.clientSettings())
	if err == nil {
		err = s.CheckSource(ctx)
	}
	if err != nil {
		say("could not plan: %v", err)
		return result.ExitInconclusive, nil
	}
	c := s.Cluster
	say("cluster   %s (%s)", c.ID(), c.Config.Host)
	say("version   %s (%s)", c.Version.Status.Desired.Version, c.Version.Status.Desired.Image)
	say("platform  %s", c.Platform())
	say("workers   %s", describeWorkers(ctx, s, options))
	for _, line := range describeSource(ctx, s) {
		say("%s", line)
	}
	if _, err := s.Provider(ctx); err != nil {
		say("provider  not consulted: %v", err)
	}
	if held, err := c.Kube.CoordinationV1().Leases(metav1.NamespaceDefault).Get(ctx, ledger.LeaseName, metav1.GetOptions{}); err == nil {
		say("in use    by %s", ledger.LeaseHolder(held))
	}
	if doc, err := ledger.Read(ctx, c); err != nil {
		say("ledger    %v", err)
	} else if len(doc.Entries) > 0 {
		say("ledger    only harmless scenarios would run until nodelife cleanup has undone: %s", strings.Join(ledger.Describe(doc.Entries), "; "))
	}

	var runs int
	var total, instanceTime time.Duration
	for _, selected := range request.Planned {
		asked := options.preflightRequest(selected)
		asked.AllowDisruption = true
		admission, err := preflight.Admit(ctx, s, selected.Scenario, asked)
		switch attempt.OutcomeOf(err) {
		case result.Passed:
			consent := ""
			if selected.Disruptive() && !options.AllowDisruption {
				consent = " with --allow-disruption"
			}
			effects := admission.Effects
			for _, invariant := range selected.Waives {
				effects = append(effects, "waives the invariant "+invariant+" for the nodes that it is not given")
			}
			if demand, _ := preflight.Forecast(ctx, s, selected.Scenario, asked); options.Parallel > 1 {
				if why := whyAlone(s, options, selected.Scenario, demand); why != "" {
					effects = append(effects, "runs alone, as "+why)
				}
			}
			for _, caution := range admission.Cautions {
				effects = append(effects, "caution: "+caution)
			}
			paidFor := selected.Takes * time.Duration(admission.Workers)
			runs, total, instanceTime = runs+1, total+selected.Takes, instanceTime+paidFor
			say("\n%s: runs%s, %s\n  - %s", selected.ID, consent, estimate(selected.Takes, paidFor), strings.Join(effects, "\n  - "))
		case result.Skipped:
			say("\n%s: skipped: %v", selected.ID, err)
		default:
			say("\n%s: could not test: %v", selected.ID, err)
		}
	}
	say("\n%d of %d scenarios can run, in %s, or less where they share workers or run side by side. Nothing was changed.", runs, len(request.Planned), estimate(total, instanceTime))
	return result.ExitPassed, nil
}

func estimate(takes, instanceTime time.Duration) string {
	if instanceTime == 0 {
		return fmt.Sprintf("about %.0f min", takes.Minutes())
	}
	return fmt.Sprintf("about %.0f min and %.1f instance-hours", takes.Minutes(), instanceTime.Hours())
}

func describeWorkers(ctx context.Context, s *change.Client, options Options) string {
	limit := options.MaxExtraWorkers
	line := fmt.Sprintf("at most %d extra at a time (--max-extra-workers), besides one that is being deleted", limit)
	switch {
	case limit == 0:
		return "none may be added (--max-extra-workers)"
	case options.FreshWorkers || workers.LacksMachineSet(ctx, s):
		return line + "; each serves one scenario"
	case limit == 1 || s.Traits.Physical:
		return line + "; a healthy one serves several scenarios"
	}
	return line + "; a healthy one serves several scenarios, and the next boots ahead of need"
}
