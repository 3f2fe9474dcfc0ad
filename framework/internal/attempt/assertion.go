package attempt

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/attempt/driver"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// AssertionFailed is the code of every [Assertion].
const AssertionFailed = "assertion-failed"

// Assertion is a failed Expect, Eventually or Fail that was about the product.
type Assertion struct {
	Stage stage.Stage
	// Cause names the step. It holds no node's name and no line number, so that CI can group failures by it.
	Cause string
	// Hosts are those that it was about, as far as that can be told.
	Hosts []state.Host
	// Where is the file and line of the assertion.
	Where   string
	Message string
}

// Error starts with the cause.
func (a *Assertion) Error() string {
	place := "at " + a.Where
	if len(a.Hosts) > 0 {
		var names []string
		for _, host := range a.Hosts {
			names = append(names, text.Line(host.Name))
		}
		place = strings.Join(names, ", ") + ", " + place
	}
	return fmt.Sprintf("%s\n\n  %s\n%s", a.Cause, place, a.Message)
}

// interpret decides whether a failed assertion is about the product. Any other error stays as it is.
func (a *Attempt) interpret(err error) error {
	failure, asserted := errors.AsType[*driver.Failure](err)
	switch {
	case !asserted:
		return err
	case decidesItself(failure.FailedOn):
		return failure.FailedOn
	case a.ctx.Err() != nil:
		// An assertion that fails because its context has ended says nothing of the product.
		return fmt.Errorf("%w\n\n%s", context.Cause(a.ctx), failure.Message)
	}
	step := ""
	if steps := a.Driver.Steps(); len(steps) > 0 {
		step = steps[len(steps)-1].Text
	}
	workers, everyNode := a.hosts()
	return &Assertion{
		Stage:   a.AssertsAt,
		Cause:   causeOfAssertion(a.AssertsAt, step, slices.Concat(workers, everyNode)),
		Hosts:   subjects(workers, everyNode, failure.Message, step),
		Where:   failure.Where,
		Message: failure.Message,
	}
}

// hosts returns the workers that the scenario was given, and the hosts of all Nodes.
func (a *Attempt) hosts() (workers, everyNode []state.Host) {
	for _, given := range a.account.given {
		host := a.Client.Timeline.Find(given)
		if !slices.ContainsFunc(workers, func(other state.Host) bool { return other.Name == host.Name }) {
			workers = append(workers, host)
		}
	}
	for _, node := range a.Client.Timeline.Nodes(func(*corev1.Node) bool { return true }) {
		everyNode = append(everyNode, a.Client.Timeline.Find(state.Named(node.Name)))
	}
	return workers, everyNode
}

// objectName matches a word that could be the name of a Node or a Machine.
var objectName = regexp.MustCompile(`[a-z0-9]([a-z0-9.-]*[a-z0-9])?`)

func isNameOf(host state.Host, word string) bool {
	return word == host.Name || word == host.MachineName
}

func causeOfAssertion(at stage.Stage, step string, hosts []state.Host) string {
	if step == "" {
		return fmt.Sprintf("assertion failed at %s: before the first step", at)
	}
	step = objectName.ReplaceAllStringFunc(text.Line(step), func(word string) string {
		if slices.ContainsFunc(hosts, func(host state.Host) bool { return isNameOf(host, word) }) {
			return "NODE"
		}
		return word
	})
	return fmt.Sprintf("assertion failed at %s: in the step %q", at, step)
}

// subjects returns the hosts that an assertion's message names, or else its step. If neither names any, they are the scenario's workers.
func subjects(workers, everyNode []state.Host, message, step string) []state.Host {
	for _, said := range []string{message, step} {
		words := objectName.FindAllString(said, -1)
		unnamed := func(host state.Host) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return isNameOf(host, word) })
		}
		for _, hosts := range [][]state.Host{workers, everyNode} {
			if named := slices.DeleteFunc(slices.Clone(hosts), unnamed); len(named) > 0 {
				return named
			}
		}
	}
	return workers
}
