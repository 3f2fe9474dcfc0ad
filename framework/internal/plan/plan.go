// Package plan is nodelife plan, which shows what a run would do and changes nothing.
package plan

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/preflight"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

// Request is what a plan is asked to show.
type Request struct {
	Options   flags.Options
	Scenarios []catalogue.Selected
	Out       io.Writer
}

type planner struct {
	options  flags.Options
	client   *change.Client
	redactor text.Redactor
	out      io.Writer
}

// Run prints what a run with consent would do, and returns the exit code. Its errors are wrong usage.
func Run(ctx context.Context, request Request) (int, error) {
	options := request.Options
	if err := options.ValidatePlan(); err != nil {
		return 0, err
	}
	config, err := cluster.LoadKubeconfig(options.Kubeconfig, options.Context)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &planner{options: options, redactor: cluster.Redactor(config), out: request.Out}
	p.client, err = change.Open(ctx, config, options.ClientSettings())
	if err == nil {
		err = p.client.CheckSource(ctx)
	}
	if err != nil {
		p.say("could not plan: %v", err)
		return result.ExitInconclusive, nil
	}
	p.describeCluster(ctx)
	p.describeScenarios(ctx, request.Scenarios)
	return result.ExitPassed, nil
}

func (p *planner) say(format string, args ...any) {
	_, _ = io.WriteString(p.out, p.redactor.Clean(fmt.Sprintf(format, args...))+"\n")
}

func (p *planner) describeScenarios(ctx context.Context, scenarios []catalogue.Selected) {
	var runs int
	var total, instanceTime time.Duration
	for _, selected := range scenarios {
		asked := preflight.RequestFor(p.options, selected)
		asked.AllowDisruption = true
		admission, err := preflight.Admit(ctx, p.client, selected.Scenario, asked)
		switch attempt.OutcomeOf(err) {
		case result.Passed:
			consent := ""
			if selected.Disruptive() && !p.options.AllowDisruption {
				consent = " with --allow-disruption"
			}
			effects := strings.Join(p.effects(ctx, selected.Scenario, asked, admission), "\n  - ")
			paidFor := selected.Takes * time.Duration(admission.Workers)
			p.say("\n%s: runs%s, %s\n  - %s", selected.ID, consent, estimate(selected.Takes, paidFor), effects)
			runs++
			total += selected.Takes
			instanceTime += paidFor
		case result.Skipped:
			p.say("\n%s: skipped: %v", selected.ID, err)
		default:
			p.say("\n%s: could not test: %v", selected.ID, err)
		}
	}
	p.say("\n%d of %d scenarios can run, in %s, or less where they share workers or run side by side. Nothing was changed.",
		runs, len(scenarios), estimate(total, instanceTime))
}

func (p *planner) effects(ctx context.Context, s scenario.Scenario, asked preflight.Request, admission preflight.Admission) []string {
	effects := admission.Effects
	for _, invariant := range s.Waives {
		effects = append(effects, "waives the invariant "+invariant+" for the nodes that it is not given")
	}
	if p.options.Parallel > 1 {
		demand, _ := preflight.Forecast(ctx, p.client, s, asked)
		if why := preflight.WhyAlone(p.client, p.options, s, demand); why != "" {
			effects = append(effects, "runs alone, as "+why)
		}
	}
	for _, caution := range admission.Cautions {
		effects = append(effects, "caution: "+caution)
	}
	return effects
}

func estimate(takes, instanceTime time.Duration) string {
	if instanceTime == 0 {
		return fmt.Sprintf("about %.0f min", takes.Minutes())
	}
	return fmt.Sprintf("about %.0f min and %.1f instance-hours", takes.Minutes(), instanceTime.Hours())
}
