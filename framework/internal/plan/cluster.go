package plan

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/state"
)

// describeCluster returns the head of a plan.
func (p *planner) describeCluster(ctx context.Context) *subject {
	c, clean := p.client.Cluster, p.redactor.Clean
	release := c.Version.Status.Desired
	s := &subject{
		ID: clean(c.ID()), Server: clean(c.Config.Host),
		Version: clean(release.Version), Image: clean(release.Image), Platform: clean(string(c.Platform())),
	}
	say := func(topic, format string, args ...any) {
		s.Notes = append(s.Notes, note{topic, clean(fmt.Sprintf(format, args...))})
	}
	say("workers", "%s", p.extraWorkers(ctx))
	switch p.options.Interrupt.Mode {
	case interrupt.Sweep:
		say("repeats", "each scenario runs once undisturbed, and once for each restart at its points; the minutes are for %d repeats",
			interrupt.UsualSweep)
	case interrupt.Random:
		say("repeats",
			"each scenario runs once undisturbed, --repeat times with restarts, and then to reduce a failure; the minutes are for one")
	}
	if source, err := p.client.SourceMachineSet(ctx); err == nil {
		api := ""
		if state.ByClusterAPI(source) {
			api = " and its template, in Cluster API"
		}
		say("cloning", "MachineSet %s%s", source.Name, api)
	}
	if patch := p.client.Source.Patch.JSON; patch != "" {
		say("patch", "%s", patch)
	}
	if why := p.client.Source.Patch.WhyUnchecked(c.Platform()); why != "" {
		say("patch", "its keys are not checked: %s", why)
	}
	if _, err := p.client.Provider(ctx); err != nil {
		say("provider", "not consulted: %v", err)
	}
	if held, err := c.Kube.CoordinationV1().Leases(metav1.NamespaceDefault).Get(ctx, ledger.LeaseName, metav1.GetOptions{}); err == nil {
		say("in use", "by %s", ledger.LeaseHolder(held))
	}
	if doc, err := ledger.Read(ctx, c); err != nil {
		say("ledger", "%v", err)
	} else if len(doc.Entries) > 0 {
		left := strings.Join(ledger.Describe(doc.Entries), "; ")
		say("ledger", "only harmless scenarios would run until %s cleanup has undone: %s", program.Name(), left)
	}
	return s
}

func (p *planner) extraWorkers(ctx context.Context) string {
	limit := p.options.MaxExtraWorkers
	line := fmt.Sprintf("at most %d extra at a time (--max-extra-workers), besides one that is being deleted", limit)
	switch {
	case limit == 0:
		return "none may be added (--max-extra-workers)"
	case p.options.UsesFreshWorkers() || workers.LacksMachineSet(ctx, p.client):
		return line + "; each serves one scenario"
	case limit == 1 || p.client.Traits.Physical:
		return line + "; a healthy one serves several scenarios"
	}
	return line + "; a healthy one serves several scenarios, and the next boots ahead of need"
}
