// Package plan is nodelife plan, which shows what a run would do and changes nothing.
package plan

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/preflight"
	"github.com/nodelife/nodelife/framework/internal/schedule"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

// Request is what a plan is asked to show.
type Request struct {
	Options   flags.Options
	Scenarios []catalogue.Selected
	Format    Format
	Out       io.Writer
}

type planner struct {
	options  flags.Options
	client   *change.Client
	redactor text.Redactor
}

// Run prints what a run with consent would do, and returns the exit code. Its errors are wrong usage.
func Run(ctx context.Context, request Request) (int, error) {
	options := request.Options
	if !slices.Contains([]Format{Table, Wide, JSON}, request.Format) {
		return 0, fmt.Errorf("unknown output format %q: use table, wide or json", request.Format)
	}
	if err := options.ValidatePlan(); err != nil {
		return 0, err
	}
	config, err := cluster.LoadKubeconfig(options.Kubeconfig, options.Context)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &planner{options: options, redactor: cluster.Redactor(config)}
	p.client, err = change.Open(ctx, config, options.ClientSettings())
	if err == nil {
		err = p.client.CheckSource(ctx)
	}
	if err != nil {
		return result.ExitInconclusive, document{Schema: schema, Error: p.redactor.Clean(err.Error())}.write(request.Out, request.Format)
	}
	return result.ExitPassed, p.plan(ctx, request.Scenarios).write(request.Out, request.Format)
}

func (p *planner) plan(ctx context.Context, scenarios []catalogue.Selected) document {
	d := document{Schema: schema, Cluster: p.describeCluster(ctx)}
	var jobs []schedule.Job
	for _, selected := range scenarios {
		selected.Takes = p.options.Interrupt.Lengthen(selected.Takes)
		described, demand := p.describeScenario(ctx, selected)
		d.Scenarios = append(d.Scenarios, described)
		if described.Outcome == runs {
			jobs = append(jobs, schedule.NewJob(p.client, selected, demand))
		}
	}
	order := schedule.New(jobs, p.options.Parallel, p.options.MaxExtraWorkers)
	played := order.Estimate()
	d.Estimate = &estimate{
		Parallel: p.options.Parallel, MaxExtraWorkers: p.options.MaxExtraWorkers,
		Lanes: max(1, len(order.Rooms)), Minutes: played.Total.Minutes(),
	}
	for _, job := range slices.Concat(order.First, order.SideBySide, order.Last) {
		e := &d.Scenarios[slices.IndexFunc(d.Scenarios, func(e entry) bool { return e.ID == job.Scenario.ID })]
		e.StartMinute = played.Starts[e.ID].Minutes()
		if p.options.Parallel > 1 {
			e.Alone = job.Alone
		}
		d.Estimate.SerialMinutes += e.Minutes
		d.Estimate.InstanceHours += e.instanceHours()
	}
	return d
}

func (p *planner) describeScenario(ctx context.Context, selected catalogue.Selected) (entry, workers.Demand) {
	asked := preflight.RequestFor(p.options, selected)
	asked.AllowDisruption = true
	admission, err := preflight.Admit(ctx, p.client, selected.Scenario, asked)
	if err != nil {
		refused := entry{ID: selected.ID, Outcome: couldNotTest, Reason: p.redactor.Clean(err.Error()), named: selected.Required}
		if attempt.Skips(err) {
			refused.Outcome = skipped
		}
		return refused, workers.Demand{}
	}
	further := slices.Concat(preflight.Waivers(selected.Scenario), admission.Restarting)
	return entry{
		ID:           selected.ID,
		Outcome:      runs,
		NeedsConsent: selected.Disruptive() && !p.options.AllowDisruption,
		Minutes:      selected.Takes.Minutes(),
		Workers:      admission.Demand.AtOnce,
		Effects:      p.clean(slices.Concat(admission.Effects, further)),
		Cautions:     p.clean(admission.Cautions),
		named:        selected.Required,
		reaches:      p.clean(append([]string{admission.Supply}, further...)),
	}, admission.Demand
}

// clean takes the secrets out of some lines, and drops the empty ones.
func (p *planner) clean(lines []string) (cleaned []string) {
	for _, line := range lines {
		if line != "" {
			cleaned = append(cleaned, p.redactor.Clean(line))
		}
	}
	return cleaned
}
