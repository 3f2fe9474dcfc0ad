package e2e_test

import (
	"flag"
	"testing"

	// Without this import the ginkgo command would not know the suite: it would drop --focus, and every scenario would run.
	_ "github.com/onsi/ginkgo/v2"

	"github.com/nodelife/nodelife/framework/suite"
	"github.com/nodelife/nodelife/scenarios"
)

var stock = suite.Suite{Scenarios: scenarios.All()}.BindFlags(flag.CommandLine)

func TestE2E(t *testing.T) { stock.Run(t) }
