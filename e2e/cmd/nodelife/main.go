// Command nodelife tests the life of an OpenShift node, end to end.
package main

import (
	"context"
	"os"

	"github.com/nodelife/nodelife/e2e/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
