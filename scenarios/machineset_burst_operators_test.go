package scenarios

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// turn is an operator's Degraded condition, and how long ago it came to have that status.
type turn struct {
	ago                     time.Duration
	status, reason, message string
}

func (c turn) of(operator string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "config.openshift.io/v1", "kind": "ClusterOperator", "metadata": map[string]any{"name": operator},
		"status": map[string]any{"conditions": []any{map[string]any{
			"type": "Degraded", "status": c.status, "reason": c.reason, "message": c.message,
			"lastTransitionTime": time.Now().Add(-c.ago).UTC().Format(time.RFC3339),
		}}},
	}}
}

func TestWhichDegradedOperatorsAreTheBurstsDoing(t *testing.T) {
	const m = time.Minute
	well, mended := turn{ago: time.Hour, status: "False"}, turn{status: "False"}
	ill := func(ago time.Duration, message string) turn { return turn{ago, "True", "SyncFailed", message} }
	for name, test := range map[string]struct {
		operator string
		turns    []turn
		want     string
		// noted is part of the one spell that must have been kept.
		noted string
	}{
		"it stays well":     {"dns", []turn{well, well}, "met", ""},
		"a blip of its own": {"network", []turn{well, ill(m, "a conflict"), mended}, "met", "for 1m0s"},
		"a blip that names a node": {
			"network", []turn{well, ill(m, "no pod on worker-7"), mended}, "failed", "SyncFailed: no pod on worker-7",
		},
		"it names a Machine later": {
			"machine-api", []turn{well, ill(m, "a conflict"), ill(m, "burst-x7k2p is stuck"), mended}, "failed", "a conflict",
		},
		"a blip for the daemon": {
			"machine-config", []turn{well, {m, "True", daemonNotRolledOut, "not ready"}, mended}, "failed", "not ready",
		},
		"a long spell that is over": {"storage", []turn{well, ill(6*m, "a conflict"), mended}, "failed", "for 6m0s"},
		"a spell that may yet end":  {"dns", []turn{well, ill(m, "a conflict")}, "waiting", "has been Degraded"},
		"one that has not":          {"dns", []turn{well, ill(6*m, "a conflict")}, "failed", "has been Degraded"},
		"it was Degraded before":    {"dns", []turn{ill(time.Hour, "old"), ill(time.Hour, "worker-7"), mended}, "met", ""},
		"another operator":          {"console", []turn{well, ill(6*m, "worker-7")}, "met", ""},
		"a blip that nobody saw":    {"dns", []turn{well, mended}, "met", "dns was Degraded"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, began := NewWithT(t), time.Now()
				client := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme(), test.turns[0].of(test.operator))
				log, err := watchOperators(t.Context(), client)
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(time.Since(began)).To(BeNumerically("<", time.Second), "the turns are dated to the second")
				for _, next := range test.turns[1:] {
					g.Expect(client.Resource(clusterOperators).Update(t.Context(),
						next.of(test.operator), metav1.UpdateOptions{})).NotTo(BeNil())
				}
				synctest.Wait()

				spells := log.spells()
				unharmed := log.unharmed(stage.Ready, degradedByJoins, []string{"burst", "worker-7"})
				g.Expect(outcome(given(unharmed, withClock(disturbed(nil)), state.Observed[[]spell]{Value: spells}))).To(Equal(test.want))
				if test.noted == "" {
					g.Expect(spells).To(BeEmpty())
				} else {
					g.Expect(spells).To(ConsistOf(WithTransform(spell.String, ContainSubstring(test.noted))))
				}
			})
		})
	}
}
