package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

const programName = "nodelife-lab"

// TestMain makes the test binary the program itself when called by that name, which saves linking both.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == programName {
		main()
	}
	os.Exit(m.Run())
}

// testLab drives one lab through the command line.
type testLab struct {
	*testing.T
	name string
}

// skipUnlessPossible skips a test that err keeps from running. Under CI=true that fails it.
func skipUnlessPossible(t *testing.T, err error) {
	t.Helper()
	switch {
	case err != nil && os.Getenv("CI") == "true":
		t.Fatal(err)
	case err != nil:
		t.Skip(err)
	case testing.Short():
		t.Skip("a lab is not short")
	}
}

// newLab names a lab, which is taken down when the test ends.
func newLab(t *testing.T, name string) testLab {
	t.Helper()
	_, err := tools.Find()
	if os.Geteuid() != 0 {
		err = errors.New("the lab needs root")
	}
	skipUnlessPossible(t, err)
	l := testLab{t, fmt.Sprintf("test-%s-%d", name, os.Getpid())}
	t.Cleanup(func() {
		if out, err := l.command(context.Background(), "down").CombinedOutput(); err != nil {
			t.Errorf("down: %v: %s", err, out)
		}
	})
	return l
}

func (l testLab) step(name string, f func(l testLab)) {
	l.Run(name, func(t *testing.T) { f(testLab{t, l.name}) })
}

func (l testLab) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", args...)
	cmd.Args[0], cmd.Env = programName, append(os.Environ(), "NODELIFE_LAB_NAME="+l.name)
	return cmd
}

// try returns a command's standard output, and an error that holds its standard error.
func (l testLab) try(stdin string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := l.command(l.Context(), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (l testLab) must(args ...string) string {
	l.Helper()
	out, err := l.try("", args...)
	if err != nil {
		l.Fatal(err)
	}
	return out
}

// oc splits a command line at its spaces.
func oc(format string, args ...any) []string {
	return append([]string{"exec", "--", "oc"}, strings.Fields(fmt.Sprintf(format, args...))...)
}

func onHost(node, script string) []string { return []string{"host", node, "--", "bash", "-c", script} }

func (l testLab) apply(manifest string) {
	l.Helper()
	if _, err := l.try(manifest, oc("apply -f -")...); err != nil {
		l.Fatal(err)
	}
}

// shows fails unless the command's output or its error holds the text.
func (l testLab) shows(text string, args []string) {
	l.Helper()
	if err := l.look(text, args); err != nil {
		l.Fatal(err)
	}
}

// comesToShow is shows for a state that takes time to arrive.
func (l testLab) comesToShow(text string, args []string) {
	l.Helper()
	ctx, cancel := context.WithTimeout(l.Context(), 3*time.Minute)
	defer cancel()
	err := kube.Await(ctx, func(context.Context) error {
		err := l.look(text, args)
		if err != nil {
			time.Sleep(750 * time.Millisecond) // each look costs two large programs' start
		}
		return err
	})
	if err != nil {
		l.Fatal(err)
	}
}

func (l testLab) look(text string, args []string) error {
	out, err := l.try("", args...)
	if err != nil {
		out += strings.TrimPrefix(err.Error(), strings.Join(args, " "))
	}
	if !strings.Contains(out, text) {
		return fmt.Errorf("%s: want %q in:\n%s", strings.Join(args, " "), text, out)
	}
	return nil
}

func (l testLab) workers() []string {
	l.Helper()
	return strings.Fields(l.must(oc("get nodes -l node-role.kubernetes.io/worker -o jsonpath={..metadata.name}")...))
}

// annotation is the command that prints one of a node's machine-config annotations.
func annotation(node, key string) []string {
	return oc(`get node %s -o jsonpath={.metadata.annotations.machineconfiguration\.openshift\.io/%s}`, node, key)
}

// callAPIService prints 403 where the service network works, and ends with status 28 where it stalls.
const callAPIService = "curl -sk -m 3 -o /dev/null -w %{http_code} https://172.30.0.1"
