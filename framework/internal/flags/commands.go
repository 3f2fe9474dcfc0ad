package flags

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/scenario"
)

// Command writes a command line of this binary that would reach the same cluster.
func (o *Options) Command(words ...string) string {
	line := append(o.program(), words...)
	for _, given := range o.clusterFlags() {
		line = append(line, given.words()...)
	}
	return shellLine(line)
}

// Rerun writes the command line that runs one scenario again as this run did.
// Bug is the one that the run was given, if any.
func (o *Options) Rerun(s scenario.Scenario, bug string) string {
	return o.rerun(s, bug, o.shapingFlags(s))
}

// RerunWith is Rerun for one repeat, which had exactly those interruptions.
func (o *Options) RerunWith(s scenario.Scenario, bug, interruptions string) string {
	if o.Interrupt.Mode != interrupt.Sweep && o.Interrupt.Mode != interrupt.Random {
		return o.Rerun(s, bug)
	}
	shaping := slices.DeleteFunc(o.shapingFlags(s), func(given givenFlag) bool {
		return slices.Contains([]string{"interrupt", "seed", "repeat"}, given.name)
	})
	if interruptions != "" {
		shaping = append(shaping, givenFlag{"interrupt", interruptions})
	}
	return o.rerun(s, bug, shaping)
}

func (o *Options) rerun(s scenario.Scenario, bug string, shaping []givenFlag) string {
	if o.UnderGoTest {
		line := []string{"go", "test", "-timeout=0", "-ginkgo.focus=nodelife " + s.ID + ":"}
		for _, given := range append(shaping, o.clusterFlags()...) {
			line = append(line, "-e2e."+strings.TrimPrefix(strings.Join(given.words(), "="), "--"))
		}
		return shellLine(line) + "   # in the suite's package"
	}
	words := []string{"run", s.ID}
	if bug != "" {
		words = append(words, "--bug", bug)
	}
	for _, given := range shaping {
		words = append(words, given.words()...)
	}
	return o.Command(words...)
}

// givenFlag is a flag that does not have its default. A switch has no value.
type givenFlag struct{ name, value string }

func (g givenFlag) words() []string {
	if g.value == "" {
		return []string{"--" + g.name}
	}
	return []string{"--" + g.name, g.value}
}

// shapingFlags lists the flags that do not have their defaults, also those that NODELIFE_ variables have set.
func (o *Options) shapingFlags(s scenario.Scenario) (given []givenFlag) {
	o.shaping.VisitAll(func(flag *pflag.Flag) {
		switch {
		case flag.Value.String() == flag.DefValue:
		case flag.Name == "os-image" && !slices.Contains(s.Labels(), "needs:os-image"):
		case flag.Name == "allow-disruption" && !s.Disruptive():
		case flag.Name == ConfigFlag && !s.TakesConfigFile():
		case flag.Name == "boot-image" && !slices.Contains(s.Labels(), "needs:boot-image"):
		case flag.Value.Type() == "bool":
			given = append(given, givenFlag{name: flag.Name})
		default:
			given = append(given, givenFlag{flag.Name, flag.Value.String()})
		}
	})
	return given
}

func (o *Options) clusterFlags() (given []givenFlag) {
	if o.Kubeconfig != "" {
		given = append(given, givenFlag{"kubeconfig", o.Kubeconfig})
	}
	if o.Context != "" {
		given = append(given, givenFlag{"context", o.Context})
	}
	return given
}

// program starts a command line. A test binary has no commands, so there the stock nodelife stands in.
func (o *Options) program() []string {
	if o.UnderGoTest {
		return []string{"nodelife"}
	}
	return program.Words()
}

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = text.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}
