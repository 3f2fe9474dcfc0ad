package recording

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

func TestNoSecretNamedValueIsRecorded(t *testing.T) {
	const key, secret = "example.com/join-token", "made-up-value"
	g, scrubber := NewWithT(t), newSifter(text.Redactor{}).scrubber
	node, machine, pool, request := statetest.Node(1), statetest.Machine(1), statetest.Pool("worker", 1), statetest.Request("csr", "a", 0)
	node.Spec.Taints = []corev1.Taint{{Key: key, Value: secret, Effect: corev1.TaintEffectNoSchedule}}
	machine.Spec.Taints = node.Spec.Taints
	pool.Spec.NodeSelector = &metav1.LabelSelector{
		MatchLabels:      map[string]string{key: secret},
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{secret}}},
	}
	for _, object := range []state.Object{node, machine, pool, request} {
		object.SetLabels(map[string]string{key: secret, "team": "shop"})
		object.SetAnnotations(map[string]string{
			"machine.openshift.io/console-password": secret, state.MCOPrefix + "agent": `{"auth":{"value":"` + secret + `"}}`,
		})
		recorded, _ := scrubber.object(object)
		g.Expect(string(recorded)).To(And(ContainSubstring(`"team":"shop"`), Not(ContainSubstring(secret))))
	}

	selector, labels := scrubbed(scrubber, pool).Spec.NodeSelector, scrubbed(scrubber, node).Labels
	g.Expect(state.Selects(selector, labels)).To(BeTrue(), "a replay must find the node's pool")
}
