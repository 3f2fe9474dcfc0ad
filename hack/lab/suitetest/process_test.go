package suitetest

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// secretPrefix starts every secret of the lab's, and every one that these tests plant.
const secretPrefix = "lab-dummy-secret-"

// process is a command that is about to run, or is running, in a directory of its own.
type process struct {
	lab       lab
	cmd       *exec.Cmd
	artifacts string

	mu      sync.Mutex
	printed strings.Builder
}

func (l lab) command(program string, args ...string) *process {
	p := &process{lab: l, cmd: exec.CommandContext(l.Context(), program, args...), artifacts: l.TempDir()}
	p.cmd.Dir, p.cmd.Env = l.TempDir(), append(os.Environ(), "ARTIFACT_DIR="+p.artifacts)
	p.cmd.Stdout, p.cmd.Stderr = p, p
	return p
}

func (l lab) nodelife(args ...string) *process { return l.command("nodelife", args...) }

func (l lab) disrupt(args ...string) *process {
	return l.nodelife(append([]string{"run", "--allow-disruption"}, args...)...)
}

func (p *process) with(variables ...string) *process {
	p.cmd.Env = append(p.cmd.Env, variables...)
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.Write(data)
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.String()
}

func (p *process) start() *process {
	p.lab.Helper()
	if p.cmd.Process == nil {
		p.lab.check(p.cmd.Start())
	}
	return p
}

// reach starts the process and waits until it has printed some text.
func (p *process) reach(text string) *process {
	p.lab.Helper()
	return p.reachAfter("", text)
}

// reachAfter is reach for text that follows some other.
func (p *process) reachAfter(earlier, text string) *process {
	p.lab.Helper()
	p.start()
	p.lab.until(func() error {
		output := p.output()
		if _, since, _ := strings.Cut(output, earlier); strings.Contains(since, text) {
			return nil
		}
		// A watch goes on after one of its tests could not test.
		gaveUp := strings.Contains(output, "could not test:") && !strings.Contains(output, "the watch has read the cluster")
		if gaveUp || strings.Contains(output, "verdict:") {
			p.lab.Fatalf("the run ended without printing %q:\n%s", text, output)
		}
		return errors.New(output)
	})
	return p
}

func (p *process) signal(signals ...os.Signal) *process {
	p.lab.Helper()
	for _, signal := range signals {
		p.lab.check(p.cmd.Process.Signal(signal))
	}
	return p
}

// ended is a process that has exited.
type ended struct {
	lab       lab
	exit      int
	output    string
	artifacts string
}

// wait runs the process to its end. Whatever it was for, it must not have let a secret out.
func (p *process) wait() ended {
	p.lab.Helper()
	// An exit code is an error too. Only without a state has the process not run.
	err := p.start().cmd.Wait()
	if p.cmd.ProcessState == nil {
		p.lab.Fatal(err)
	}
	e := ended{p.lab, p.cmd.ProcessState.ExitCode(), p.output(), p.artifacts}
	p.lab.checkNoSecret("the output", e.output)
	p.lab.check(filepath.WalkDir(p.artifacts, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		p.lab.checkNoSecret(path, string(content))
		return err
	}))
	return e
}

func (l lab) checkNoSecret(where, content string) {
	l.Helper()
	// The last two are how an Ignition config starts, plain and in base64.
	for _, marker := range []string{secretPrefix, "PRIVATE KEY", `"ignition":`, "eyJpZ25pdGlvbi"} {
		if strings.Contains(content, marker) {
			l.Errorf("%s holds %q:\n%s", where, marker, content)
		}
	}
}

// is checks the exit code, and that each text was printed.
func (e ended) is(exit int, texts ...string) ended {
	e.lab.Helper()
	if e.exit != exit {
		e.lab.Fatalf("exit code %d, want %d:\n%s", e.exit, exit, e.output)
	}
	for _, text := range texts {
		if !strings.Contains(e.output, text) {
			e.lab.Fatalf("want %q in:\n%s", text, e.output)
		}
	}
	return e
}

type scenarioResult struct {
	ID, Result, Stage, Node, Message, Trigger string
	Runs, Passes                              int
	Evidence, Observations, Unchecked         []string
	Trials                                    []trial
}

type runResult struct {
	Schema               int
	Verdict              string
	Scenarios            []scenarioResult
	Leftovers, Unchecked []string
}

// result reads result.json, having checked that the other reports are whole and agree with it.
func (e ended) result() runResult {
	e.lab.Helper()
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(e.artifacts, name))
		e.lab.check(err)
		return content
	}
	var result runResult
	e.lab.check(json.Unmarshal(read("result.json"), &result))
	junit := read("junit_nodelife.xml")
	e.lab.check(xml.Unmarshal(junit, new(struct{})))
	if green := !strings.Contains(string(junit), "<failure"); green != (result.Verdict == "passed") {
		e.lab.Errorf("the verdict is %s, and the JUnit report disagrees:\n%s", result.Verdict, junit)
	}
	if !json.Valid(read("e2e-timelines_spyglass_nodelife.json")) || !strings.Contains(string(read("nodelife-summary.html")), "</html>") {
		e.lab.Error("the intervals or the summary are cut short")
	}
	return result
}

// failedAt checks that the run's one scenario is a regression at that stage, and returns it.
func (e ended) failedAt(stage string) scenarioResult {
	e.lab.Helper()
	scenario := e.is(10).result().Scenarios[0]
	if scenario.Stage != stage {
		e.lab.Fatalf("failed at %q, want %q:\n%s", scenario.Stage, stage, e.output)
	}
	return scenario
}
