package suite_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/suite"
	"github.com/nodelife/nodelife/scenarios"
)

// This file runs the built-in scenarios and the watch on a live cluster, as a user does: through the command line of a process.

// stockProgram is the value of asProgram that makes this binary the stock nodelife.
const stockProgram = "stock"

func stockMain() int { return mainOf(scenarios.All()) }

func mainOf(all []scenario.Scenario) int {
	own := suite.Suite{Scenarios: all, Adapter: live.Adapter}
	return own.Main(context.Background(), os.Args[1:], strings.NewReader(""), lockstep{}, lockstep{})
}

// lockstep prints, and returns only when the test has answered each line. So a test can act at a line before the command goes on.
type lockstep struct{}

func (lockstep) Write(text []byte) (int, error) {
	n, err := os.Stdout.Write(text)
	if err == nil {
		_, err = io.CopyN(io.Discard, os.Stdin, int64(bytes.Count(text, []byte("\n"))))
	}
	return n, err
}

// command is a command line of the stock nodelife that has yet to run.
type command struct {
	t       *testing.T
	cluster *live.Cluster
	// program is the value of asProgram.
	program string
	args    []string
	cues    []cue
	process *os.Process
}

// cue is something that the test does when the output first shows a phrase.
type cue struct {
	phrase string
	act    func()
}

// newCommand has no settling time. Its timeouts only end a test that has gone wrong: to see a stage fail, give it a shorter one.
func newCommand(t *testing.T, cluster *live.Cluster, args ...string) *command {
	return &command{t: t, cluster: cluster, program: stockProgram, args: args}
}

// shortLimit is for a stage that is to fail. It outlasts the pause between two looks of a probe, so a healthy host still passes.
const shortLimit = 5 * time.Second

func shortTimeout(of stage.Stage) string { return fmt.Sprintf("--timeout=%s=%s", of, shortLimit) }

// at holds the command at the first line that has the phrase, until act returns. The test fails if no line has it.
// Whatever printed the line stands still meanwhile. The cluster and the command's watches go on.
func (c *command) at(phrase string, act func()) *command {
	c.cues = append(c.cues, cue{phrase, act})
	return c
}

// signal is for a cue.
func (c *command) signal(signal os.Signal) {
	_ = c.process.Signal(signal) // The command may have ended by itself.
}

// outcome is what a command leaves for its user.
type outcome struct {
	*result.Run
	exit        int
	output, dir string
}

func (c *command) run() outcome {
	c.t.Helper()
	g := NewWithT(c.t)
	var timeouts []string
	for _, each := range stage.All() {
		timeouts = append(timeouts, fmt.Sprintf("%s=40s", each))
	}
	cmd, dir := program(c.t, c.cluster.Server, c.args...)
	cmd.Env = append(cmd.Env, asProgram+"="+c.program, live.CloudVariable+"="+c.cluster.CloudURL(),
		"NODELIFE_TIMEOUT="+strings.Join(timeouts, ","))
	answers, err := cmd.StdinPipe()
	g.Expect(err).To(Succeed())
	printed, err := cmd.StdoutPipe()
	g.Expect(err).To(Succeed())
	var output, crash strings.Builder
	cmd.Stderr = &crash
	g.Expect(cmd.Start()).To(Succeed())
	c.process = cmd.Process

	for lines := bufio.NewScanner(printed); lines.Scan(); {
		fmt.Fprintln(&output, lines.Text())
		c.actOn(lines.Text())
		_, _ = answers.Write([]byte{0}) // A cue may have killed the command.
	}
	_ = cmd.Wait() // The exit code says it all.
	ended := outcome{exit: cmd.ProcessState.ExitCode(), output: output.String() + crash.String(), dir: dir}
	c.t.Logf("nodelife %s\n%s", strings.Join(c.args, " "), ended.output)
	for _, missed := range c.cues {
		c.t.Errorf("the output never showed %q", missed.phrase)
	}
	if c.args[0] == "run" || c.args[0] == "watch" {
		ended.Run, err = result.Load(dir)
		g.Expect(err).To(Succeed())
	}
	return ended
}

func (c *command) actOn(line string) {
	c.cues = slices.DeleteFunc(c.cues, func(next cue) bool {
		due := strings.Contains(line, next.phrase)
		if due {
			next.act()
		}
		return due
	})
}

// watchDuring runs a watch from before act until the cluster has been at rest for a while. Act has a goroutine of its own.
func watchDuring(t *testing.T, cluster *live.Cluster, linger time.Duration, act func(), flags ...string) outcome {
	t.Helper()
	watch := newCommand(t, cluster, append([]string{"watch"}, flags...)...)
	return watch.at("the watch has read the cluster", func() {
		acted := make(chan struct{})
		t.Cleanup(func() { <-acted })
		go func() {
			defer close(acted)
			defer watch.signal(os.Interrupt)
			act()
			cluster.AwaitRest()
			time.Sleep(linger)
		}()
	}).run()
}

// twoTicks is long enough for a watch to have heard of every change, and to have judged it.
const twoTicks = 2 * time.Second

// scenario returns the result of a scenario, or of one of a watch's tests.
func (o outcome) scenario(id string) result.Scenario {
	for _, each := range o.Scenarios {
		if each.ID == id {
			return each
		}
	}
	return result.Scenario{}
}

// failedAt matches the result of a scenario, or of one of a watch's tests.
func failedAt(at stage.Stage, node, cause string) types.GomegaMatcher {
	return And(HaveField("Result", result.Failed), HaveField("Stage", at), HaveField("Node", node),
		HaveField("Cause", ContainSubstring(cause)))
}

// inventory lists what a run must leave as it found it: the objects, the instances, and what is set on each Node.
func inventory(cluster *live.Cluster) map[string]any {
	cluster.AwaitRest()
	found := map[string]any{"instances": cluster.Instances(), "pods": len(cluster.Names("pods"))}
	for _, resource := range []string{
		"machines", "machinesets", "machinehealthchecks", "certificatesigningrequests", "machineconfigpools", "machineconfigs",
		"namespaces", "services", "configmaps", "leases", "poddisruptionbudgets", "kubeletconfigs", "containerruntimeconfigs",
	} {
		found[resource] = cluster.Names(resource)
	}
	for _, node := range clustertest.List[*corev1.Node](cluster.Server) {
		found[node.Name] = []any{node.Labels, node.Annotations, node.Spec}
	}
	return found
}
