// Command bench measures the suite beside a baseline on labs of its own, and fails if a target is missed.
// It must lie beside nodelife and nodelife-lab; make bench sees to that.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
)

// figure is one line of the table.
type figure struct {
	Measure, Ours, Baseline, Target string
	Met                             bool
}

type measure struct {
	name string
	run  func(context.Context) ([]figure, error)
}

// onePiece is the measure suite, for one piece at a time. It runs only when it is named.
const onePiece = "suite-piece"

var measures = []measure{
	{"fleet", inside("fleet", "--platform=baremetal-upi", "--without=approver,controller-manager")},
	{"verdict", inside("verdict", "--platform=aws", "--boot-delay=10m")},
	{"dump", measureDump},
	{"sweep", measureSweep},
	{"suite", measureSuite(len(suitePieces()))},
	{onePiece, measureSuite(1)},
	{"plain", inside("plain", slowBoots...)},
	{"unapproved", measureUnapproved},
}

// insiders are the measures that talk to the API themselves, and so run in a lab's network.
var insiders = map[string]func(context.Context) ([]figure, error){"fleet": measureFleet, "verdict": measureVerdict, "plain": measurePlain}

const insideFlag = "--inside"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) > 1 && args[0] == weighFlag {
		cost, err := timed(ctx, args[1], args[2:]...)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(cost)
	}
	if len(args) == 2 && args[0] == insideFlag && insiders[args[1]] != nil {
		figures, err := insiders[args[1]](ctx)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(figures)
	}
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	for _, name := range args {
		if !slices.Contains(names, name) {
			return fmt.Errorf("unknown measure %q: the measures are %s", name, strings.Join(names, ", "))
		}
	}
	var figures []figure
	for _, m := range measures {
		if (len(args) > 0 || m.name == onePiece) && !slices.Contains(args, m.name) {
			continue
		}
		say("measuring: %s", m.name)
		found, err := m.run(ctx)
		if ctx.Err() != nil {
			return errors.Join(context.Cause(ctx), err)
		}
		if err != nil {
			say("%s: %v", m.name, err)
			found = []figure{{Measure: m.name, Ours: "could not be measured"}}
		}
		for _, f := range found {
			say("  %s: %s", f.Measure, f.Ours)
		}
		figures = append(figures, found...)
	}
	return report(figures)
}

func report(figures []figure) error {
	table, misses := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), 0
	fmt.Fprintln(table, "MEASURE\tNODELIFE\tBASELINE\tTARGET\tRESULT")
	for _, f := range figures {
		result := "met"
		if !f.Met {
			result, misses = "MISSED", misses+1
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", f.Measure, f.Ours, f.Baseline, f.Target, result)
	}
	if err := table.Flush(); err != nil || misses == 0 {
		return err
	}
	return fmt.Errorf("%d of %d targets were missed", misses, len(figures))
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
