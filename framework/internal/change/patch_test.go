package change_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

var (
	oursTaint   = corev1.Taint{Key: "ours", Effect: corev1.TaintEffectNoSchedule}
	theirsTaint = corev1.Taint{Key: "theirs", Effect: corev1.TaintEffectNoSchedule}
)

func patchAndRestore(t *testing.T, client *change.Client, object state.Object, edit func()) error {
	t.Helper()
	resource, err := client.Cluster.ResourceOf(t.Context(), object)
	if err != nil {
		t.Fatal(err)
	}
	return client.PatchAndRestore(t.Context(), scenario, change.Edit{Resource: resource, Object: object, Change: edit})
}

func TestAPatchIsChangedBackAroundWhatOthersDidSince(t *testing.T) {
	for name, c := range map[string]struct {
		since  func(*corev1.Node)
		labels map[string]string
		taints []corev1.Taint
	}{
		"nothing": {func(*corev1.Node) {}, map[string]string{"changed": "old", "removed": "old"}, nil},
		"another label": {
			func(n *corev1.Node) { n.Labels["x"] = "y" },
			map[string]string{"changed": "old", "removed": "old", "x": "y"}, nil,
		},
		"a value of their own": {
			func(n *corev1.Node) { n.Labels["changed"] = "theirs" },
			map[string]string{"changed": "theirs", "removed": "old"}, nil,
		},
		"another taint": {
			func(n *corev1.Node) { n.Spec.Taints = append(n.Spec.Taints, theirsTaint) },
			map[string]string{"changed": "old", "removed": "old"}, []corev1.Taint{theirsTaint},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, server, client := open(t)
			clustertest.Edit(server, statetest.Node(1), func(n *corev1.Node) {
				n.Labels = map[string]string{"changed": "old", "removed": "old"}
			})
			node := clustertest.Get(server, statetest.Node(1))
			g.Expect(patchAndRestore(t, client, node, func() {
				node.Labels = map[string]string{"changed": "new", "added": ""}
				node.Spec.Taints = append(node.Spec.Taints, oursTaint)
			})).To(Succeed())
			g.Expect(clustertest.Get(server, node).Spec.Taints).To(ConsistOf(oursTaint))
			clustertest.Edit(server, node, c.since)

			// Another process has only the stored ledger to go by.
			later := server.Client(nil)
			g.Expect(later.UndoAll(t.Context(), later.Ledger.Entries(), func(ledger.Entry) {})).To(Succeed())
			restored := clustertest.Get(server, node)
			g.Expect(restored.Labels).To(Equal(c.labels))
			g.Expect(restored.Spec.Taints).To(Equal(c.taints))
			g.Expect(server.Entries()).To(BeEmpty())
		})
	}
}

func TestAPatchTakesSchema2AndIsNotMadeUnlessRecorded(t *testing.T) {
	g, server, client := open(t)
	set := clustertest.Get(server, clustertest.MachineSet("workers", 0))
	scale := func() { set.Spec.Replicas = new(int32(0)) }
	before := *set.Spec.Replicas

	allow := server.Refuse(clustertest.LedgerWrite)
	g.Expect(patchAndRestore(t, client, set, scale)).To(MatchError(ContainSubstring(clustertest.Refused)))
	g.Expect(clustertest.Get(server, set).Spec.Replicas).To(HaveValue(Equal(before)))
	allow()

	client = server.Client(nil)
	g.Expect(patchAndRestore(t, client, set, scale)).To(Succeed())
	g.Expect(clustertest.Get(server, set).Spec.Replicas).To(HaveValue(BeZero()))
	g.Expect(ledger.Read(t.Context(), client.Cluster)).To(HaveField("Schema", 2))
	g.Expect(client.Undo(t.Context(), server.Entries()[0])).To(Succeed())
	g.Expect(clustertest.Get(server, set).Spec.Replicas).To(HaveValue(Equal(before)))
}

func TestASuccessorOfAPatchedObjectIsLeft(t *testing.T) {
	g, server, client := open(t)
	node := clustertest.Get(server, statetest.Node(1))
	g.Expect(patchAndRestore(t, client, node, func() { node.Labels["ours"] = "" })).To(Succeed())
	entry := server.Entries()[0]
	entry.Patch.UID = "an earlier Node"
	g.Expect(client.Undo(t.Context(), entry)).To(Succeed())
	g.Expect(clustertest.Get(server, node).Labels).To(HaveKey("ours"))
}

func TestNoSecretIsWrittenToTheLedger(t *testing.T) {
	g, server, client := open(t)
	userData := metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: "worker-user-data-managed"}
	secret := clustertest.Get(server, &corev1.Secret{ObjectMeta: userData})
	g.Expect(patchAndRestore(t, client, secret, func() { secret.Data = nil })).
		To(MatchError(ContainSubstring("would put its content in the ledger")))
	g.Expect(server.Writes()).To(BeEmpty())

	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "settings"}, Data: map[string]string{
		"password": "hunter2hunter2", "app.ini": "user = shop\napi_key = 0123456789abcdef\n", "mode": "fast",
	}}
	server.Add(settings)
	settings = clustertest.Get(server, settings)
	for _, key := range []string{"password", "app.ini"} {
		g.Expect(patchAndRestore(t, client, settings, func() { delete(settings.Data, key) })).
			To(MatchError(HavePrefix("data." + key + " looks like a secret")))
	}
	g.Expect(server.Entries()).To(BeEmpty())
	g.Expect(clustertest.Get(server, settings).Data).To(HaveLen(3))
	g.Expect(patchAndRestore(t, client, settings, func() { settings.Data["mode"] = "slow" })).To(Succeed())
}
