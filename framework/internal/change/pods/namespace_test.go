package pods

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

func TestTheImageIsOneThatNodesAlreadyHave(t *testing.T) {
	daemon := func(namespace, name, container string) *appsv1.DaemonSet {
		set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		set.Spec.Template.Spec.Containers = []corev1.Container{{Name: "kube-rbac-proxy", Image: "sidecar"}, {Name: container, Image: name}}
		return set
	}
	image := func(daemons ...runtime.Object) (string, error) {
		return DaemonImage(t.Context(), &cluster.Connection{Kube: fake.NewClientset(daemons...)})
	}
	g, resolver := NewWithT(t), daemon("openshift-dns", "node-resolver", "dns-node-resolver")
	g.Expect(image(resolver, daemon(state.MCONamespace, state.DaemonName, state.DaemonName))).To(Equal(state.DaemonName))
	g.Expect(image(resolver)).To(Equal("node-resolver"))
	g.Expect(image()).Error().To(MatchError(ContainSubstring("--image")))
}
