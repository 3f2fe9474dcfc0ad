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
	checkout       = "../../.."
)

func long() bool { return os.Getenv("NODELIFE_TEST_LONG") == "true" }

// lab is a running lab, seen from inside its network.
type lab struct {
	*testing.T
	config  *rest.Config
	kube    kubernetes.Interface
	dynamic dynamic.Interface
}

// labProgram returns nodelife-lab's path, skipping the test where there can be no lab.
func labProgram(t *testing.T) string {
	t.Helper()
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
	case testing.Short():
		t.Skip("a lab is not short")
	}
	return program
}

// onLab brings up a lab for the test, and runs the test again inside it, where body gets its turn.
// From there it can serve proxies to the suite and reach the API directly.
func onLab(t *testing.T, up string, body func(lab)) {
	if os.Getenv(insideVariable) != "" {
		config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
		if err != nil {
			t.Fatal(err)
		}
		config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
		body(lab{t, config, kubernetes.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config)})
		return
	}
	program := labProgram(t)
	t.Parallel()
	name := fmt.Sprintf("test-%d-%d", os.Getpid(), time.Now().UnixNano()%1e8)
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

func (l lab) step(name string, body func(lab)) {
	l.Run(name, func(t *testing.T) {
		l.T = t
		body(l)
	})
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

// allowForcedDetach lengthens the budget for a removal if a scenario attaches a volume. The vSphere actuator may power a VM off
// before its kubelet has reported the unmount. Kubernetes then waits six minutes before it detaches, on a lab as anywhere.
func (l lab) allowForcedDetach(scenarios []string) {
	l.Helper()
	if slices.Contains(scenarios, "volume-follows-pod") {
		l.Setenv("NODELIFE_TIMEOUT", os.Getenv("NODELIFE_TIMEOUT")+",removed=9m")
	}
}
