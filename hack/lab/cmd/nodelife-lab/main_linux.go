// Command nodelife-lab runs the cluster on which nodelife's scenarios are shown to pass and to fail.
package main

import (
	"os"

	"github.com/nodelife/nodelife/hack/lab/internal/cli"
)

func main() { os.Exit(cli.Main()) }
