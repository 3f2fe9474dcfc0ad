package mcd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/ostree"
)

// host is a daemon on a disk that has had its first boot, with a controller that acknowledges at once.
type host struct {
	*testing.T
	daemon
	api     client.Client
	set     fault.Set
	reboots int
	// ran lists the commands that the daemon has run. Each succeeds.
	ran []string
}

func settledHost(t *testing.T) *host {
	h := &host{T: t, set: fault.In(t.TempDir())}
	config := func(name, files string) client.Object {
		mc := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
		mc.Spec.Config.Raw = []byte(`{"ignition":{"version":"3.2.0"},"storage":{"files":[` + files + `]}}`)
		return mc
	}
	// getDrained plays the controller: whenever the daemon reads its Node, the drain that it asked for is done.
	getDrained := func(ctx context.Context, c client.WithWatch, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
		err := c.Get(ctx, key, o)
		if request := o.GetAnnotations()[machineconfig.DesiredDrain]; request != "" {
			o.GetAnnotations()[machineconfig.LastAppliedDrain] = request
		}
		return err
	}
	h.api = fake.NewClientBuilder().WithScheme(kube.Scheme()).
		WithObjects(blankNode(), config("old", ""), config("new", `{"path":"/etc/motd","contents":{"source":"data:,hi"}}`),
			config("keys", `{"path":"`+signingKeyFile+`","contents":{"source":"data:,key"}}`)).
		WithInterceptorFuncs(interceptor.Funcs{Get: getDrained}).Build()
	disk, err := os.OpenRoot(t.TempDir())
	h.must(err)
	t.Cleanup(func() { disk.Close() })
	h.must(disk.MkdirAll("etc/machine-config-daemon", 0o755))
	for list, id := range map[string]int{"etc/passwd": os.Getuid(), "etc/group": os.Getgid()} {
		h.must(disk.WriteFile(list, fmt.Appendf(nil, "core:x:%d:\n", id), 0o644))
	}
	initial := `{"` + machineconfig.CurrentConfig + `":"old","` + machineconfig.DesiredConfig + `":"old","` +
		machineconfig.State + `":"Done"}`
	h.must(disk.WriteFile(initialFile, []byte(initial), 0o644))
	h.daemon = daemon{
		name: "a", reader: h.api, writer: h.api, disk: disk, faults: h.set, drainPoll: time.Millisecond,
		reboot: func(context.Context) error {
			h.reboots++
			h.started = false
			_, err := h.sysroot().Finalize()
			return errors.Join(err, h.sysroot().Boot(t.TempDir(), fstest.MapFS{}))
		},
		run: func(_ context.Context, command string, args ...string) error {
			h.ran = append(h.ran, command+" "+strings.Join(args, " "))
			return nil
		},
	}
	h.syncsTo(machineconfig.Done, "old", "")
	return h
}

func blankNode() *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}} }

func (h *host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) reregister() {
	h.must(h.api.Delete(h.Context(), blankNode()))
	h.must(h.api.Create(h.Context(), blankNode()))
}

func (h *host) desire(config string) {
	h.must(h.annotate(h.Context(), blankNode(), map[string]string{machineconfig.DesiredConfig: config}))
}

func (h *host) syncsTo(state, current, reason string) {
	h.Helper()
	syncErr := h.sync(h.Context(), "")
	node, err := h.node(h.Context())
	h.must(err)
	a := node.Annotations
	rightReason := strings.Contains(a[machineconfig.Reason], reason) && (syncErr == nil) == (reason == "")
	if a[machineconfig.State] != state || a[machineconfig.CurrentConfig] != current || !rightReason {
		h.Fatalf("got %v (%v), want %s at %q because of %q", a, syncErr, state, current, reason)
	}
}

func TestFirstBootRetiresTheInitialFile(t *testing.T) {
	h := settledHost(t)
	if _, err := h.disk.Stat(initialFile); err == nil {
		t.Error("the initial file is still there")
	}
	_, err := h.disk.Stat(usedInitialFile)
	h.must(err)
}

func TestRecoveryPassesThroughDegradedWithNoReboot(t *testing.T) {
	h := settledHost(t)
	h.reregister()
	h.started = false
	h.syncsTo(machineconfig.Degraded, "old", "desiredConfig annotation not found on node")
	h.desire("old")
	h.syncsTo(machineconfig.Done, "old", "")
	if h.reboots != 0 {
		t.Error("the host rebooted")
	}
}

func TestAnOldProcessNeverRecovers(t *testing.T) {
	h := settledHost(t)
	h.reregister()
	h.desire("old")
	h.syncsTo(machineconfig.Degraded, "", "currentConfig annotation not found")
}

func TestWithoutTheFallback(t *testing.T) {
	h := settledHost(t)
	h.must(h.set.Record(fault.MCDNoDiskFallback, true))
	h.reregister()
	h.started = false
	h.desire("old")
	h.syncsTo(machineconfig.Degraded, "", "failed to read initial annotations from")
}

func TestUpdateDriftAndRollback(t *testing.T) {
	h := settledHost(t)
	h.desire("new")
	h.syncsTo(machineconfig.Working, "old", "")
	h.must(h.disk.WriteFile("etc/motd", []byte("edited"), 0o644))
	h.syncsTo(machineconfig.Degraded, "old", `content mismatch for file "/etc/motd"`)
	h.must(h.disk.WriteFile("etc/motd", []byte("hi"), 0o644))
	h.syncsTo(machineconfig.Done, "new", "")
	h.desire("old")
	h.syncsTo(machineconfig.Working, "new", "")
	h.syncsTo(machineconfig.Done, "old", "")
	if _, err := h.disk.Stat("etc/motd"); err == nil || h.reboots != 2 {
		t.Errorf("after the rollback: stat gives %v, with %d reboots", err, h.reboots)
	}
}

func TestAnImageTakesARebootAndSurvivesTheNode(t *testing.T) {
	h := settledHost(t)
	const layer = ostree.LayeredRepository + ":layer"
	has := func(image string, reboots int) {
		t.Helper()
		node, err := h.node(t.Context())
		h.must(err)
		if got, present := node.Annotations[machineconfig.CurrentImage]; got != image || present != (image != "") || h.reboots != reboots {
			t.Fatalf("got %v after %d reboots, want image %q after %d", node.Annotations, h.reboots, image, reboots)
		}
	}
	h.must(h.annotate(t.Context(), blankNode(), map[string]string{machineconfig.DesiredImage: layer}))
	h.syncsTo(machineconfig.Working, "old", "")
	has("", 1)
	h.syncsTo(machineconfig.Done, "old", "")
	has(layer, 1)

	h.reregister()
	h.started = false
	h.syncsTo(machineconfig.Degraded, "old", "desiredConfig annotation not found on node")
	has(layer, 1)

	h.desire("old") // With no image, as in a pool that is not layered.
	h.syncsTo(machineconfig.Degraded, "old", "")
	h.syncsTo(machineconfig.Done, "old", "")
	has("", 2)
}

func TestSigningKeysTakeNoRebootUnlessTheFixIsReverted(t *testing.T) {
	for reverted, reboots := range map[bool]int{false: 0, true: 1} {
		h := settledHost(t)
		h.must(h.set.Record(fault.MCDRebootsForSigningKey, reverted))
		h.desire("keys")
		h.must(h.sync(t.Context(), ""))
		h.syncsTo(machineconfig.Done, "keys", "")
		if h.reboots != reboots {
			t.Errorf("with the fault %t, the host rebooted %d times", reverted, h.reboots)
		}
	}
}

func TestARunningDaemonNoticesDrift(t *testing.T) {
	h := settledHost(t)
	h.desire("keys")
	h.syncsTo(machineconfig.Done, "keys", "")
	h.must(h.disk.WriteFile(signingKeyFile[1:], []byte("edited"), 0o644))
	h.syncsTo(machineconfig.Degraded, "keys", "content mismatch for file")
	h.must(h.disk.WriteFile(signingKeyFile[1:], []byte("key"), 0o644))
	h.syncsTo(machineconfig.Done, "keys", "")
}
