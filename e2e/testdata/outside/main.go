// Command outside is nodelife with a scenario, a stage and an adapter from another module.
package main

import (
	"context"
	"os"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/suite"
	"github.com/nodelife/nodelife/scenarios"
)

func main() {
	own := suite.Suite{
		Scenarios: append(scenarios.All(), podsLeaveNoFailedUnits),
		Stages:    []check.Definition{systemdUnits},
		Adapter:   adapterFor,
	}
	os.Exit(own.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
