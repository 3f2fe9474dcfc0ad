package suitetest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	insideVariable = "NODELIFE_TEST_INSIDE"
	// labNameVariable lets hack/test-long.sh name the lab, and so take it down if the test is killed.
	labNameVariable = "NODELIFE_TEST_LAB_NAME"
	checkout        = "../../.."
	// needsLab is why -short skips a test. hack/test-long.sh finds the shards by it.
	needsLab = "a lab is not short"
)

func long() bool { return os.Getenv("NODELIFE_TEST_LONG") == "true" }

// onlyIfLong skips a test that make test has no time for.
func onlyIfLong(t *testing.T) {
	t.Helper()
	if !long() {
		t.Skip("make test-long runs this")
	}
}

// lab is a running lab, seen from inside its network.
type lab struct {
	*testing.T
	config  *rest.Config
	kube    kubernetes.Interface
	dynamic dynamic.Interface
	// steps collects a test's steps, which onLab then runs. Within a step it is nil.
	steps *[]func()
}

// labProgram returns nodelife-lab's path, skipping the test where there can be no lab.
func labProgram(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip(needsLab)
	}
	program, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("NODELIFE_TEST_BIN"), checkout+"/bin"), "nodelife-lab"))
	if err == nil {
		_, err = os.Stat(program)
	}
	if os.Geteuid() != 0 {
		err = errors.New("the lab needs root")
	}
	switch {
	case err != nil && os.Getenv("CI") == "true":
		t.Fatal(err)
	case err != nil:
		t.Skipf("%v; make test builds and runs everything", err)
	}
	return program
}

// onLab brings up a lab for the test, and runs the test again inside it, where body gets its turn.
// From there it can serve proxies to the suite and reach the API directly.
func onLab(t *testing.T, up string, body func(lab)) {
	if os.Getenv(insideVariable) != "" {
		runInside(t, body)
		return
	}
	program := labProgram(t)
	t.Parallel()
	name := cmp.Or(os.Getenv(labNameVariable), fmt.Sprintf("test-%d-%d", os.Getpid(), time.Now().UnixNano()%1e8))
	call := func(ctx context.Context, args ...string) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Env = append(os.Environ(), "NODELIFE_LAB_NAME="+name, insideVariable+"=true")
		cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
		if err := cmd.Run(); err != nil {
			t.Fatalf("nodelife-lab %s: %v", args[0], err)
		}
	}
	t.Cleanup(func() { call(context.Background(), "down") })
	call(t.Context(), append([]string{"up", "--platform"}, strings.Fields(up)...)...)

	// The pattern selects this test, and below it whatever the caller's -run does.
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	if asked := strings.Split(flag.Lookup("test.run").Value.String(), "/"); len(asked) > len(levels) {
		levels = append(levels, asked[len(levels):]...)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	call(t.Context(), "exec", "--", self, "-test.v", "-test.run="+strings.Join(levels, "/"))
}

// onLongLab is onLab for what only make test-long has time for.
func onLongLab(t *testing.T, up string, body func(lab)) {
	onlyIfLong(t)
	onLab(t, up, body)
}

// runInside runs body, and then the steps that body has declared.
// The long test takes them from last to first, which shows up a step that depends on another.
func runInside(t *testing.T, body func(lab)) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		t.Fatal(err)
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}

	var steps []func()
	body(lab{T: t, config: config, kube: kubernetes.NewForConfigOrDie(config), dynamic: dynamic.NewForConfigOrDie(config), steps: &steps})
	if long() {
		slices.Reverse(steps)
	}
	for _, run := range steps {
		run()
	}
}

// step declares a subtest that shares the lab with others. It must leave the lab fit for any of them.
// What changes a lab for good takes a lab of its own.
func (l lab) step(name string, body func(lab)) {
	run := func() {
		l.Run(name, func(t *testing.T) {
			inner := l
			inner.T, inner.steps = t, nil
			body(inner)
		})
	}
	if l.steps == nil {
		run()
		return
	}
	*l.steps = append(*l.steps, run)
}

// longStep is a step that only make test-long has the time for.
func (l lab) longStep(name string, body func(lab)) {
	if long() {
		l.step(name, body)
	}
}

func (l lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// sh runs a shell line that must succeed, and returns its standard output.
func (l lab) sh(format string, args ...any) string {
	l.Helper()
	var stderr bytes.Buffer
	// Cleanups use it too, and by then the test's context has ended.
	cmd := exec.CommandContext(context.WithoutCancel(l.Context()), "bash", "-euo", "pipefail", "-c", fmt.Sprintf(format, args...))
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		l.Fatalf("%s: %v\n%s%s", cmd.Args[len(cmd.Args)-1], err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// apply creates objects for the rest of the test.
func (l lab) apply(manifest string) {
	l.Helper()
	path := l.write("manifest.yaml", manifest)
	// As the value of -f, the path would be split at any comma in the test's name.
	l.sh("oc create -f - <%s", path)
	l.Cleanup(func() { l.sh("oc delete --ignore-not-found --wait -f - <%s", path) })
}

// fault sets a fault for the rest of the test.
func (l lab) fault(name string) {
	l.Helper()
	l.sh("nodelife-lab fault set %s", name)
	l.Cleanup(func() { l.sh("nodelife-lab fault clear %s", name) })
}

func (l lab) write(name, content string) string {
	l.Helper()
	path := filepath.Join(l.TempDir(), name)
	l.check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (l lab) workers() []string {
	l.Helper()
	return strings.Fields(l.sh("oc get nodes -l node-role.kubernetes.io/worker -o jsonpath='{.items[*].metadata.name}'"))
}

// until waits for something that takes its time, and fails with the last reason why it had not happened.
func (l lab) until(happened func() error) {
	l.Helper()
	var err error
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Second) {
		if err = happened(); err == nil {
			return
		}
	}
	l.Fatal(err)
}

// awaitFit waits until the cluster has got over the previous test.
func (l lab) awaitFit(scenario string) {
	l.Helper()
	l.until(func() error {
		if plan := l.nodelife("plan", scenario).wait(); !strings.Contains(plan.output, scenario+": runs") {
			return errors.New(plan.output)
		}
		return nil
	})
}

// awaitReplacement waits until a Machine that is being deleted has gone, and every other Machine has a healthy Node.
func (l lab) awaitReplacement(machine string) {
	l.Helper()
	l.untilPrints(false, machine, machineAPI+"get machines -o name")
	l.sh(machineAPI + "wait machines --all --for=jsonpath={.status.phase}=Running --timeout=5m")
	l.sh(`oc wait nodes --all --for=condition=Ready --timeout=5m
		oc wait nodes --all --for=jsonpath='{.metadata.annotations.machineconfiguration\.openshift\.io/state}'=Done --timeout=5m`)
}

// allowForcedDetach lengthens the budget for a removal if a scenario attaches a volume. The vSphere actuator may power a VM off
// before its kubelet has reported the unmount. Kubernetes then waits six minutes before it detaches, on a lab as anywhere.
func (l lab) allowForcedDetach(scenarios []string) {
	l.Helper()
	if !slices.Contains(scenarios, "volume-follows-pod") {
		return
	}
	// l.Setenv would panic below a parallel test, though inside a lab no other test runs.
	usual := os.Getenv("NODELIFE_TIMEOUT")
	l.check(os.Setenv("NODELIFE_TIMEOUT", usual+",removed=9m"))
	l.Cleanup(func() { l.check(os.Setenv("NODELIFE_TIMEOUT", usual)) })
}
