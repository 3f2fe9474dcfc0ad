// Command nodelife tests the life of an OpenShift node, end to end.
package main

import (
	"context"
	"os"

	"github.com/nodelife/nodelife/framework/suite"
	"github.com/nodelife/nodelife/scenarios"
)

func main() {
	stock := suite.Suite{Scenarios: scenarios.All()}
	os.Exit(stock.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
