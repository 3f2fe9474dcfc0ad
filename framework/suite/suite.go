// Package suite runs scenarios. It is the way into the framework, for the stock nodelife and for any other binary alike.
package suite

import (
	"context"
	"io"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/cli"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/platforms"
)

// Suite is a set of scenarios, with the adapters, stages and invariants that they use.
type Suite struct {
	// Scenarios run in this order. Append to scenarios.All() to keep the built-in ones.
	Scenarios []scenario.Scenario
	// Adapter returns the adapter for a cluster's platform, or nil if there is none.
	// Left out, it is [platforms.For], which has the built-in ones.
	Adapter func(platform.Cluster) platform.Adapter
	// Stages are added to the built-in ones. A scenario waits for one through its Check.
	Stages []check.Definition
	// Invariants are added to the built-in ones, for every disruptive scenario.
	Invariants []check.Invariant
}

// Main is the whole nodelife command line, and returns its exit code. args does not include the program's name.
// A suite that is declared wrongly, as with a repeated ID or an unknown stage, is refused with exit code 2.
//
// Ginkgo runs specs once in a process, so only one call may run scenarios.
func (s Suite) Main(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	return cli.Main(ctx, s.internal(), args, in, out, errOut)
}

func (s Suite) internal() catalogue.Suite {
	if s.Adapter == nil {
		s.Adapter = platforms.For
	}
	return catalogue.Suite{Scenarios: s.Scenarios, Adapters: s.Adapter, Stages: s.Stages, Invariants: s.Invariants}
}
